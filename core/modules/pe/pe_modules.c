#include "core/modules/pe/pe_modules.h"

#include <inttypes.h>

#include "core/modules/pe/state.h"

static struct error *read_target(void *context, uint64_t address, size_t size, void *buffer)
{
    return target_read(context, address, size, buffer);
}

static struct error *read_dumped(void *context, uint64_t address, size_t size, void *buffer)
{
    return target_held(context, address, size) == size ? target_read(context, address, size, buffer)
                                                       : error_fault(address, "is not in the dump");
}

static struct error *keep_image(struct module *module, struct pe_image *image)
{
    image->memory = (struct pe_memory){read_target, module->owner->target};
    image->base = module->start;
    image->is_flat = false;
    pe_module_of(module)->image =
        ALLOCATED(arena_copy(&module->owner->arena, image, 1, sizeof(*image)));
    module->has_managed_code = image->directories[PE_MANAGED_HEADER].size > 0;
    module->is_program = !image->is_library;
    return NULL;
}

struct error *pe_module_dumped_image(struct module *module, const struct pe_image **result)
{
    struct pe_image image = {.memory = {read_dumped, module->owner->target}, .base = module->start};
    if (!pe_module_of(module)->image && !error_consume(pe_read_headers(&image)))
        TRY(keep_image(module, &image));
    *result = pe_module_of(module)->image;
    return NULL;
}

struct error *pe_module_image(struct module *module, const struct pe_image **result)
{
    struct pe_module *state = pe_module_of(module);
    if (!state->image) {
        struct pe_image image;
        TRY(module_require_binary(module));
        TRY(pe_image_of_file(&state->binary.bytes, &image));
        TRY(keep_image(module, &image));
    }
    *result = state->image;
    return NULL;
}

static struct error *describe_module(struct module *module)
{
    struct pe_module *state = pe_module_of(module);
    const struct pe_image *image;
    pe_module_use_code_view(module, state->listed->debug_record);
    TRY(pe_module_dumped_image(module, &image));
    if (!image || module->version)
        return NULL;
    AUTO_TEXT struct text version = {0};
    struct pe_image dumped = *image;
    dumped.memory.read = read_dumped;
    TRY(error_keep_fatal(pe_append_version(&dumped, &version)));
    if (version.length > 0)
        module->version = ALLOCATED(text_keep(&version, &module->owner->arena));
    return NULL;
}

// Until its headers have been read, any module may be an assembly.
static struct error *add_module(struct modules *modules, const struct listed_image *listed,
                                struct symbol_path *symbol_path)
{
    struct pe_module *state = ALLOCATED(arena_new(&modules->arena, struct pe_module, 1));
    *state = (struct pe_module){.listed = listed, .symbol_path = symbol_path};
    struct module module = {
        .start = listed->start,
        .end = listed->end,
        .bias = listed->start,
        .name = target_base_name(modules->target, listed->path),
        .path = listed->path,
        .version = listed->version,
        .has_managed_code = true,
        .owner = modules,
        .format_state = state,
    };
    return vector_push(&modules->all, module);
}

static struct error *discover(struct modules *modules)
{
    const struct target *target = modules->target;
    struct symbol_path *symbol_path;
    TRY(symbol_path_parse(getenv("_NT_SYMBOL_PATH"), &modules->arena, &symbol_path));
    vector_each (listed, &target->images) {
        if (!listed->is_unloaded)
            TRY(add_module(modules, listed, symbol_path));
    }
    uint64_t program = modules->all.count > 0 ? modules->all.items[0].start : 0;
    vector_sort_by_key(&modules->all);
    vector_each (module, &modules->all)
        TRY(describe_module(module));
    modules->executable = modules_at(modules, program);
    return NULL;
}

static void close_module(struct module *module)
{
    struct pe_module *state = pe_module_of(module);
    if (state->pdb)
        pdb_file_destroy(state->pdb);
    mapped_file_deinit(&state->pdb_bytes);
    mapped_file_deinit(&state->binary);
    free(state->loaded);
}

// A minidump gives its memory in place, so those bytes last as long as the target.
static struct bytes loaded_bytes(struct module *module, uint64_t address, uint64_t size)
{
    struct target *target = module->owner->target;
    const uint8_t *loaded = pe_module_of(module)->loaded;
    if (loaded)
        return bytes_slice((struct bytes){loaded, module->end - module->start},
                           address - module->start, size);
    AUTO_WINDOW struct window window = {0};
    if (target_held(target, address, 1) == 0 ||
        error_consume(target_window(target, address, size, &window)) || window.buffer)
        return (struct bytes){0};
    return window.bytes;
}

static struct bytes constant_bytes(struct module *module, uint64_t address)
{
    const struct pe_image *image;
    if (error_consume(module_require_binary(module)) ||
        error_consume(pe_module_image(module, &image)))
        return (struct bytes){0};
    struct address_range part = pe_constant_part(image, address - module->start);
    return part.end ? loaded_bytes(module, address, module->start + part.end - address)
                    : (struct bytes){0};
}

static struct error *find_section(struct module *module, const char *name,
                                  struct module_section *found)
{
    const struct module_file *binary;
    const struct pe_image *image;
    TRY(module_binary(module, &binary));
    TRY(pe_module_image(module, &image));
    found->file = binary->path;
    for (size_t i = 0; i < image->section_count && !found->range.end; i++) {
        const struct pe_section *section = &image->sections[i];
        uint64_t start = module->start + section->address;
        if (strlen(name) > sizeof(section->name) ||
            strncmp(section->name, name, sizeof(section->name)) != 0)
            continue;
        found->range = (struct address_range){start, start + section->size};
        if (section->size > 0)
            found->bytes = loaded_bytes(module, start, section->size);
    }
    return NULL;
}

static struct error *find_function(struct module *module, uint64_t address,
                                   struct function_extent *extent)
{
    const struct pe_image *image;
    TRY(pe_module_image(module, &image));
    struct function_table table = pe_function_table(image);
    TRY(function_table_find_extent(&table, address, extent));
    return extent->end ? NULL
                       : error_create(ERROR_NOT_FOUND, "%s has no function at 0x%" PRIx64,
                                      module->name, address);
}

// The constants have been relocated, whether they come from the dump or from the file.
static struct error *find_pointer(struct module *module, uint64_t *place, uint64_t *value)
{
    static const char *const sections[] = {".rdata", ".data"};
    if (*place)
        return target_read_word(module->owner->target, *place, value);
    array_each (name, sections) {
        struct module_section section;
        TRY(module_find_section(module, *name, &section));
        for (size_t at = 0; at + sizeof(*value) <= section.bytes.size; at += sizeof(*value)) {
            if (load_u64(section.bytes.data + at) == *value) {
                *place = section.range.start + at;
                return NULL;
            }
        }
    }
    return error_create(ERROR_NOT_FOUND, "%s has no such constant pointer", module->name);
}

static struct error *open_debug_data(struct module *module, struct debug_data **result)
{
    if (!module_debug_file(module))
        return progress_check(module->owner->progress);
    return pdb_debug_data_create(&module->image, pe_module_of(module)->pdb, result);
}

const struct image_format pe_image_format = {
    .constants_section = ".rdata",
    .discover = discover,
    .close = close_module,
    .accept_executable = pe_module_accept_executable,
    .search_binary = pe_module_search_binary,
    .search_debug_file = pe_module_search_pdb,
    .find_section = find_section,
    .constant_bytes = constant_bytes,
    .find_caller = pe_module_find_caller,
    .find_function = find_function,
    .find_pointer = find_pointer,
    .each_symbol = pe_module_each_symbol,
    .each_indexed_symbol = pe_module_each_indexed_symbol,
    .symbol_reaches = pe_module_symbol_reaches,
    .demangle = pe_module_demangle,
    .open_debug_data = open_debug_data,
    .describe_build = pe_module_describe_build,
    .binary_remedy = "give its folder with --debug-dir, or name a symbol server in _NT_SYMBOL_PATH",
    .debug_file_remedy = "put it beside the dump, give its folder with --debug-dir, or name a "
                         "symbol server in _NT_SYMBOL_PATH",
};
