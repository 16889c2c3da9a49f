// This file measures how much of what an object retains would stay alive without it, if every root
// on the stacks, possible ones included, is a real one. Retained sizes leave those roots out, so
// this is by how much they may be too high.
#pragma once

#include "core/base/cell.h"
#include "core/heap/graph/retention.h"

// A zeroed search is ready. It serves the retention of one heap.
struct stack_search {
    VECTOR(uint64_t) entries; // Stacks lead to these positions, which are in order.
    uint8_t *marks;           // Each position has a mark.
    uint32_t *pending;
    uint64_t steps;
};

void stack_search_deinit(struct stack_search *search);

// The size is unknown once the searches together have taken several times as long as one of the
// whole heap, as they would for each link of a long list.
struct error *stack_search_measure(struct stack_search *search, const struct retention *retention,
                                   uint32_t position, struct cell *size) MUST_CHECK;
