// The JDK keeps its virtual threads in hash tables: one for each executor or scope, and one for the
// rest. This file draws a random sample from those while the process runs.
#pragma once

#include "runtimes/hotspot/vm/instance.h"

struct drawn_object {
    uint64_t address;
    double weight; // This is the inverse of its chance of being drawn.
};

typedef VECTOR(struct drawn_object) drawn_objects;

// This appends about as many threads as the survey wants. Some may be platform threads.
struct error *containers_draw_threads(struct hotspot *jvm, struct parked_survey *survey,
                                      drawn_objects *threads) MUST_CHECK;
