// This file finds the references in a thread's frames: by GC info in managed ones, and in the
// runtime's own by the records that it keeps of them.
#pragma once

#include "core/plugin.h"

// This is the `stack_roots` of struct code_facet.
struct error *clr_stack_roots(void *instance, const struct thread *thread,
                              struct mapped_frame *frames, size_t count, frame_root_visitor *visit,
                              void *context) MUST_CHECK;
