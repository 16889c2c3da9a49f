// This file names what holds an object, as a programmer would look it up.
#pragma once

#include "core/heap/suspects/suspects.h"

enum field_origin {
    FIELD_OWN,
    FIELD_LIBRARY, // A library declares the field, perhaps in a base class of the program's own.
    FIELD_NONE,    // The reference is an element, or is in no slot.
};

// This appends "Type.Field" for the reference at the offset, unless it is in no field.
struct error *suspects_append_field_name(const struct suspects *suspects,
                                         const struct heap_object *object, uint64_t offset,
                                         struct text *name, enum field_origin *origin) MUST_CHECK;

// This gives the name of a holder's root that refers to this object.
struct holder_name holder_name_of_root(const struct holder *holder, uint64_t object);

// The object's rule must have `name_fields`. The name's text stays NULL if they cannot be read.
struct error *holder_name_of_variable(struct suspects *suspects, uint32_t position,
                                      struct holder_name *name) MUST_CHECK;

struct holder_name holder_name_of_library(const struct suspects *suspects, uint32_t position);

// This follows the node's path up through collections. It gives the static or the field of the
// program's own that it then comes to, or else the library's object. With `takes_any_field` it
// gives that object's field instead.
struct error *holder_name_by_path(struct suspects *suspects, uint32_t node, bool takes_any_field,
                                  struct holder_name *name) MUST_CHECK;

// A climber finds where runs of nodes begin on paths, and remembers that. A zeroed climber is
// ready.
struct climber {
    uint32_t *tops; // This has each node's top plus one, so that 0 means unknown.
};

void climber_deinit(struct climber *climber);

typedef bool climb_test(const struct suspects *suspects, uint32_t position, const void *context);

// This gives the highest node on the node's path that it reaches through objects which pass the
// test. That is the node itself if the one above fails. One climber serves one test.
struct error *climber_climb(struct climber *climber, struct suspects *suspects, uint32_t node,
                            climb_test *passes, const void *context, uint32_t *top) MUST_CHECK;
