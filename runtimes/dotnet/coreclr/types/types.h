// This file describes types by name and structure, whether the runtime has loaded them or a
// signature only spells them. They live as long as the instance.
#pragma once

#include "runtimes/dotnet/coreclr/vm/assemblies.h"

// This type stands for every class among the arguments of an instantiation whose code is shared.
#define CANONICAL_CLASS "System.__Canon"

enum {
    MOST_ARGUMENTS = 256,
    MOST_DIMENSIONS = 32,
};

struct clr_type {
    const char *name; // The name is NULL if the type's metadata, or an argument's, cannot be read.
    const char *layout_name; // This name is the same for all types whose fields lie alike.
    // Any reference has the kind ECMA_CLASS, and an enumeration has that of its underlying type.
    enum ecma_element kind;
    uint64_t table;            // The MethodTable is 0 if the type comes from a signature.
    struct assembly *assembly; // This assembly defines the type, and is NULL if unknown.
    uint32_t row;
    struct clr_type **arguments;
    size_t argument_count;
    bool is_open;    // The type has a variable, or CANONICAL_CLASS, among its arguments.
    bool is_passing; // The type may be unloaded.

    // These members are kept by fields.c and shapes.c.
    struct clr_field *fields;
    size_t field_count;
    bool has_fields;
    const struct type *stored;
    const struct type *record;
};

// A handle is a MethodTable, or the tagged description of a pointer or a variable.
struct error *clr_type_of_handle(struct coreclr *clr, uint64_t handle, struct clr_type **result)
    MUST_CHECK;

// This finds a loaded type whose fields lie as this one's do, or gives NULL if there is none.
struct error *clr_type_find_loaded(struct coreclr *clr, struct clr_type *type,
                                   struct clr_type **loaded) MUST_CHECK;

// The result is NULL unless the kind is a primitive's.
const struct type *clr_primitive(enum ecma_element kind);

// These two complete a type that is being made. The first names it from metadata, and needs its
// kind and arguments to be set. The second makes it an array of the element, or a pointer to it. An
// array's rank is 0 for a vector.
struct error *clr_type_name_by_token(struct coreclr *clr, const struct ecma *metadata,
                                     struct ecma_token token, struct clr_type *type) MUST_CHECK;
struct error *clr_type_derive(struct coreclr *clr, const struct clr_type *element,
                              enum ecma_element kind, unsigned rank, struct clr_type *type)
    MUST_CHECK;
struct error *clr_type_malformed(void) MUST_CHECK __attribute__((returns_nonnull));
