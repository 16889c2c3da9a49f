// This file finds the records of symbols, in the PDB's hash tables and in its units, and takes them
// apart.
#pragma once

#include "core/formats/pdb/file.h"

// This has what the records of functions, variables, constants and typedefs have in common.
struct pdb_symbol {
    uint16_t kind;
    const char *name;
    uint32_t type;
    uint64_t address; // It is 0 if the symbol has none.
    uint64_t number;  // This is a function's size, or a constant's value.
};

// The result is false if the record is of another kind. The units must have been listed.
bool pdb_read_symbol(const struct pdb_file *file, struct codeview_record record,
                     struct pdb_symbol *symbol);

typedef struct error *pdb_symbol_visitor(void *context, const struct pdb_symbol *symbol);

// These visit the globals, or the public symbols, of one name, or all if the name is NULL.
// Functions are among the globals only if a name is given.
struct error *pdb_each_global(struct pdb_file *file, const char *name, pdb_symbol_visitor *visit,
                              void *context) MUST_CHECK;
struct error *pdb_each_public(struct pdb_file *file, const char *name, pdb_symbol_visitor *visit,
                              void *context) MUST_CHECK;

// A unit's first symbol follows a signature.
enum {
    FIRST_UNIT_SYMBOL = 4
};

// This fills in the unit's `symbols` and `code`.
struct error *pdb_read_unit(struct pdb_file *file, struct pdb_unit *unit) MUST_CHECK;

static inline bool pdb_is_function(uint16_t kind)
{
    return kind == S_GPROC32 || kind == S_LPROC32;
}

static inline bool pdb_is_inline_site(uint16_t kind)
{
    return kind == S_INLINESITE || kind == S_INLINESITE2;
}

static inline bool pdb_is_data(uint16_t kind)
{
    return kind == S_GDATA32 || kind == S_LDATA32;
}

static inline bool pdb_is_thread_data(uint16_t kind)
{
    return kind == S_GTHREAD32 || kind == S_LTHREAD32;
}

// A function, a block and an inline site are scopes: the records that follow one are within it, up
// to the record that closes it. This gives that record's offset, or for any other record the next
// one's, and so always moves forward.
uint64_t pdb_scope_end(struct codeview_record record);

#define pdb_each_child(child, symbols, scope)                                                      \
    for (struct codeview_record child = codeview_record_at(symbols, (scope).next);                 \
         child.kind && child.offset < pdb_scope_end(scope);                                        \
         child = codeview_record_at(symbols, pdb_scope_end(child)))
