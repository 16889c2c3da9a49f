// These functions find the references in an object from its type's flat description. They are
// inlined into their callers, so that a slot costs no call.
#pragma once

#include "core/api/heap.h"
#include "core/heap/walk/walk.h"

static inline bool type_has_references(const struct heap_type *type)
{
    return type->fields.count > 0 || type->elements.count > 0 || type->owner;
}

// This gives all of an object's bytes: in place if `nearby` has them, else by way of `spare`.
static inline struct error *object_bytes(struct heap *heap, const struct heap_object *object,
                                         const struct window *nearby, struct window *spare,
                                         const uint8_t **bytes)
{
    *bytes = window_at(nearby, object->address, object->size);
    if (LIKELY(*bytes))
        return NULL;
    TRY(target_span(heap->program->target, object->address, object->size, spare));
    *bytes = spare->bytes.data;
    return NULL;
}

__attribute__((always_inline)) static inline struct error *
visit_reference_runs(struct reference_encoding encoding, const struct reference_runs *runs,
                     const uint8_t *bytes, uint64_t base, reference_visitor *visit, void *context)
{
    for (const struct reference_run *run = runs->items; run < runs->items + runs->count; run++) {
        uint64_t offset = base + run->offset;
        for (uint32_t left = run->count; left > 0; left--, offset += encoding.size) {
            uint64_t stored = encoding.size == sizeof(uint64_t) ? load_u64(bytes + offset)
                                                                : load_u32(bytes + offset);
            if (!stored)
                continue;
            uint64_t target = reference_decode(encoding, stored);
            if (LIKELY(!encoding.resolver || target))
                TRY(visit(context, (struct reference){offset, target, run->kind}));
        }
    }
    return NULL;
}

// This visits the slots that are not null.
__attribute__((always_inline)) static inline struct error *
object_each_reference(const struct heap *heap, const struct heap_object *object,
                      const uint8_t *bytes, reference_visitor *visit, void *context)
{
    const struct heap_type *type = object->type;
    struct reference_encoding encoding = heap->map.references;
    if (UNLIKELY(type->owner))
        TRY(visit(context, (struct reference){OWNER_OFFSET, type->owner, EDGE_OWNER}));
    if (type->fields.count > 0)
        TRY(visit_reference_runs(encoding, &type->fields, bytes, 0, visit, context));
    if (type->elements.count == 0)
        return NULL;
    uint64_t length = min_u64(load_u32(bytes + type->length_offset),
                              (object->size - type->base_size) / type->element_size);
    for (uint64_t i = 0; i < length; i++) {
        uint64_t element = type->first_element + i * type->element_size;
        TRY(visit_reference_runs(encoding, &type->elements, bytes, element, visit, context));
    }
    return NULL;
}
