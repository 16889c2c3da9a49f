// What a reference is called in the object that has it: "Customer", "[7]", "[7].value".
#pragma once

#include "core/heap/walk/heap.h"

// The offset of a link that is in no slot: the object is the key of a dependent root.
#define DEPENDENT_LINK UINT64_MAX

typedef struct error *link_visitor(void *context, uint64_t offset);

// Visits each slot that keeps the target alive.
struct error *object_each_link(struct heap *heap, const struct heap_object *object, uint64_t target,
                               link_visitor *visit, void *context) MUST_CHECK;

// The first of them, or DEPENDENT_LINK.
struct error *object_find_link(struct heap *heap, const struct heap_object *object, uint64_t target,
                               uint64_t *offset) MUST_CHECK;

struct error *object_append_link(struct heap *heap, const struct heap_object *object,
                                 uint64_t offset, struct text *text) MUST_CHECK;

// Appends ".member" for each structure down to the reference at the offset. `found` is false, and
// nothing is appended, if the type has no reference there.
struct error *type_append_reference_path(const struct type *type, uint64_t offset,
                                         struct text *text, bool *found) MUST_CHECK;

// The record's own member, or its base, that covers the offset; NULL if none does.
struct error *type_member_at(const struct type *type, uint64_t offset, const struct member **result)
    MUST_CHECK;
