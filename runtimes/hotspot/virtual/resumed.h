// A virtual thread that has resumed has only its inner frames on its carrier's stack, and so in a
// sample. This file joins them to the rest, which it reads from the heap some milliseconds later.
#pragma once

#include "runtimes/hotspot/vm/instance.h"

// This is the `sampled_parked_frames` hook of struct threads_facet.
struct error *java_sampled_parked_frames(void *instance, uint64_t object,
                                         physical_frame_visitor *visit, void *context) MUST_CHECK;

void resumptions_destroy(struct resumptions *resumptions);
