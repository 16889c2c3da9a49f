// A module's ELF symbols, by address and by demangled name. Names omit parameter lists, and live as
// long as the module.
#pragma once

#include "core/modules/module.h"

struct symbol {
    uint64_t address;
    uint64_t size; // 0 if the file does not say
    const char *name;
    const char *raw_name;
    bool is_function;
    struct module *module;
};

typedef struct error *symbol_visitor(void *context, const struct symbol *symbol);

void symbol_table_destroy(struct symbol_table *table);

// These two fail with ERROR_NOT_FOUND.
struct error *module_symbol_at(struct module *module, uint64_t address, struct symbol *symbol)
    MUST_CHECK;
struct error *module_find_symbol(struct module *module, const char *name, struct symbol *symbol)
    MUST_CHECK;

// Visits, in address order, the symbols whose demangled or raw name matches the glob.
struct error *module_match_symbols(struct module *module, const char *pattern,
                                   symbol_visitor *visit, void *context) MUST_CHECK;

// The name, demangled into the arena if it is C++'s; NULL if memory ran out.
const char *demangle(const char *raw_name, struct arena *arena);
