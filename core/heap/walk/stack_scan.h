// This file finds the addresses in the heap that managed threads' stacks and registers hold. The
// runtime's own maps give them exactly where they can. Other frames are searched word by word.
#pragma once

#include "core/api/code.h"
#include "core/heap/walk/heap.h"

// A candidate's `object` is in a region, but need not be the address of an object.
struct stack_candidate {
    struct stack_reference reference;
    bool may_be_inside;
};

typedef VECTOR(struct stack_candidate) stack_candidates;

// The candidates come innermost first, and last only for the visit.
typedef struct error *candidates_visitor(void *context, const struct thread *thread,
                                         const stack_candidates *candidates);

struct error *thread_visit_candidates(struct heap *heap, const struct thread *thread,
                                      candidates_visitor *visit, void *context,
                                      struct partial *partial) MUST_CHECK;

// This visits those of each managed thread.
struct error *stacks_each_candidates(struct heap *heap, candidates_visitor *visit, void *context,
                                     struct partial *partial) MUST_CHECK;
