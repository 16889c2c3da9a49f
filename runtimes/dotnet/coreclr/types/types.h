// Types by name and structure, whether the runtime has loaded them or a signature only spells them.
// They live as long as the instance.
#pragma once

#include "runtimes/dotnet/coreclr/vm/assemblies.h"

// Stands for every class among the arguments of an instantiation whose code is shared.
#define CANONICAL_CLASS "System.__Canon"

enum {
    MOST_ARGUMENTS = 256,
    MOST_DIMENSIONS = 32,
};

struct clr_type {
    const char *name;          // NULL if its metadata, or an argument's, cannot be read
    const char *layout_name;   // the same for all types whose fields lie alike
    enum ecma_element kind;    // ECMA_CLASS for any reference, and an enumeration's underlying one
    uint64_t table;            // its MethodTable; 0 if it comes from a signature
    struct assembly *assembly; // that defines it; NULL if unknown
    uint32_t row;
    struct clr_type **arguments;
    size_t argument_count;
    bool is_open;    // it has a variable, or the stand-in for classes, among its arguments
    bool is_passing; // it may be unloaded

    // Kept by fields.c and shapes.c.
    struct clr_field *fields;
    size_t field_count;
    bool has_fields;
    const struct type *stored;
    const struct type *record;
};

// A handle is a MethodTable, or the tagged description of a pointer or a variable.
struct error *clr_type_of_handle(struct coreclr *clr, uint64_t handle, struct clr_type **result)
    MUST_CHECK;

// A loaded type whose fields lie as this one's do; NULL if there is none.
struct error *clr_type_find_loaded(struct coreclr *clr, struct clr_type *type,
                                   struct clr_type **loaded) MUST_CHECK;

// NULL unless the kind is a primitive's.
const struct type *clr_primitive(enum ecma_element kind);

// For making a type: one that metadata names, whose kind and arguments must be set; or an array of
// the element, or a pointer to it. An array's rank is 0 for a vector.
struct error *clr_type_name_by_token(struct coreclr *clr, const struct ecma *metadata,
                                     struct ecma_token token, struct clr_type *type) MUST_CHECK;
struct error *clr_type_derive(struct coreclr *clr, const struct clr_type *element,
                              enum ecma_element kind, unsigned rank, struct clr_type *type)
    MUST_CHECK;
struct error *clr_type_malformed(void) MUST_CHECK __attribute__((returns_nonnull));
