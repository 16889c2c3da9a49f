// This file describes Java's classes as core's types: names, fields, elements and strings.
#pragma once

#include "runtimes/hotspot/vm/instance.h"

// These are the hooks `name_type` of struct runtime, and `shape_type` and `string` of struct
// objects_facet.
struct error *java_name_type(void *instance, const struct heap_type *type, const char **name)
    MUST_CHECK;
struct error *java_shape_type(void *instance, const struct heap_type *type,
                              struct object_shape *shape) MUST_CHECK;
struct error *java_string(void *instance, struct heap *heap, const struct heap_object *object,
                          struct string_contents *contents) MUST_CHECK;

// This describes all the characters in the array of a String or a builder.
struct error *java_read_characters(struct heap *heap, const struct heap_object *owner,
                                   struct string_contents *contents) MUST_CHECK;
