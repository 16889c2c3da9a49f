// This function steps out of a frame that has no call-frame rules, as musl's have none, by
// following its code to a return and doing what that does to the stack.
#pragma once

#include "core/api/code.h"

// The result is false if no way to a return is found, as in a function that has none, or if what
// would be returned to does not follow a call.
bool epilogue_find_caller(struct target *target, const struct registers *registers,
                          struct caller *caller);
