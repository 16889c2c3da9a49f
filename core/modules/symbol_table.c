#include "core/modules/symbol_table.h"

#include <ctype.h>
#include <inttypes.h>

#include "core/modules/image_format.h"

// A look-up goes back at most this many symbols for a function that encloses labels.
enum {
    MOST_LABELS_IN_A_FUNCTION = 64
};

struct symbol_table {
    VECTOR(struct raw_symbol) entries;
    bool sorted; // A look-up by name does not need the sort, which is most of the cost.
    struct arena names;
};

void symbol_table_destroy(struct symbol_table *table)
{
    if (!table)
        return;
    vector_deinit(&table->entries);
    arena_deinit(&table->names);
    free(table);
}

static struct error *add_symbol(void *context, const struct raw_symbol *symbol)
{
    struct symbol_table *table = context;
    return vector_push(&table->entries, *symbol);
}

static struct error *open_symbols(struct module *module, struct symbol_table **result)
{
    *result = module->symbols;
    if (*result)
        return NULL;
    *result = module->symbols = ALLOCATED(calloc(1, sizeof(struct symbol_table)));
    struct error *error = module->owner->format->each_symbol(module, add_symbol, *result);
    // A table that was interrupted is read again the next time.
    if (error_is_fatal(error))
        symbol_table_destroy(TAKE(module->symbols));
    return error;
}

// Of several names for one address, the best comes last.
static int compare_entries(const void *left, const void *right)
{
    const struct raw_symbol *a = left;
    const struct raw_symbol *b = right;
    if (a->address != b->address)
        return compare_u64(a->address, b->address);
    if ((a->size > 0) != (b->size > 0))
        return a->size > 0 ? 1 : -1;
    if (a->strength != b->strength)
        return a->strength - b->strength;
    int underscores = compare_u64(strspn(b->raw_name, "_"), strspn(a->raw_name, "_"));
    return underscores ? underscores : strcmp(b->raw_name, a->raw_name);
}

static struct error *load_sorted(struct module *module, struct symbol_table **result)
{
    TRY(open_symbols(module, result));
    if (!(*result)->sorted)
        vector_sort(&(*result)->entries, compare_entries);
    (*result)->sorted = true;
    return NULL;
}

static struct error *describe(struct module *module, struct raw_symbol *entry,
                              struct symbol *symbol)
{
    if (!entry->name)
        entry->name =
            ALLOCATED(module->owner->format->demangle(entry->raw_name, &module->symbols->names));
    *symbol = (struct symbol){
        .address = entry->address,
        .size = entry->size,
        .name = entry->name,
        .raw_name = entry->raw_name,
        .is_function = entry->is_function,
        .module = module,
    };
    return NULL;
}

struct error *module_symbol_at(struct module *module, uint64_t address, struct symbol *symbol)
{
    struct symbol_table *table;
    TRY(load_sorted(module, &table));
    struct raw_symbol *nearest = vector_floor(&table->entries, address);
    size_t below = nearest ? (size_t)(nearest - table->entries.items) + 1 : 0;
    for (size_t back = 0; back < min_u64(below, MOST_LABELS_IN_A_FUNCTION); back++) {
        struct raw_symbol *entry = nearest - back;
        if (address - entry->address < entry->size)
            return describe(module, entry, symbol);
    }
    const struct image_format *format = module->owner->format;
    if (nearest && nearest->size == 0 && address < nearest->section_end &&
        (!format->symbol_reaches || format->symbol_reaches(module, nearest->address, address)))
        return describe(module, nearest, symbol);
    return error_create(ERROR_NOT_FOUND, "no symbol is at 0x%" PRIx64, address);
}

static bool is_identifier_character(char character)
{
    return isalnum((unsigned char)character) || character == '_';
}

// Demangling every name is slow, but a raw name that can match holds the name's identifiers
// verbatim. Those of templates, operators and vftables are abbreviated, as is "std", so they do not
// count.
static void find_telling_word(const char *name, struct text *word)
{
    const char *end = name + strcspn(name, "<( `");
    if (strstr(name, "operator") || string_starts_with(name, "std::") || *end == ' ')
        return;
    for (const char *start = name; start < end;) {
        size_t length = 0;
        while (is_identifier_character(start[length]))
            length++;
        if (length >= word->length) {
            text_truncate(word, 0);
            text_append_bytes(word, start, length);
        }
        start += length + 1;
    }
}

// A clone such as "work.cold" demangles to the name of the function that it was split from.
static int rank_namesake(const struct raw_symbol *entry)
{
    return (strchr(entry->raw_name, '.') ? 1 : 4) + entry->strength;
}

static struct error *keep_best_namesake(void *context, const struct raw_symbol *symbol)
{
    struct raw_symbol *best = context;
    if (!best->name || rank_namesake(symbol) > rank_namesake(best))
        *best = *symbol;
    return NULL;
}

// The name is NULL if the index lacks the symbol. What an index leaves out is named after a class's
// member or a function, and so never as a type is.
static struct error *search_index(struct module *module, const char *name, struct raw_symbol *found,
                                  bool *is_absent)
{
    const struct type *type = NULL;
    TRY(module->owner->format->each_indexed_symbol(module, name, keep_best_namesake, found));
    if (!found->name)
        TRY(error_keep_fatal(module_find_type(module, name, &type)));
    *is_absent = type;
    return NULL;
}

static struct error *lacks_symbol(const struct module *module, const char *name)
{
    return error_create(ERROR_NOT_FOUND, "%s has no symbol %s", module->name, name);
}

struct error *module_find_symbol(struct module *module, const char *name, struct symbol *symbol)
{
    struct raw_symbol indexed = {0};
    bool is_absent = false;
    if (module->owner->format->each_indexed_symbol)
        TRY(search_index(module, name, &indexed, &is_absent));
    if (indexed.name)
        return describe(module, &indexed, symbol);
    if (is_absent)
        return lacks_symbol(module, name);

    struct symbol_table *table;
    TRY(open_symbols(module, &table));
    AUTO_TEXT struct text word = {0};
    find_telling_word(name, &word);
    int best = 0;
    vector_each (entry, &table->entries) {
        if (!strstr(entry->raw_name, text_string(&word)))
            continue;
        struct symbol candidate;
        TRY(describe(module, entry, &candidate));
        bool matches = string_equal(candidate.name, name) || string_equal(candidate.raw_name, name);
        if (matches && rank_namesake(entry) > best) {
            best = rank_namesake(entry);
            *symbol = candidate;
        }
    }
    return best ? NULL : lacks_symbol(module, name);
}

struct error *module_match_symbols(struct module *module, const char *pattern,
                                   symbol_visitor *visit, void *context)
{
    struct symbol_table *table;
    TRY(load_sorted(module, &table));
    vector_each (entry, &table->entries) {
        TRY(progress_check(module->owner->progress));
        struct symbol symbol;
        TRY(describe(module, entry, &symbol));
        if (glob_match(pattern, symbol.name) || glob_match(pattern, symbol.raw_name))
            TRY(visit(context, &symbol));
    }
    return NULL;
}
