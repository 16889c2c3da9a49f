// The loaded assemblies, each of which is one of the runtime's Modules, and their metadata.
#pragma once

#include "runtimes/dotnet/coreclr/vm/image.h"
#include "runtimes/dotnet/coreclr/vm/loaded.h"
#include "runtimes/dotnet/metadata/ecma.h"

struct assembly {
    uint64_t address; // of its Module
    const char *name;
    const char *path; // NULL if it has no file
    uint64_t base;    // 0 if it was made at run time
    struct image image;
    uint64_t allocator_handle; // holds what keeps it loaded; 0 unless it is collectible
    struct ecma metadata;      // empty if there is a problem
    struct error *problem;
    bool is_unproven; // the metadata is from a file that may be of another build
    struct window bytes;
    struct found_pdb *pdb; // It is NULL until source/pdb_search.c has looked for it.
};

// It lives as long as the instance. Metadata that cannot be read is no failure, but its problem.
struct error *assembly_open(struct coreclr *clr, uint64_t module, struct assembly **result)
    MUST_CHECK;
void assemblies_close(struct coreclr *clr);

// Fails if this address of the image must be read from a file whose MVID is not the dump's.
struct error *assembly_check_file(struct coreclr *clr, const struct assembly *assembly,
                                  uint64_t address) MUST_CHECK;

// The `modules` of struct runtime.
struct error *assemblies_list(void *instance, managed_module_visitor *visit, void *context)
    MUST_CHECK;
