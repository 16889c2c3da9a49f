// This file checks whether a target has all the threads that its runtime knows. What is read from
// stacks, such as roots and the waiters of locks, is whole only if it does.
#pragma once

#include "core/program/program.h"

// This adds to `partial` each of the runtime's threads that is none of the target's, or whose stack
// the dumper filled with zeros. `are_matched` says that each was found, whatever became of its
// stack.
struct error *runtime_threads_check(struct program *program, struct partial *partial,
                                    bool *are_matched) MUST_CHECK;
