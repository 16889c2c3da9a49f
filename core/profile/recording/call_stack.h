// A call stack is one sampled stack, as the indices of its frames in a recorder's table of names.
// It stays valid as long as that recorder. A zeroed call stack is empty.
#pragma once

#include "core/base/vector.h"

struct call_stack {
    VECTOR(uint32_t) frames; // The outermost frame is first.
    bool is_broken;
};

static inline void call_stack_deinit(struct call_stack *stack)
{
    vector_deinit(&stack->frames);
}

#define AUTO_CALL_STACK CLEANUP(call_stack_deinit)

static inline struct error *call_stack_copy(struct call_stack *copy, const struct call_stack *stack)
{
    copy->frames.count = 0;
    copy->is_broken = stack->is_broken;
    vector_each (frame, &stack->frames)
        TRY(vector_push(&copy->frames, *frame));
    return NULL;
}
