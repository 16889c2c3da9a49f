// The stack that an exception recorded, as named frames.
#pragma once

#include "core/stack/frames.h"

// Visits the innermost first.
struct error *exception_each_frame(struct program *program, const struct fatal_error *exception,
                                   frame_visitor *visit, void *context) MUST_CHECK;
