// Slices are equal parts of an excerpt's time, among which amounts are shared out.
#pragma once

#include "core/events/excerpt.h"

struct slices {
    uint64_t start_ns;
    uint64_t end_ns; // The last slice may be shorter than the others.
    uint64_t width_ns;
    size_t count;
};

// There is always at least one slice.
struct slices slices_of_width(const struct excerpt *excerpt, uint64_t width_ns);
struct slices slices_at_most(const struct excerpt *excerpt, size_t count);

static inline uint64_t slice_start(struct slices slices, size_t index)
{
    return index < slices.count ? slices.start_ns + index * slices.width_ns : slices.end_ns;
}

// A time outside the excerpt belongs to the nearest slice.
static inline size_t slice_at(struct slices slices, uint64_t time_ns)
{
    return min_u64((time_ns - min_u64(time_ns, slices.start_ns)) / slices.width_ns,
                   slices.count - 1);
}

// This gives how much of the span is in that slice.
uint64_t slice_overlap(struct slices slices, size_t index, uint64_t from_ns, uint64_t to_ns);
