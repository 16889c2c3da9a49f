// This file chooses where a process stops when it is stepped: at the start or the end of a
// collection, or at its exit.
#pragma once

#include "core/trace/process.h"

struct collection_step {
    struct collection_probes probes;
    bool to_end;        // Otherwise the step goes to the start of the next collection.
    bool in_background; // The collection that is to end is a background one.
};

// The process must be paused. A step to the end is refused unless a collection is in progress.
struct error *collection_step_init(struct collection_step *step, struct program *program,
                                   bool to_end) MUST_CHECK;

// This says whether a hit at one of the step's probes is the end of the step.
bool collection_step_ends_at(const struct collection_step *step,
                             const struct probe_reading *reading);

// This gives the probes that catch a program as it calls exit, and their count, which may be 0.
// After an exec there is no C library until the program's own code begins, so that is the stop.
size_t exit_choose_probes(struct program *program, bool is_starting, struct probe *probes);
