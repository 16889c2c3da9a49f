// A fiber is a function on a stack of its own, which takes turns with its caller on one thread. It
// turns code that pushes results into code that is pulled. Threads would not do: only the thread
// that seized a process may control it.
#pragma once

#include "core/base/error.h"

struct fiber;

// The fiber does not run until it is resumed.
struct error *fiber_create(void (*function)(void *context), void *context, struct fiber **result)
    MUST_CHECK;

// The fiber's function must have returned, or not have begun.
void fiber_destroy(struct fiber *fiber);

// This runs the fiber until it yields or returns.
void fiber_resume(struct fiber *fiber);

// Only the fiber's own function may call this.
void fiber_yield(struct fiber *fiber);
