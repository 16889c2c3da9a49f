// The index of an HPROF file says where each object is, and how large. It is kept only in memory.
#pragma once

#include "runtimes/hotspot/hprof/file/stretches.h"

// No object is at or above this address.
#define HPROF_HEAP_END (UINT64_C(1) << 63)

// A zeroed index is empty.
struct hprof_index {
    struct hprof_records records;
    struct hprof_classes classes;
    struct hprof_layout layout;
    struct hprof_stretches stretches; // They are in address order, and do not overlap.
    struct reference_encoding references;

    // If the ids are no addresses, the objects get addresses in the order of their ids, and this
    // has each stretch's id. Otherwise it is NULL.
    uint64_t *ids;

    struct partial omission;
};

struct error *hprof_index_init(struct hprof_index *index, struct program *program) MUST_CHECK;
void hprof_index_deinit(struct hprof_index *index);

uint64_t hprof_look_up_id(const struct hprof_index *index, uint64_t id);

// An id that is no object's gives an address at which there is none.
static inline uint64_t hprof_address(const struct hprof_index *index, uint64_t id)
{
    return UNLIKELY(index->ids) && id ? hprof_look_up_id(index, id) : id;
}

// The length is as `last_length` in struct stretch.
static inline uint64_t hprof_object_size(const struct hprof_index *index,
                                         const struct hprof_class *class, uint64_t length)
{
    unsigned unit = class->element ? hprof_value_size(class->element, index->references.size) : 1;
    return align_up(class->size + length * unit, index->layout.alignment);
}

static inline uint64_t stretch_end(const struct hprof_index *index, const struct stretch *stretch)
{
    return stretch->address + stretch->span +
           hprof_object_size(index, index->classes.all.items[stretch->last_class],
                             stretch->last_length);
}
