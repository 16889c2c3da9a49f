#include "runtimes/dotnet/coreclr/source/pdb_search.h"

#include <limits.h>
#define ZLIB_CONST
#include <zlib.h>

#define REMEDY "give the folder of the right one with --debug-dir"

enum {
    PORTABLE_VERSION = 0x504d,
    LARGEST_EMBEDDED = 1 << 30,
    BEST_DEFLATION = 1032, // No stream expands to more than this many times its size.
};

struct found_pdb {
    struct ecma tables;
    const char *path; // The path is NULL if no PDB can be used.
    struct error *problem;
    struct mapped_file file;
    uint8_t *inflated;
};

struct search {
    struct coreclr *clr;
    struct assembly *assembly;
    struct pe_image headers;
    struct found_pdb *found;
    uint8_t id[ECMA_PDB_ID_SIZE];
    const char *name; // The name is NULL unless the assembly names a PDB.
    bool is_portable;
    struct pe_debug_entry embedded;
};

static struct error *read_entry_data(const struct search *search,
                                     const struct pe_debug_entry *entry, uint64_t most,
                                     struct window *data)
{
    uint64_t address = pe_locate(&search->headers, entry->address);
    TRY(image_span(search->clr, address, min_u64(entry->size, most), data));
    data->bytes = bytes_slice(data->bytes, 0, min_u64(entry->size, most));
    return NULL;
}

static struct error *read_code_view(struct search *search, const struct pe_debug_entry *entry)
{
    AUTO_WINDOW struct window data = {0};
    struct pe_code_view code_view;
    TRY(read_entry_data(search, entry, PATH_MAX, &data));
    if (!pe_parse_code_view(data.bytes, &code_view))
        return NULL;
    memcpy(search->id, code_view.guid, ECMA_GUID_SIZE);
    memcpy(search->id + ECMA_GUID_SIZE, &entry->stamp, sizeof(entry->stamp));
    search->name = ALLOCATED(arena_string(&search->clr->arena, code_view.name));
    search->is_portable = entry->minor_version == PORTABLE_VERSION;
    return NULL;
}

// A ReadyToRun image may also name a PDB for its machine code, which is not a portable one.
static struct error *read_entry(void *context, const struct pe_debug_entry *entry)
{
    struct search *search = context;
    if (entry->type == PE_DEBUG_EMBEDDED_PDB)
        search->embedded = *entry;
    return entry->type == PE_DEBUG_CODE_VIEW && !search->is_portable ? read_code_view(search, entry)
                                                                     : NULL;
}

static struct error *check(const struct search *search, const char *path, struct bytes bytes)
{
    struct ecma *tables = &search->found->tables;
    if (!ecma_init(tables, bytes) || tables->pdb.size == 0)
        return error_create(ERROR_CORRUPT, "%s is damaged, or is not a portable PDB; %s", path,
                            search->is_portable ? REMEDY : "build with DebugType=portable");
    if (!bytes_equal(bytes_slice(tables->pdb, 0, sizeof(search->id)),
                     (struct bytes){search->id, sizeof(search->id)}))
        return error_create(ERROR_REFUSED, "%s is from another build than %s; " REMEDY, path,
                            search->assembly->name);
    search->found->path = ALLOCATED(arena_string(&search->clr->arena, path));
    return NULL;
}

// The entry has a mark, the PDB's size, and its deflated bytes.
static struct error *use_embedded(const struct search *search)
{
    const struct assembly *assembly = search->assembly;
    AUTO_WINDOW struct window data = {0};
    TRY(read_entry_data(search, &search->embedded, LARGEST_EMBEDDED, &data));
    struct cursor cursor = cursor_at(data.bytes, strlen("MPDB"));
    uint64_t size = cursor_unsigned(&cursor, sizeof(uint32_t));
    struct bytes deflated = bytes_slice(data.bytes, cursor.offset, SIZE_MAX);
    size = min_u64(size, min_u64(deflated.size * BEST_DEFLATION, LARGEST_EMBEDDED));
    search->found->inflated = ALLOCATED(malloc(size + 1));
    z_stream stream = {.next_in = deflated.data,
                       .avail_in = (uInt)deflated.size,
                       .next_out = search->found->inflated,
                       .avail_out = (uInt)size};
    if (inflateInit2(&stream, -MAX_WBITS) != Z_OK)
        return error_no_memory();
    bool is_whole = inflate(&stream, Z_FINISH) == Z_STREAM_END;
    inflateEnd(&stream);
    if (!is_whole)
        return error_create(ERROR_CORRUPT, "the PDB inside %s is damaged", assembly->name);
    return check(search, assembly->path ? assembly->path : assembly->name,
                 (struct bytes){search->found->inflated, stream.total_out});
}

// Only the first problem is kept, since a later file may still be the right one.
static struct error *note_problem(struct found_pdb *found, struct error *error)
{
    if (found->problem || error_is_fatal(error))
        return error_keep_fatal(error);
    found->problem = error;
    return NULL;
}

static struct error *try_file(void *context, const char *path, struct mapped_file *file)
{
    const struct search *search = context;
    TRY(note_problem(search->found, check(search, path, file->bytes)));
    if (!search->found->path)
        return NULL;
    search->found->file = *file;
    *file = (struct mapped_file){0};
    return error_stop();
}

static struct error *search_for_pdb(struct search *search)
{
    struct coreclr *clr = search->clr;
    const struct assembly *assembly = search->assembly;
    TRY(note_problem(search->found,
                     assembly_check_file(clr, assembly, assembly->image.debug_directory)));
    if (search->found->problem)
        return NULL;
    TRY(image_open(clr, assembly->base, assembly->image.is_flat, &search->headers));
    TRY(pe_each_debug_entry(&search->headers, read_entry, search));
    if (search->embedded.size > 0)
        TRY(note_problem(search->found, use_embedded(search)));
    if (search->found->path || !search->name)
        return NULL;
    AUTO_TEXT struct text path = {0};
    if (assembly->path)
        text_append_bytes(&path, assembly->path,
                          (size_t)(target_base_name(clr->target, assembly->path) - assembly->path));
    text_append(&path, search->name);
    TRY(text_check(&path));
    return modules_each_data_file(program_modules(clr->program), text_string(&path), try_file,
                                  search);
}

struct error *assembly_find_pdb(struct coreclr *clr, struct assembly *assembly,
                                const struct ecma **result)
{
    if (!assembly->pdb) {
        struct found_pdb *found = ALLOCATED(arena_new(&clr->arena, struct found_pdb, 1));
        assembly->pdb = found;
        if (assembly->base && !assembly->problem)
            TRY(error_keep_fatal(search_for_pdb(
                &(struct search){.clr = clr, .assembly = assembly, .found = found})));
        if (found->path)
            error_destroy(TAKE(found->problem));
        if (!clr->refused_pdb)
            clr->refused_pdb = found->problem;
    }
    *result = assembly->pdb->path ? &assembly->pdb->tables : NULL;
    return NULL;
}

void pdbs_close(struct coreclr *clr)
{
    vector_each (assembly, &clr->opened_assemblies) {
        struct found_pdb *found = (*assembly)->pdb;
        if (!found)
            continue;
        mapped_file_deinit(&found->file);
        free(found->inflated);
        error_destroy(found->problem);
    }
}

struct error *clr_module_debug_file(void *instance, const struct managed_module *module,
                                    struct managed_debug_file *file)
{
    struct assembly *assembly;
    const struct ecma *pdb;
    TRY(assembly_open(instance, module->id, &assembly));
    TRY(assembly_find_pdb(instance, assembly, &pdb));
    *file = (struct managed_debug_file){assembly->pdb->path, assembly->pdb->problem};
    return NULL;
}
