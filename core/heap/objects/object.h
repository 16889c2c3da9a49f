// The contents of one object, as typed values: fields, elements, text and entries.
#pragma once

#include "core/heap/walk/walk.h"

// Where the runtime has no names, the shape's fields are its references, named by their offsets.
struct error *object_shape(struct heap *heap, const struct heap_object *object,
                           const struct object_shape **shape) MUST_CHECK;

// The object's fields, as a record in memory.
struct error *object_fields(struct heap *heap, const struct heap_object *object,
                            struct value *record) MUST_CHECK;

// Whether the object's class has this name, or inherits from one that has. That is unknown, and so
// false, where fields have no names. The object's type may be NULL.
bool object_is_a(struct heap *heap, const struct heap_object *object, const char *class);

// Reads a field that this class declares, though a subclass may hide it. It fails with
// ERROR_NOT_FOUND if the object has no such class, or the class no such field.
struct error *object_inherited_field(struct heap *heap, const struct heap_object *object,
                                     const char *class, const char *name, uint64_t *bits)
    MUST_CHECK;

// These fail with ERROR_NOT_FOUND if there is no such field. A property finds its backing field.
struct error *object_field(struct heap *heap, const struct heap_object *object, const char *name,
                           struct value *value) MUST_CHECK;
struct error *object_field_bits(struct heap *heap, const struct heap_object *object,
                                const char *name, uint64_t *bits) MUST_CHECK;

// The object that a field refers to; its type is NULL if the field is null.
struct error *object_follow(struct heap *heap, const struct heap_object *object, const char *name,
                            struct heap_object *referenced) MUST_CHECK;

struct array_contents {
    const struct type *element; // NULL if the object is not an array
    uint64_t address;
    uint64_t stride;
    uint64_t length; // over all dimensions
};

struct error *object_array(struct heap *heap, const struct heap_object *object,
                           struct array_contents *array) MUST_CHECK;

static inline struct value array_element(const struct array_contents *array, uint64_t index)
{
    return value_at(array->element, array->address + index * array->stride);
}

// contents->address is 0 if the object is not a string.
struct error *object_string(struct heap *heap, const struct heap_object *object,
                            struct string_contents *contents) MUST_CHECK;

// Appends up to `limit` units as UTF-8: escaped for `quote`, or as they are if that is 0.
struct error *string_append(struct heap *heap, const struct string_contents *contents,
                            uint64_t limit, char quote, struct text *text) MUST_CHECK;

// This does the same, without quotes, for the string at an address.
struct error *string_append_at(struct heap *heap, uint64_t address, uint64_t limit,
                               struct text *text) MUST_CHECK;

// This does the same for a text in several pieces, which have one size of unit.
struct error *string_append_pieces(struct heap *heap, const struct string_contents *pieces,
                                   size_t count, uint64_t limit, char quote, struct text *text)
    MUST_CHECK;

// The count is unknown if the object is not a collection that the runtime can show by content.
struct error *object_entries(struct heap *heap, const struct heap_object *object,
                             entry_visitor *visit, void *context, struct cell *count) MUST_CHECK;
