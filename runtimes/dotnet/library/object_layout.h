// This file says where the parts of an object lie, which is the same in every .NET runtime. Offsets
// count from the pointer to its type.
#pragma once

#include "core/plugin.h"

enum {
    DOTNET_FIRST_FIELD = 8,
    DOTNET_ARRAY_CONTENTS = 16, // A vector's elements start here, as do any other array's bounds.
    DOTNET_SMALLEST_BASE_SIZE = 22, // This is a string's, and rounds up to the smallest object.
};

// This returns the rank of an array that is not a vector, or 0 if the size leaves no room for
// bounds.
unsigned dotnet_array_rank(uint32_t base_size);

// The element is NULL if its type is unknown; one without references is then shown as its bytes.
struct error *dotnet_shape_array(struct arena *arena, const struct heap_type *type, unsigned rank,
                                 const struct type *element, struct object_shape *shape) MUST_CHECK;

// The object must be a string.
struct error *dotnet_read_string(struct target *target, const struct heap_object *object,
                                 struct string_contents *contents) MUST_CHECK;

// This reads one element of an array of references. The element is 0 for a null array, or an index
// beyond it.
struct error *dotnet_read_element(struct target *target, uint64_t array, uint64_t index,
                                  uint64_t *element) MUST_CHECK;

// From .NET 11 on, a suspended async method may have its variables in an object whose type has no
// metadata. This gives such a type the name that CoreCLR does.
void dotnet_append_continuation_name(const struct heap_type *type, struct text *name);
