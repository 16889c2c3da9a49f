// This file finds the roots on a thread's stack, as the collector would find them. Whatever the
// collector could not rely on at this moment is left uncovered, for core to search word by word.
#pragma once

#include "runtimes/hotspot/vm/instance.h"

// This is the `stack_roots` hook of struct code_facet.
struct error *java_stack_roots(void *instance, const struct thread *thread,
                               struct mapped_frame *frames, size_t count, frame_root_visitor *visit,
                               void *context) MUST_CHECK;
