#include "core/modules/symbol_table.h"

#include <ctype.h>
#include <inttypes.h>

#include "core/formats/elf/demangle.h"
#include "core/formats/elf/mini_debug_info.h"

// A look-up goes back at most this many symbols for a function that encloses labels.
enum {
    MOST_LABELS_IN_A_FUNCTION = 64
};

struct entry {
    uint64_t address;
    uint64_t size;
    uint64_t section_end;
    const char *raw_name;
    const char *name; // It is NULL until the name is demangled.
    bool is_function;
    uint8_t strength; // It is 0 for a local symbol, 1 for a weak one and 2 for a global one.
};

struct symbol_table {
    VECTOR(struct entry) entries;
    bool sorted; // A look-up by name does not need the sort, which is most of the cost.
    struct arena names;
    struct elf_file *mini_debug_info; // It may be NULL.
};

void symbol_table_destroy(struct symbol_table *table)
{
    if (!table)
        return;
    vector_deinit(&table->entries);
    arena_deinit(&table->names);
    elf_file_destroy(table->mini_debug_info);
    free(table);
}

static struct error *read_section(struct module *module, Elf *elf, Elf_Scn *section,
                                  const GElf_Shdr *header)
{
    Elf_Data *data = elf_getdata(section, NULL);
    GElf_Sym symbol;
    for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
        int type = GELF_ST_TYPE(symbol.st_info);
        int binding = GELF_ST_BIND(symbol.st_info);
        bool is_function = type == STT_FUNC || type == STT_GNU_IFUNC;
        if (!is_function && type != STT_OBJECT && type != STT_NOTYPE)
            continue;
        GElf_Shdr home;
        if (symbol.st_shndx == SHN_UNDEF || symbol.st_shndx >= SHN_LORESERVE ||
            !gelf_getshdr(elf_getscn(elf, symbol.st_shndx), &home) || !(home.sh_flags & SHF_ALLOC))
            continue;
        struct entry entry = {
            .address = symbol.st_value + module->bias,
            .size = symbol.st_size,
            .section_end = home.sh_addr + home.sh_size + module->bias,
            .raw_name = elf_strptr(elf, header->sh_link, symbol.st_name),
            .is_function = is_function || (type == STT_NOTYPE && (home.sh_flags & SHF_EXECINSTR)),
            .strength = binding == STB_LOCAL  ? 0
                        : binding == STB_WEAK ? 1
                                              : 2,
        };
        if (entry.raw_name && entry.raw_name[0])
            TRY(vector_push(&module->symbols->entries, entry));
    }
    return NULL;
}

static struct error *read_table(struct module *module, const struct elf_file *file,
                                const char *name, bool *is_found)
{
    GElf_Shdr header;
    Elf_Scn *section = file ? elf_file_section(file, name, &header) : NULL;
    *is_found = section && header.sh_type != SHT_NOBITS;
    return *is_found ? read_section(module, file->elf, section, &header) : NULL;
}

static struct error *open_symbols(struct module *module, struct symbol_table **result)
{
    *result = module->symbols;
    if (*result)
        return NULL;
    *result = module->symbols = ALLOCATED(calloc(1, sizeof(struct symbol_table)));
    struct elf_file *debug = module_debug_file(module);
    struct elf_file *binary = module->binary.file;
    bool is_found = false;
    TRY(read_table(module, debug, ".symtab", &is_found));
    if (!is_found)
        TRY(read_table(module, binary, ".symtab", &is_found));
    if (is_found || !binary)
        return NULL;
    // MiniDebugInfo leaves out the symbols that the dynamic table has, so both are read.
    TRY(mini_debug_info_open(binary, &(*result)->mini_debug_info));
    TRY(read_table(module, (*result)->mini_debug_info, ".symtab", &is_found));
    return read_table(module, binary, ".dynsym", &is_found);
}

// Of several names for one address, the best comes last.
static int compare_entries(const void *left, const void *right)
{
    const struct entry *a = left;
    const struct entry *b = right;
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

static struct error *describe(struct module *module, struct entry *entry, struct symbol *symbol)
{
    if (!entry->name)
        entry->name = ALLOCATED(symbol_demangle(entry->raw_name, &module->symbols->names));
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
    struct entry *nearest = vector_floor(&table->entries, address);
    size_t below = nearest ? (size_t)(nearest - table->entries.items) + 1 : 0;
    for (size_t back = 0; back < min_u64(below, MOST_LABELS_IN_A_FUNCTION); back++) {
        struct entry *entry = nearest - back;
        if (address - entry->address < entry->size)
            return describe(module, entry, symbol);
    }
    if (nearest && nearest->size == 0 && address < nearest->section_end)
        return describe(module, nearest, symbol);
    return error_create(ERROR_NOT_FOUND, "no symbol is at 0x%" PRIx64, address);
}

static bool is_identifier_character(char character)
{
    return isalnum((unsigned char)character) || character == '_';
}

// Demangling every name is slow, but a raw name that can match holds the name's identifiers
// verbatim. Those in templates and operators are abbreviated, as is "std", so they do not count.
static void find_telling_word(const char *name, struct text *word)
{
    const char *end = name + strcspn(name, "<( ");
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
static int rank_namesake(const struct entry *entry)
{
    return (strchr(entry->raw_name, '.') ? 1 : 4) + entry->strength;
}

struct error *module_find_symbol(struct module *module, const char *name, struct symbol *symbol)
{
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
    return best ? NULL : error_create(ERROR_NOT_FOUND, "%s has no symbol %s", module->name, name);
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
