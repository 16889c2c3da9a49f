// This file owns what is worked out from a program's heap. Each result is built on first use, with
// those that it depends on, and lasts until the process runs. Each call adds to `partial` all that
// its result leaves out.
#pragma once

#include "core/heap/suspects/leaks.h"

struct error *heap_roots(struct heap *heap, const struct roots **result, struct partial *partial)
    MUST_CHECK;
struct error *heap_paths(struct heap *heap, struct paths **result, struct partial *partial)
    MUST_CHECK;

// This gives an object's route if that is quicker than heap_paths(), as it is for a first question.
// Otherwise the route stays empty.
struct error *heap_first_route(struct heap *heap, uint64_t address, struct route *route,
                               struct partial *partial) MUST_CHECK;

struct error *heap_retention(struct heap *heap, const struct retention **result,
                             struct partial *partial) MUST_CHECK;

// The result lasts only until leaks are asked for with another choice.
struct error *heap_leaks(struct heap *heap, const struct code_choice *choice,
                         const struct leaks **result, struct partial *partial) MUST_CHECK;

// This destroys the program's heap, and all of these with it.
void program_drop_heap(struct program *program);
