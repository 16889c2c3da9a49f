#include "core/events/slices.h"

struct slices slices_of_width(const struct excerpt *excerpt, uint64_t width_ns)
{
    uint64_t length = max_u64(excerpt_length(excerpt), 1);
    width_ns = max_u64(width_ns, 1);
    return (struct slices){excerpt_start(excerpt), excerpt_end(excerpt), width_ns,
                           (length - 1) / width_ns + 1};
}

struct slices slices_at_most(const struct excerpt *excerpt, size_t count)
{
    return slices_of_width(excerpt, excerpt_length(excerpt) / count + 1);
}

uint64_t slice_overlap(struct slices slices, size_t index, uint64_t from_ns, uint64_t to_ns)
{
    uint64_t start = max_u64(from_ns, slice_start(slices, index));
    uint64_t end = min_u64(to_ns, slice_start(slices, index + 1));
    return end > start ? end - start : 0;
}
