// This file checks that every run parses to its end and that every reference lands on an object.
#pragma once

#include "core/heap/walk/heap.h"

struct heap_problem {
    uint64_t address; // This is the address of the object at fault.
    const char *problem;

    // If the object cannot be parsed, this is the last good one before it; otherwise it is 0.
    uint64_t previous;

    uint64_t bytes_skipped;
};

struct verify_totals {
    uint64_t objects;
    uint64_t references;
    uint64_t omitted; // So many of those lead to objects that a dumper has left out.
};

typedef struct error *problem_visitor(void *context, const struct heap_problem *problem);

// This visits the problems in address order.
struct error *heap_verify(struct heap *heap, problem_visitor *visit, void *context,
                          struct verify_totals *totals, struct partial *partial) MUST_CHECK;
