// This file lists an image's symbols. A function or a global has a record with its size and its
// name in the source, and often a public symbol with the linker's name too. The two become one
// symbol.

#include "core/formats/pdb/reader.h"
#include "core/formats/pdb/undecorate.h"

enum strength {
    STRENGTH_PUBLIC,
    STRENGTH_LOCAL,
    STRENGTH_GLOBAL,
};

struct collector {
    struct pdb_file *file;
    VECTOR(struct raw_symbol) symbols;
    struct map thread_data; // Its keys are addresses.
    struct text scratch;
};

static void collector_deinit(struct collector *collector)
{
    vector_deinit(&collector->symbols);
    map_deinit(&collector->thread_data);
    text_deinit(&collector->scratch);
}

static struct error *add_symbol(void *context, const struct pdb_symbol *symbol)
{
    struct collector *collector = context;
    // A thread-local variable's public symbol names only what each thread's copy begins as.
    if (pdb_is_thread_data(symbol->kind))
        return map_put(&collector->thread_data, symbol->address, collector);
    if (!symbol->address)
        return NULL;
    bool is_global = symbol->kind == S_GPROC32 || symbol->kind == S_GDATA32;
    struct raw_symbol raw = {
        .address = symbol->address,
        .size = symbol->number,
        .raw_name = symbol->name,
        .name = symbol->name,
        // Native AOT 8 describes its data as functions.
        .is_function =
            !pdb_is_data(symbol->kind) && pdb_section_at(collector->file, symbol->address).is_code,
        .strength = is_global ? STRENGTH_GLOBAL : STRENGTH_LOCAL,
    };
    if (pdb_is_data(symbol->kind) && !collector->file->is_fastlink)
        TRY(error_keep_fatal(pdb_type_size(collector->file, symbol->type, &raw.size)));
    if (symbol->kind == S_PUB32)
        raw.strength = STRENGTH_PUBLIC;
    // Native AOT gives the linker's names to the records of its data too.
    text_truncate(&collector->scratch, 0);
    if (pdb_undecorate(symbol->name, &collector->scratch))
        raw.name = ALLOCATED(text_keep(&collector->scratch, &collector->file->msf.arena));
    return vector_push(&collector->symbols, raw);
}

// Separated code has its function's name, and a raw name like the one that gcc gives to such code.
static struct error *add_chunk(struct collector *collector, const struct pdb_unit *unit,
                               const struct pdb_code *code)
{
    struct pdb_file *file = collector->file;
    struct pdb_symbol function;
    if (!pdb_read_symbol(file, codeview_record_at(unit->symbols, code->function), &function))
        return NULL;
    struct raw_symbol raw = {
        .address = code->start,
        .size = code->end - code->start,
        .raw_name = ALLOCATED(arena_format(&file->msf.arena, "%.1024s.cold", function.name)),
        .name = function.name,
        .is_function = true,
        .strength = STRENGTH_LOCAL,
    };
    return vector_push(&collector->symbols, raw);
}

static struct error *add_unit(struct collector *collector, struct pdb_unit *unit)
{
    TRY(pdb_read_unit(collector->file, unit));
    codeview_each_record (record, unit->symbols, FIRST_UNIT_SYMBOL) {
        struct pdb_symbol symbol;
        if (pdb_read_symbol(collector->file, record, &symbol))
            TRY(add_symbol(collector, &symbol));
    }
    vector_each (code, &unit->code) {
        if (code->chunk > 0)
            TRY(add_chunk(collector, unit, code));
    }
    return NULL;
}

// The records of one symbol come together, the one that says most first.
static int compare_symbols(const void *left, const void *right)
{
    const struct raw_symbol *a = left;
    const struct raw_symbol *b = right;
    if (a->address != b->address)
        return compare_u64(a->address, b->address);
    int order = strcmp(a->name, b->name);
    if (order != 0)
        return order;
    return a->size != b->size ? compare_u64(b->size, a->size) : b->strength - a->strength;
}

static bool is_still_decorated(const struct raw_symbol *symbol)
{
    return symbol->strength == STRENGTH_PUBLIC && symbol->name[0] == '?';
}

// A template's public symbol is not undecorated, but is the other symbol's if the address has two.
static bool is_only_pair(const struct raw_symbol *symbols, size_t count, size_t first)
{
    uint64_t address = symbols[first].address;
    return first + 1 < count && symbols[first + 1].address == address &&
           (first == 0 || symbols[first - 1].address != address) &&
           (first + 2 == count || symbols[first + 2].address != address) &&
           is_still_decorated(&symbols[first]) && symbols[first + 1].strength != STRENGTH_PUBLIC;
}

// This joins the records of the symbol at `place`, and moves past them.
static struct raw_symbol join_records(const struct raw_symbol *symbols, size_t count, size_t *place)
{
    struct raw_symbol joined = symbols[*place];
    if (is_only_pair(symbols, count, *place)) {
        joined = symbols[*place + 1];
        joined.raw_name = symbols[*place].raw_name;
        *place += 2;
        return joined;
    }
    for (++*place; *place < count && symbols[*place].address == joined.address &&
                   string_equal(symbols[*place].name, joined.name);
         ++*place) {
        if (symbols[*place].strength == STRENGTH_PUBLIC)
            joined.raw_name = symbols[*place].raw_name;
    }
    return joined;
}

struct error *pdb_each_symbol(struct pdb_file *file, uint64_t image_start, const char *name,
                              raw_symbol_visitor *visit, void *context)
{
    CLEANUP(collector_deinit) struct collector collector = {.file = file};
    TRY(pdb_each_public(file, name, add_symbol, &collector));
    TRY(pdb_each_global(file, name, add_symbol, &collector));
    for (size_t i = 0; !name && i < file->units.count; i++)
        TRY(add_unit(&collector, &file->units.items[i]));
    vector_sort(&collector.symbols, compare_symbols);

    for (size_t place = 0; place < collector.symbols.count;) {
        struct raw_symbol symbol =
            join_records(collector.symbols.items, collector.symbols.count, &place);
        if (map_get(&collector.thread_data, symbol.address))
            continue;
        const struct pdb_contribution *contribution = NULL;
        if (symbol.size == 0)
            TRY(pdb_contribution_at(file, symbol.address, &contribution));
        symbol.section_end =
            image_start +
            (contribution ? contribution->end : pdb_section_at(file, symbol.address).range.end);
        symbol.address += image_start;
        TRY(visit(context, &symbol));
    }
    return NULL;
}
