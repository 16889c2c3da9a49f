// A cache file lists the heap's types, since its arrays go by their indices and depend on what the
// plugin said of them.
#pragma once

#include "core/heap/cache/cache_file.h"
#include "core/heap/walk/heap.h"

struct cached_type {
    uint64_t id;
    uint64_t description; // This is a hash of its name, its sizes and its references.
};

typedef VECTOR(struct cached_type) cached_types;
typedef VECTOR(uint32_t) type_indices;

// The key stands for the whole list.
struct error *cached_types_list(struct heap *heap, cached_types *types, uint64_t *key) MUST_CHECK;

// This has the heap learn the listed types, and fails if one is no longer as it was. It gives the
// index that each has now, or none at all if they are the same as then.
struct error *cached_types_learn(struct heap *heap, struct cached_array listed,
                                 type_indices *indices, uint64_t *key) MUST_CHECK;
