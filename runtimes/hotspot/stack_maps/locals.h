// This file reads the arguments and locals of an interpreted frame.
#pragma once

#include "runtimes/hotspot/vm/instance.h"

// This is the `frame_locals` hook of struct code_facet. A class that has no LocalVariableTable has
// its variables named by their slots.
struct error *java_frame_locals(void *instance, const struct physical_frame *physical,
                                size_t inlined, local_visitor *visit, void *context) MUST_CHECK;
