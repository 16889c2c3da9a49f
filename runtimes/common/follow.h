// These functions step from a static or a field of the runtime's own library to the object that it
// refers to.
#pragma once

#include "core/plugin.h"

// The object is zeroed if there is no such static, or if it is null.
struct error *follow_static(struct heap *heap, const char *owner, const char *name,
                            struct heap_object *object) MUST_CHECK;

// The array is empty if the field is null. This fails with ERROR_NOT_FOUND if there is no such
// field.
struct error *follow_to_array(struct heap *heap, const struct heap_object *owner, const char *field,
                              struct array_contents *array) MUST_CHECK;
