// A sample has a live process's figures at one moment, and is read without pausing it.
#pragma once

#include "core/program/program.h"
#include "core/target/linux/procfs.h"

struct generation_sample {
    const char *name;
    struct cell size;
    struct cell collections;
};

// The runtime's figures are unknown for a process without a runtime. The sizes are unknown when a
// collection was changing them for as long as coredig waited.
struct sample {
    uint64_t time_ns; // The time is that of the monotonic clock.
    struct process_usage usage;
    uint64_t system_ns; // The kernel has used this much of the processor time.
    struct meter meter;
    struct cell heap;
    struct cell committed;
    struct generation_sample generations[MOST_GENERATIONS];
    size_t generation_count;
};

struct error *sample_take(struct program *program, struct sample *sample) MUST_CHECK;

// This gives a size or a count by the name of its column in `counters`, or the meter's
// "collections", "allocated" or "paused_us". The cell is unknown if the sample has no such figure.
struct cell sample_figure(const struct sample *sample, const char *name);
