// This file turns the stack that an exception recorded into named frames.
#pragma once

#include "core/stack/frames.h"

// This visits the innermost frame first.
struct error *exception_each_frame(struct program *program, const struct fatal_error *exception,
                                   frame_visitor *visit, void *context) MUST_CHECK;
