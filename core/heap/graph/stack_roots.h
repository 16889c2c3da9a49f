// The objects that managed threads' stacks and registers point at or into. The runtime's own maps
// give them exactly where they can. Other frames are searched word by word, which misses none, but
// such a word may be stale, or only look like an address: it is a possible root.
#pragma once

#include "core/heap/walk/heap.h"

// Visits an object once for each thread, named after the outermost frame that has it.
struct error *stack_each_root(struct heap *heap, root_visitor *visit, void *context,
                              struct partial *partial) MUST_CHECK;

struct stack_reference {
    uint64_t object;
    size_t frame;   // Its index, from the innermost on.
    uint64_t order; // among the thread's, from its innermost frame on
    uint64_t slot;  // 0 in a register
    uint64_t code;  // an address in the frame's function; 0 beyond the frames that can be followed
    const char *method; // It is NULL unless the address does not say which method the frame runs.
    bool is_possible;
    bool is_pinning;
};

typedef struct error *stack_reference_visitor(void *context,
                                              const struct stack_reference *reference);

// Visits each object once, at its innermost exact place or else its innermost one, in that order.
struct error *thread_each_reference(struct heap *heap, const struct thread *thread,
                                    stack_reference_visitor *visit, void *context,
                                    struct partial *partial) MUST_CHECK;
