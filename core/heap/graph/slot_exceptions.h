// A few objects have other edges than their references, as graph.h describes: the key of a
// dependent root has one more, and an object with a slot that is a root has one fewer. This tells
// those edges where there is no graph.
#pragma once

#include "core/api/code.h"
#include "core/heap/graph/roots.h"

enum {
    EXCEPTION_FILTER_BITS = 18
};

struct slot_exception {
    uint64_t object;
    uint64_t target;
    bool is_added;
};

struct slot_exceptions {
    struct heap *heap;
    VECTOR(struct slot_exception) all; // They are in the order of their objects, and then targets.
    uint64_t *filter;                  // This has a bit for the hash of each of those objects.
};

// Deinit them even after a failure.
struct error *slot_exceptions_init(struct slot_exceptions *exceptions, struct heap *heap,
                                   const struct roots *roots) MUST_CHECK;
void slot_exceptions_deinit(struct slot_exceptions *exceptions);

static inline uint64_t slot_exceptions_hash(uint64_t object)
{
    return hash_number(object) >> (64 - EXCEPTION_FILTER_BITS);
}

static inline bool slot_exceptions_may_have(const struct slot_exceptions *exceptions,
                                            uint64_t object)
{
    uint64_t bit = slot_exceptions_hash(object);
    return exceptions->filter[bit / 64] >> (bit % 64) & 1;
}

// This visits the targets of any object's edges, in the order that the graph has them in.
struct error *slot_exceptions_each_target(const struct slot_exceptions *exceptions,
                                          const struct heap_object *object, const uint8_t *bytes,
                                          address_visitor *visit, void *context) MUST_CHECK;
