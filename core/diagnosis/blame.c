#include "core/diagnosis/blame.h"

size_t blame_find_asker(const struct trace *trace)
{
    size_t first_managed = trace->frames.count;
    for (size_t i = 0; i < trace->frames.count; i++) {
        const struct frame *frame = &trace->frames.items[i];
        if (frame->is_managed && !frame->is_library)
            return i;
        if (frame->is_managed)
            first_managed = min_u64(first_managed, i);
    }
    return first_managed < trace->frames.count ? first_managed : 0;
}

struct blame blame_choose(const struct trace *trace, const struct fatal_error *fatal,
                          const struct fault *fault, const struct thread *thread)
{
    if (thread && thread == fault->thread && blame_is_on_fault(fatal, fault))
        return (struct blame){fault->position, fault->position};
    // A runtime that has refused a request throws on behalf of the method that made it.
    return (struct blame){.blamed = thread || fatal->detail ? blame_find_asker(trace) : 0};
}
