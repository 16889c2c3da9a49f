#include "core/formats/pdb/symbol_records.h"

#include "core/base/text.h"

enum {
    PUBLICS_HEADER_SIZE = 28,
    BUCKET_COUNT = 4096,
    BITMAP_SIZE = (BUCKET_COUNT / 32 + 1) * sizeof(uint32_t),
    ENTRY_SIZE = 8,

    // A bucket gives its first entry as an offset in a 32-bit writer's memory.
    ENTRY_SIZE_IN_BUCKETS = 12,
};

struct hash_table {
    struct bytes entries;
    struct bytes bitmap;  // It has a bit for each bucket that is used.
    struct bytes buckets; // These are the used ones.
};

bool pdb_read_symbol(const struct pdb_file *file, struct codeview_record record,
                     struct pdb_symbol *symbol)
{
    struct cursor *body = &record.body;
    *symbol = (struct pdb_symbol){.kind = record.kind};
    if (pdb_is_function(record.kind)) {
        cursor_take(body, 3 * sizeof(uint32_t));
        symbol->number = take_u32(body);
        cursor_take(body, 2 * sizeof(uint32_t));
        symbol->type = take_u32(body);
        symbol->address = pdb_take_address(file, body);
        take_u8(body);
    } else if (record.kind == S_THUNK32) {
        cursor_take(body, 3 * sizeof(uint32_t));
        symbol->address = pdb_take_address(file, body);
        symbol->number = take_u16(body);
        take_u8(body);
    } else if (pdb_is_data(record.kind) || pdb_is_thread_data(record.kind) ||
               record.kind == S_PUB32) {
        // A public symbol has flags in place of a type.
        symbol->type = take_u32(body);
        symbol->address = pdb_take_address(file, body);
    } else if (record.kind == S_CONSTANT || record.kind == S_UDT) {
        symbol->type = take_u32(body);
        symbol->number = record.kind == S_CONSTANT ? take_number(body) : 0;
    } else {
        return false;
    }
    symbol->name = take_name(body);
    return symbol->name[0];
}

static struct error *open_table(struct pdb_file *file, uint16_t number, size_t offset,
                                struct hash_table *table)
{
    struct bytes stream;
    *table = (struct hash_table){0};
    TRY(pdb_list_units(file));
    TRY(msf_read(&file->msf, number, &stream));
    if (stream.size == 0)
        return NULL;
    struct cursor cursor = cursor_at(stream, offset + 2 * sizeof(uint32_t));
    uint32_t entries_size = take_u32(&cursor);
    uint32_t index_size = take_u32(&cursor);
    table->entries = take_bytes(&cursor, entries_size);
    struct bytes index = take_bytes(&cursor, index_size);
    table->bitmap = bytes_slice(index, 0, BITMAP_SIZE);
    table->buckets = bytes_slice(index, BITMAP_SIZE, index_size);
    return cursor.overrun ? msf_damaged(&file->msf, "its table of symbols") : NULL;
}

// The streams of symbols are the largest, so a record is read without the rest.
static struct error *read_record(struct pdb_file *file, uint16_t stream, uint32_t offset,
                                 struct codeview_record *record)
{
    struct bytes bytes;
    TRY(msf_read_part(&file->msf, stream, offset, sizeof(uint16_t), &bytes));
    if (bytes.size > 0)
        TRY(msf_read_part(&file->msf, stream, offset,
                          (uint16_t)(sizeof(uint16_t) + load_u16(bytes.data)), &bytes));
    *record = codeview_record_at(bytes, 0);
    return NULL;
}

// The table has only a reference to a function, whose record is in its unit. Units count from 1.
static struct error *follow_reference(struct pdb_file *file, const char *name,
                                      struct codeview_record *record)
{
    struct cursor body = record->body;
    take_u32(&body);
    uint32_t offset = take_u32(&body);
    size_t unit = take_u16(&body);
    if (!string_equal(take_name(&body), name) || unit == 0 || unit > file->units.count)
        return NULL;
    return read_record(file, file->units.items[unit - 1].stream, offset, record);
}

static uint32_t bucket_of(const char *name)
{
    struct cursor cursor = cursor_at((struct bytes){(const uint8_t *)name, strlen(name)}, 0);
    uint32_t hash = 0;
    for (size_t width = sizeof(hash); width > 0; width /= 2) {
        while (cursor.bytes.size - cursor.offset >= width)
            hash ^= (uint32_t)cursor_unsigned(&cursor, width);
    }
    hash |= 0x20202020;
    hash ^= hash >> 11;
    return (hash ^ hash >> 16) % BUCKET_COUNT;
}

static struct bytes entries_in_bucket(const struct hash_table *table, uint32_t bucket)
{
    const uint8_t *bits = table->bitmap.data;
    if (table->bitmap.size < BITMAP_SIZE || !(bits[bucket / 8] >> bucket % 8 & 1))
        return (struct bytes){0};
    size_t rank = (size_t)__builtin_popcount(bits[bucket / 8] & ((1U << bucket % 8) - 1));
    for (size_t i = 0; i < bucket / 8; i++)
        rank += (size_t)__builtin_popcount(bits[i]);
    struct cursor bounds = cursor_at(table->buckets, rank * sizeof(uint32_t));
    uint64_t first = take_u32(&bounds) / ENTRY_SIZE_IN_BUCKETS;
    uint64_t end =
        cursor_has_more(&bounds) ? take_u32(&bounds) / ENTRY_SIZE_IN_BUCKETS : UINT32_MAX;
    return bytes_slice(table->entries, first * ENTRY_SIZE, (end - first) * ENTRY_SIZE);
}

// An entry has its record's offset plus one. The records are read in the order of the file.
static struct error *visit_table(struct pdb_file *file, const struct hash_table *table,
                                 const char *name, pdb_symbol_visitor *visit, void *context)
{
    struct bytes entries = name ? entries_in_bucket(table, bucket_of(name)) : table->entries;
    AUTO_VECTOR VECTOR(uint32_t) offsets = {0};
    for (size_t at = 0; at + ENTRY_SIZE <= entries.size; at += ENTRY_SIZE)
        TRY(vector_push(&offsets, load_u32(entries.data + at) - 1));
    vector_sort(&offsets, compare_u32_items);
    vector_each (offset, &offsets) {
        struct codeview_record record;
        struct pdb_symbol symbol;
        TRY(read_record(file, file->records_stream, *offset, &record));
        if (name && (record.kind == S_PROCREF || record.kind == S_LPROCREF))
            TRY(follow_reference(file, name, &record));
        if (pdb_read_symbol(file, record, &symbol) && (!name || string_equal(symbol.name, name)))
            TRY(visit(context, &symbol));
    }
    return NULL;
}

struct error *pdb_each_global(struct pdb_file *file, const char *name, pdb_symbol_visitor *visit,
                              void *context)
{
    struct hash_table table;
    TRY(open_table(file, file->globals_stream, 0, &table));
    return visit_table(file, &table, name, visit, context);
}

struct error *pdb_each_public(struct pdb_file *file, const char *name, pdb_symbol_visitor *visit,
                              void *context)
{
    struct hash_table table;
    TRY(open_table(file, file->publics_stream, PUBLICS_HEADER_SIZE, &table));
    return visit_table(file, &table, name, visit, context);
}

uint64_t pdb_scope_end(struct codeview_record record)
{
    if (!pdb_is_function(record.kind) && !pdb_is_inline_site(record.kind) &&
        record.kind != S_BLOCK32 && record.kind != S_SEPCODE)
        return record.next;
    take_u32(&record.body);
    return max_u64(take_u32(&record.body), record.next);
}

// Separated code follows the function that it was moved out of, and names that function's address.
static bool read_chunk(const struct pdb_file *file, struct codeview_record record,
                       uint64_t function_start, struct pdb_code *code)
{
    struct cursor *body = &record.body;
    cursor_take(body, 2 * sizeof(uint32_t));
    uint32_t size = take_u32(body);
    take_u32(body);
    uint32_t offset = take_u32(body);
    uint32_t function_offset = take_u32(body);
    code->start = pdb_address(file, take_u16(body), offset);
    code->end = code->start + size;
    code->chunk++;
    return function_start && pdb_address(file, take_u16(body), function_offset) == function_start;
}

// Of functions that the linker has folded into one, the first comes last, where a search finds it.
static int compare_code(const void *left, const void *right)
{
    const struct pdb_code *a = left;
    const struct pdb_code *b = right;
    return a->start != b->start ? compare_u64(a->start, b->start)
                                : compare_u64(b->function, a->function);
}

struct error *pdb_read_unit(struct pdb_file *file, struct pdb_unit *unit)
{
    if (unit->has_code)
        return NULL;
    struct bytes stream;
    TRY(msf_read(&file->msf, unit->stream, &stream));
    unit->symbols = bytes_slice(stream, 0, unit->symbols_size);
    unit->code.count = 0;
    struct pdb_code code = {0};
    struct pdb_symbol function = {0};
    codeview_each_record (record, unit->symbols, FIRST_UNIT_SYMBOL) {
        if (pdb_is_function(record.kind) && pdb_read_symbol(file, record, &function))
            code = (struct pdb_code){function.address, function.address + function.number,
                                     record.offset, 0};
        else if (record.kind != S_SEPCODE || !read_chunk(file, record, function.address, &code))
            continue;
        if (code.start && code.start < code.end)
            TRY(vector_push(&unit->code, code));
    }
    vector_sort(&unit->code, compare_code);
    unit->has_code = true;
    return NULL;
}
