// This file reads an ELF module's tables of symbols, functions and relocations.
#pragma once

#include "core/modules/elf/file_search.h"
#include "core/modules/image_format.h"

struct symbol_listing {
    uint64_t bias;
    raw_symbol_visitor *visit;
    void *context;
    bool has_table; // The last file that was listed has the table.
};

// The file may be NULL. A local symbol has the strength 0, a weak one 1 and a global one 2.
struct error *elf_list_symbols(const struct elf_file *file, const char *table,
                               struct symbol_listing *listing) MUST_CHECK;

// These two are members of struct image_format.
struct error *elf_find_function(struct module *module, uint64_t address,
                                struct function_extent *extent) MUST_CHECK;
struct error *elf_find_pointer(struct module *module, uint64_t *place, uint64_t *value) MUST_CHECK;
