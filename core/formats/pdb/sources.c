// This file finds the source line of an address, and names the functions that are inlined there.

#include "core/formats/pdb/reader.h"
#include "core/formats/pdb/scopes.h"

enum subsection {
    SUBSECTION_LINES = 0xf2,
    SUBSECTION_FILES = 0xf4,
    SUBSECTION_INLINEES = 0xf6,
    SUBSECTION_IMPORTS = 0xf7,
    SUBSECTION_EXPORTS = 0xf8,
};

enum {
    LINE_MASK = 0xffffff,
    LINE_SIZE = 8,
    BLOCK_HEADER_SIZE = 12,

    // These two mark code that the compiler made up.
    LINE_TO_STEP_INTO = 0xf00f00,
    LINE_TO_STEP_OVER = 0xfeefee,
};

#define IMPORTED_ID 0x80000000U

static struct error *add_line_table(const struct pdb_file *file, struct pdb_unit *unit,
                                    struct bytes bytes)
{
    struct cursor cursor = cursor_at(bytes, 0);
    struct pdb_line_table table = {.start = pdb_take_address(file, &cursor)};
    take_u16(&cursor);
    table.end = table.start + take_u32(&cursor);
    table.blocks = bytes_slice(bytes, cursor.offset, bytes.size);
    return table.start && table.start < table.end ? vector_push(&unit->line_tables, table) : NULL;
}

static struct error *add_inlinees(struct pdb_unit *unit, struct bytes bytes)
{
    struct cursor cursor = cursor_at(bytes, 0);
    bool has_further_files = take_u32(&cursor);
    while (cursor_has_more(&cursor)) {
        uint32_t id = take_u32(&cursor);
        const uint8_t *file_and_line = cursor_take(&cursor, 2 * sizeof(uint32_t));
        if (has_further_files)
            take_bytes(&cursor, take_u32(&cursor) * sizeof(uint32_t));
        if (file_and_line)
            TRY(map_put(&unit->inlinees, id, (void *)file_and_line));
    }
    return NULL;
}

// Of folded functions the first comes last, as it does in the unit's code.
static int compare_tables(const void *left, const void *right)
{
    const struct pdb_line_table *a = left;
    const struct pdb_line_table *b = right;
    return a->start != b->start ? compare_u64(a->start, b->start)
                                : compare_u64((uintptr_t)b->blocks.data, (uintptr_t)a->blocks.data);
}

static struct error *read_subsections(struct pdb_file *file, struct pdb_unit *unit)
{
    if (unit->has_lines)
        return NULL;
    struct bytes stream;
    TRY(msf_read(&file->msf, unit->stream, &stream));
    uint64_t start = (uint64_t)unit->symbols_size + unit->old_lines_size;
    struct cursor cursor = cursor_at(bytes_slice(stream, start, unit->lines_size), 0);
    unit->line_tables.count = 0;
    while (cursor_has_more(&cursor)) {
        uint32_t kind = take_u32(&cursor);
        struct bytes bytes = take_bytes(&cursor, take_u32(&cursor));
        take_padding(&cursor);
        if (kind == SUBSECTION_LINES)
            TRY(add_line_table(file, unit, bytes));
        else if (kind == SUBSECTION_INLINEES)
            TRY(add_inlinees(unit, bytes));
        else if (kind == SUBSECTION_FILES)
            unit->source_files = bytes;
        else if (kind == SUBSECTION_IMPORTS)
            unit->imports = bytes;
        else if (kind == SUBSECTION_EXPORTS)
            unit->exports = bytes;
    }
    vector_sort(&unit->line_tables, compare_tables);
    unit->has_lines = true;
    return NULL;
}

static struct error *place(struct pdb_file *file, const struct pdb_unit *unit, uint64_t source_file,
                           int64_t line, struct source_position *position)
{
    struct cursor entry = cursor_at(unit->source_files, source_file);
    uint32_t name = take_u32(&entry);
    if (entry.overrun || line <= 0 || line > LINE_MASK || line == LINE_TO_STEP_INTO ||
        line == LINE_TO_STEP_OVER)
        return NULL;
    TRY(pdb_string_at(file, name, &position->file));
    position->line = position->file ? (unsigned)line : 0;
    return NULL;
}

// A table has a block for each run of lines in one file. It places inlined code at its call.
static struct error *place_at_address(struct pdb_file *file, const struct pdb_unit *unit,
                                      uint64_t address, struct source_position *position)
{
    const struct pdb_line_table *table = vector_find_range(&unit->line_tables, address);
    if (!table)
        return NULL;
    uint32_t best_offset = 0;
    uint32_t best_line = 0;
    uint32_t best_file = 0;
    for (struct cursor blocks = cursor_at(table->blocks, 0); cursor_has_more(&blocks);) {
        uint32_t source_file = take_u32(&blocks);
        uint64_t count = take_u32(&blocks);
        struct bytes block = take_bytes(&blocks, take_u32(&blocks) - BLOCK_HEADER_SIZE);
        block = bytes_slice(block, 0, count * LINE_SIZE);
        for (size_t at = 0; at + LINE_SIZE <= block.size; at += LINE_SIZE) {
            uint32_t offset = load_u32(block.data + at);
            if (offset < best_offset || offset > address - table->start)
                continue;
            best_offset = offset;
            best_line = load_u32(block.data + at + sizeof(offset)) & LINE_MASK;
            best_file = source_file;
        }
    }
    return place(file, unit, best_file, best_line, position);
}

static struct error *place_in_inlined(struct pdb_file *file, const struct pdb_unit *unit,
                                      const struct pdb_scope *site,
                                      struct source_position *position)
{
    const uint8_t *start = map_get(&unit->inlinees, pdb_inlinee(site->record));
    if (!start)
        return NULL;
    return place(file, unit, site->file < 0 ? load_u32(start) : (uint64_t)site->file,
                 load_u32(start + sizeof(uint32_t)) + site->line_offset, position);
}

// With link-time code generation, a unit names another's function by the position of that unit in
// its imports and a position in that unit's list. The other unit's exports give the id, or else 0.
static struct error *resolve_import(struct pdb_file *file, const struct pdb_unit *unit,
                                    uint32_t *id)
{
    struct cursor imports = cursor_at(unit->imports, 0);
    uint32_t name_offset = 0;
    struct bytes ids = {0};
    for (uint32_t i = 0; i <= (*id & ~IMPORTED_ID) >> 20; i++) {
        name_offset = take_u32(&imports);
        ids = take_bytes(&imports, take_u32(&imports) * sizeof(uint32_t));
    }
    struct cursor entry = cursor_at(ids, (*id & 0xfffff) * sizeof(uint32_t));
    uint32_t local = take_u32(&entry);
    const char *name;
    *id = 0;
    TRY(pdb_string_at(file, name_offset, &name));
    vector_each (other, &file->units) {
        if (entry.overrun || !name || !string_equal_ignoring_case(other->name, name))
            continue;
        TRY(read_subsections(file, other));
        for (struct cursor pairs = cursor_at(other->exports, 0); !*id && cursor_has_more(&pairs);) {
            bool is_wanted = take_u32(&pairs) == local;
            uint32_t global = take_u32(&pairs);
            *id = is_wanted ? global : 0;
        }
    }
    return NULL;
}

// A method's id names its class, and any other function's the string of its namespace.
static struct error *name_inlinee(struct pdb_data *data, const struct pdb_unit *unit, uint32_t id,
                                  const char **name)
{
    if (id & IMPORTED_ID)
        TRY(resolve_import(data->file, unit, &id));
    *name = map_get(&data->function_names, id);
    if (*name || !id)
        return NULL;
    struct codeview_record record;
    struct codeview_record scope;
    struct pdb_tag tag = {0};
    TRY(pdb_id_record(data->file, id, &record));
    if (record.kind != LF_FUNC_ID && record.kind != LF_MFUNC_ID)
        return NULL;
    uint32_t scope_index = take_u32(&record.body);
    take_u32(&record.body);
    *name = take_name(&record.body);
    if (record.kind == LF_MFUNC_ID) {
        TRY(pdb_type_record(data->file, scope_index, &scope));
        pdb_read_tag(scope, &tag);
    } else if (scope_index) {
        TRY(pdb_id_record(data->file, scope_index, &scope));
        take_u32(&scope.body);
        tag.name = scope.kind == LF_STRING_ID ? take_name(&scope.body) : NULL;
    }
    if (tag.name)
        *name = ALLOCATED(arena_format(&data->arena, "%s::%s", tag.name, *name));
    return map_put(&data->function_names, id, (void *)*name);
}

struct error *pdb_source_chain(struct debug_data *data, uint64_t address,
                               struct source_chain *chain)
{
    struct pdb_data *pdb = (struct pdb_data *)data;
    struct pdb_file *file = pdb->file;
    struct pdb_scopes scopes;
    address -= pdb->image->bias;
    *chain = (struct source_chain){.count = 1};
    TRY(pdb_find_scopes(file, address, &scopes));
    if (!scopes.unit)
        return NULL;
    TRY(read_subsections(file, scopes.unit));
    chain->count = max_u64(scopes.count, 1);
    struct source_position *outermost = &chain->positions[chain->count - 1];
    struct pdb_symbol function;
    if (scopes.count > 0 && pdb_read_symbol(file, scopes.all[0].record, &function))
        outermost->function = function.name;
    TRY(place_at_address(file, scopes.unit, address, outermost));
    for (size_t i = 1; i < scopes.count; i++) {
        struct source_position *position = outermost - i;
        TRY(place_in_inlined(file, scopes.unit, &scopes.all[i], position));
        TRY(error_keep_fatal(name_inlinee(pdb, scopes.unit, pdb_inlinee(scopes.all[i].record),
                                          &position->function)));
    }
    return NULL;
}
