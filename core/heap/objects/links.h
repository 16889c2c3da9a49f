// This file finds and names a reference in the object that has it: "Customer", "[7]", "[7].value".
#pragma once

#include "core/api/objects.h"
#include "core/heap/walk/heap.h"

typedef struct error *link_visitor(void *context, uint64_t offset);

// This visits each slot that keeps the target alive.
struct error *object_each_link(struct heap *heap, const struct heap_object *object, uint64_t target,
                               link_visitor *visit, void *context) MUST_CHECK;

// This gives the offset of the first such slot, or DEPENDENT_LINK if there is none.
struct error *object_find_link(struct heap *heap, const struct heap_object *object, uint64_t target,
                               uint64_t *offset) MUST_CHECK;

// This finds the record's own member, or its base, that covers the offset. The result is NULL if
// none does.
struct error *type_member_at(const struct type *type, uint64_t offset, const struct member **result)
    MUST_CHECK;
