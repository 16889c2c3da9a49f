// This file opens the loaded assemblies, each of which is one of the runtime's Modules, and their
// metadata.
#pragma once

#include "runtimes/dotnet/coreclr/vm/image.h"
#include "runtimes/dotnet/coreclr/vm/loaded.h"
#include "runtimes/dotnet/metadata/ecma.h"

struct assembly {
    uint64_t address; // This is the address of its Module.
    const char *name;
    const char *path; // The path is NULL if the assembly has no file.
    uint64_t base;    // The base is 0 if the assembly was made at run time.
    struct image image;
    // This handle holds what keeps a collectible assembly loaded, and is 0 for any other.
    uint64_t allocator_handle;
    struct ecma metadata; // The metadata is empty if there is a problem.
    struct error *problem;
    bool is_unproven; // The metadata is from a file that may be of another build.
    struct window bytes;
    struct found_pdb *pdb; // The PDB is NULL until source/pdb_search.c has looked for it.
};

// The assembly lives as long as the instance. Metadata that cannot be read is no failure, and sets
// the assembly's `problem`.
struct error *assembly_open(struct coreclr *clr, uint64_t module, struct assembly **result)
    MUST_CHECK;
void assemblies_close(struct coreclr *clr);

// This fails if this address of the image must be read from a file whose MVID is not the dump's.
struct error *assembly_check_file(struct coreclr *clr, const struct assembly *assembly,
                                  uint64_t address) MUST_CHECK;

// This is the `modules` of struct code_facet.
struct error *assemblies_list(void *instance, managed_module_visitor *visit, void *context)
    MUST_CHECK;
