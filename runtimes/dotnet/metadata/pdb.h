// This file reads a portable PDB, which has the source lines and the variables' names of an
// assembly's methods. A method goes by its row in the assembly, and a place in it by its offset in
// the IL.
#pragma once

#include "runtimes/dotnet/metadata/ecma.h"

struct pdb_line {
    uint32_t document;
    uint32_t line; // The line is 0 if the place has none.
};

// This finds the statement that the offset is in. Code that the compiler added goes with the
// statement before it, or else with the first.
struct pdb_line pdb_find_line(const struct ecma *pdb, uint32_t method, uint32_t offset);

void pdb_append_document(const struct ecma *pdb, uint32_t document, struct text *path);

// This visits the variables that are in scope at the offset, the innermost first.
typedef struct error *pdb_variable_visitor(void *context, const char *name, uint32_t slot);
struct error *portable_pdb_each_variable(const struct ecma *pdb, uint32_t method, uint32_t offset,
                                         pdb_variable_visitor *visit, void *context) MUST_CHECK;
