// This file finds an assembly's portable PDB: inside it, beside it, or where the user said. Only
// one with the id that the assembly names is used.
#pragma once

#include "runtimes/dotnet/coreclr/vm/assemblies.h"

// The result is NULL if there is none to use, and else lives as long as the instance.
struct error *assembly_find_pdb(struct coreclr *clr, struct assembly *assembly,
                                const struct ecma **result) MUST_CHECK;
void pdbs_close(struct coreclr *clr);

// This is the `module_debug_file` of struct code_facet.
struct error *clr_module_debug_file(void *instance, const struct managed_module *module,
                                    struct managed_debug_file *file) MUST_CHECK;
