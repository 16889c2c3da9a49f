#include "runtimes/dotnet/coreclr/vm/assemblies.h"

#include "runtimes/dotnet/coreclr/vm/loaded.h"

enum {
    LARGEST_METADATA = 1 << 30,
};

static struct error *read_base(struct coreclr *clr, uint64_t module, uint64_t *base)
{
    static const size_t steps[] = {CLR_MODULE_FILE, CLR_FILE_IMAGE, CLR_IMAGE_LAYOUT,
                                   CLR_LAYOUT_BASE};
    if (!clr_is_before_9(clr))
        return layout_read_word(&clr->layout, CLR_MODULE_BASE, module, base);
    *base = module;
    for (size_t i = 0; *base && i < ARRAY_SIZE(steps); i++)
        TRY(layout_read_word(&clr->layout, steps[i], *base, base));
    return NULL;
}

// The runtime saves a copy of a dynamic assembly's metadata whenever a type has been made.
static struct error *find_dynamic_metadata(struct coreclr *clr, uint64_t module,
                                           struct address_range *metadata)
{
    struct {
        uint32_t size;
        uint32_t capacity;
        uint32_t flags;
        uint64_t bytes;
    } buffer;
    uint64_t copy;
    TRY(layout_read_word(&clr->layout, CLR_MODULE_DYNAMIC_METADATA, module, &copy));
    if (!copy)
        return NULL;
    TRY(target_read(clr->target, copy, sizeof(buffer), &buffer));
    metadata->start = buffer.bytes;
    if (!clr_is_before_9(clr)) {
        uint64_t offset;
        TRY(layout_get(&clr->layout, CLR_DYNAMIC_METADATA_BYTES, &offset));
        metadata->start = copy + offset;
    }
    metadata->end = metadata->start + buffer.size;
    return NULL;
}

// A file may be mapped twice: flat to read it, and by sections to run it.
static uint64_t place_in_file(const struct target *target, uint64_t address)
{
    const struct mapping *mapping = target_find_mapping(target, address);
    return mapping ? mapping->file_offset + (address - mapping->start) : address;
}

static struct error *another_build(void)
{
    return error_create(ERROR_REFUSED, "the file that was found is from another build; "
                                       "give the right one's folder with --debug-dir");
}

static struct error *compare_module_id(struct coreclr *clr, const struct assembly *assembly,
                                       enum image_match *match)
{
    struct bytes id = ecma_module_id(&assembly->metadata);
    uint64_t offset = (uintptr_t)id.data - (uintptr_t)assembly->bytes.bytes.data;
    return image_compare(clr, assembly->bytes.address + offset, id.size, match);
}

struct error *assembly_check_file(struct coreclr *clr, const struct assembly *assembly,
                                  uint64_t address)
{
    enum image_match match = IMAGE_UNPROVEN;
    if (image_is_from_data_file(clr, address, 1))
        TRY(error_ignore(compare_module_id(clr, assembly, &match), ERROR_NOT_FOUND));
    return match == IMAGE_DIFFERENT ? error_wrap(another_build(), "%s", assembly->name) : NULL;
}

// Only an assembly's MVID or its header proves its build. Where a dump lacks both, it still has the
// sizes of four of its tables, and the place of its name.
static struct error *check_file(struct coreclr *clr, struct assembly *assembly)
{
    static const struct {
        size_t map;
        enum ecma_table table;
    } sizes[] = {
        {CLR_MODULE_TYPES, ECMA_TYPE},
        {CLR_MODULE_TYPE_REFERENCES, ECMA_TYPE_REFERENCE},
        {CLR_MODULE_METHODS, ECMA_METHOD},
        {CLR_MODULE_FIELDS, ECMA_FIELD},
    };
    uint64_t name;
    TRY(layout_read_word(&clr->layout, CLR_MODULE_NAME, assembly->address, &name));
    uint64_t ours = assembly->bytes.address + ((uintptr_t)ecma_assembly_name(&assembly->metadata) -
                                               (uintptr_t)assembly->bytes.bytes.data);
    bool matches = place_in_file(clr->target, ours) == place_in_file(clr->target, name);
    array_each (size, sizes) {
        uint32_t rows;
        TRY(assembly_count_rows(clr, assembly->address, size->map, &rows));
        matches &= rows == assembly->metadata.tables[size->table].count;
    }
    enum image_match stamp;
    enum image_match id;
    TRY(image_compare_stamp(clr, assembly->base, &stamp));
    TRY(compare_module_id(clr, assembly, &id));
    matches &= stamp != IMAGE_DIFFERENT && id != IMAGE_DIFFERENT;
    assembly->is_unproven = matches && stamp == IMAGE_UNPROVEN && id == IMAGE_UNPROVEN;
    clr->has_unproven_assembly |= assembly->is_unproven;
    return matches ? NULL : another_build();
}

static struct error *read_metadata(struct coreclr *clr, struct assembly *assembly)
{
    struct image image = {0};
    if (assembly->base)
        TRY(image_read_headers(clr, assembly->base, &image));
    else
        TRY(find_dynamic_metadata(clr, assembly->address, &image.metadata));
    assembly->image = image;
    uint64_t size = image.metadata.end - image.metadata.start;
    if (size == 0)
        return NULL;
    TRY(image_span(clr, image.metadata.start, min_u64(size, LARGEST_METADATA), &assembly->bytes));
    if (!ecma_init(&assembly->metadata, assembly->bytes.bytes))
        return error_create(ERROR_CORRUPT, "its metadata is damaged");
    return image_is_from_data_file(clr, image.metadata.start, size) ? check_file(clr, assembly)
                                                                    : NULL;
}

static struct error *read_assembly(struct coreclr *clr, struct assembly *assembly)
{
    uint64_t allocator;
    TRY(read_base(clr, assembly->address, &assembly->base));
    TRY(assembly_find_allocator(clr, assembly->address, &allocator));
    // The one allocator that is never collected is a variable of the runtime's.
    if (!module_contains(clr->module, allocator))
        TRY(layout_read_word(&clr->layout, CLR_ALLOCATOR_HANDLE, allocator,
                             &assembly->allocator_handle));
    const struct mapping *mapping = target_find_mapping(clr->target, assembly->base);
    if (mapping && mapping->path)
        assembly->path = ALLOCATED(arena_string(&clr->arena, mapping->path));
    assembly->name =
        assembly->path ? target_base_name(clr->target, assembly->path) : "(made at run time)";

    struct error *problem = read_metadata(clr, assembly);
    if (error_is_fatal(problem))
        return problem;
    if (problem)
        assembly->metadata = (struct ecma){0};
    assembly->problem = error_wrap(problem, "the names in %s", assembly->name);
    const char *name = assembly->base ? ecma_module_name(&assembly->metadata)
                                      : ecma_assembly_name(&assembly->metadata);
    if (*name)
        assembly->name = name;
    return NULL;
}

struct error *assembly_open(struct coreclr *clr, uint64_t module, struct assembly **result)
{
    *result = clr_cache_get(&clr->assemblies, module);
    if (*result)
        return NULL;
    struct assembly *assembly = ALLOCATED(arena_new(&clr->arena, struct assembly, 1));
    assembly->address = module;
    TRY(vector_push(&clr->opened_assemblies, assembly));
    TRY(read_assembly(clr, assembly));
    *result = assembly;
    return clr_cache_put(&clr->assemblies, module, assembly,
                         !assembly->base || assembly->allocator_handle);
}

void assemblies_close(struct coreclr *clr)
{
    vector_each (assembly, &clr->opened_assemblies) {
        window_deinit(&(*assembly)->bytes);
        error_destroy((*assembly)->problem);
    }
    vector_deinit(&clr->opened_assemblies);
}

struct module_listing {
    managed_module_visitor *visit;
    void *context;
};

static struct error *list_module(struct coreclr *clr, uint64_t module, void *context)
{
    const struct module_listing *listing = context;
    struct assembly *assembly;
    TRY(assembly_open(clr, module, &assembly));
    struct managed_module described = {
        assembly->name,    assembly->path,        assembly->base, assembly->image.size,
        assembly->problem, assembly->is_unproven, module};
    return listing->visit(listing->context, &described);
}

struct error *assemblies_list(void *instance, managed_module_visitor *visit, void *context)
{
    return assemblies_each(instance, list_module, &(struct module_listing){visit, context});
}
