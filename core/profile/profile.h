// Weighted call stacks, merged into a tree. A zeroed profile is empty.
#pragma once

#include "core/base/map.h"
#include "core/base/text.h"
#include "core/base/vector.h"

enum frame_kind {
    FRAME_NATIVE,
    FRAME_MANAGED,
    FRAME_LIBRARY, // managed code that comes with the runtime
    FRAME_KERNEL,
    FRAME_TYPE,  // not code: what was allocated, or is retained
    FRAME_OTHER, // a root, or a note such as "[broken stack]"
};

struct profile_frame {
    const char *name;
    enum frame_kind kind;
    uint32_t index;
};

// A parent comes before its children.
struct profile_node {
    uint32_t parent; // PROFILE_TOP for an outermost frame
    uint32_t frame;
    uint64_t self;
};

#define PROFILE_TOP UINT32_MAX

struct profile {
    bool counts_bytes;  // and else samples
    uint64_t period_ns; // of a sample; 0 if unknown
    VECTOR(struct profile_frame *) frames;
    VECTOR(struct profile_node) nodes;
    struct map frames_by_name;
    struct map children; // by parent and frame: the child's index, plus one
    struct arena arena;
};

void profile_deinit(struct profile *profile);

#define AUTO_PROFILE CLEANUP(profile_deinit)

// These find it, or make it.
struct error *profile_frame(struct profile *profile, const char *name, enum frame_kind kind,
                            uint32_t *frame) MUST_CHECK;
struct error *profile_child(struct profile *profile, uint32_t parent, uint32_t frame,
                            uint32_t *child) MUST_CHECK;

// Moves `node` to its child of that name.
struct error *profile_descend(struct profile *profile, const char *name, enum frame_kind kind,
                              uint32_t *node) MUST_CHECK;

// Adds the other's stacks with their weights times the factor.
struct error *profile_merge(struct profile *profile, const struct profile *other, double factor)
    MUST_CHECK;

uint64_t profile_total(const struct profile *profile);

struct function_total {
    const struct profile_frame *frame;
    uint64_t self;  // a type's bytes are also those of the function that allocated it
    uint64_t total; // a stack that has the function twice counts once
};

typedef VECTOR(struct function_total) function_totals;

// In the order of the profile's frames.
struct error *profile_sum_functions(const struct profile *profile, function_totals *totals)
    MUST_CHECK;
