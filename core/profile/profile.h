// A profile is a set of weighted call stacks, merged into a tree. A zeroed profile is empty.
#pragma once

#include "core/base/map.h"
#include "core/base/text.h"
#include "core/base/vector.h"

enum frame_kind {
    FRAME_NATIVE,
    FRAME_MANAGED,
    FRAME_LIBRARY, // The frame is managed code that comes with the runtime.
    FRAME_KERNEL,
    FRAME_TYPE,  // The frame is not code, but the type that was allocated or is retained.
    FRAME_OTHER, // The frame is a root, or a note such as "[broken stack]".
    FRAME_THREAD,
    FRAME_WAIT, // The frame is not code, but what its parent waited for.
};

static inline bool frame_kind_is_managed(enum frame_kind kind)
{
    return kind == FRAME_MANAGED || kind == FRAME_LIBRARY;
}

// All time in the kernel is under this frame.
#define KERNEL_FRAME "[kernel]"

enum weight_unit {
    WEIGHT_SAMPLES,
    WEIGHT_BYTES,
    WEIGHT_MICROSECONDS,
    WEIGHT_EVENTS,
};

struct profile_frame {
    const char *name;
    enum frame_kind kind;
    uint32_t index;
};

// A parent comes before its children.
struct profile_node {
    uint32_t parent; // The parent of an outermost frame is PROFILE_TOP.
    uint32_t frame;
    uint64_t self;
};

#define PROFILE_TOP UINT32_MAX

struct profile {
    enum weight_unit unit;
    uint64_t period_ns; // One sample stands for this long; the period is 0 if unknown.
    VECTOR(struct profile_frame *) frames;
    VECTOR(struct profile_node) nodes;
    struct map frames_by_name;
    struct map children; // This maps a parent and a frame to the child's index, plus one.
    struct arena arena;
};

void profile_deinit(struct profile *profile);

#define AUTO_PROFILE CLEANUP(profile_deinit)

// These find the frame or the child, and make it if there is none.
struct error *profile_frame(struct profile *profile, const char *name, enum frame_kind kind,
                            uint32_t *frame) MUST_CHECK;
struct error *profile_child(struct profile *profile, uint32_t parent, uint32_t frame,
                            uint32_t *child) MUST_CHECK;

bool profile_has_child(const struct profile *profile, uint32_t parent, uint32_t frame);

// This moves `node` to its child of that name.
struct error *profile_descend(struct profile *profile, const char *name, enum frame_kind kind,
                              uint32_t *node) MUST_CHECK;

// This adds the other profile's stacks, with their weights times the factor.
struct error *profile_merge(struct profile *profile, const struct profile *other, double factor)
    MUST_CHECK;

void profile_scale(struct profile *profile, double factor);
uint64_t profile_total(const struct profile *profile);

struct function_total {
    const struct profile_frame *frame;
    uint64_t self;  // A type's or a wait's is also that of the function above it.
    uint64_t total; // A stack that has the function twice counts once.
};

typedef VECTOR(struct function_total) function_totals;

// The totals are in the order of the profile's frames.
struct error *profile_sum_functions(const struct profile *profile, function_totals *totals)
    MUST_CHECK;
