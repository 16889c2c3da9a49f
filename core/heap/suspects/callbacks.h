// This file names the methods that delegates and lambdas call.
#pragma once

#include "core/heap/suspects/suspects.h"

// This appends nothing unless the node is a delegate or a lambda.
struct error *suspects_append_callback(const struct suspects *suspects, uint32_t node,
                                       struct text *method) MUST_CHECK;

// This does the same for the delegates and lambdas that the node refers to. A library may call the
// program's method through one of its own, so the program's comes first.
struct error *suspects_append_callback_of(const struct suspects *suspects, uint32_t node,
                                          struct text *method) MUST_CHECK;
