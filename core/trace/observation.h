// What a plugin tells of a live collector: where to stop it, what a stop means, what it records of
// finished collections, and its running totals. Core's state machine puts these together.
#pragma once

#include "core/arch/debug_registers.h"
#include "core/base/cell.h"

enum {
    MOST_GENERATIONS = 6,
    MOST_COLLECTION_PROBES = 3
};

enum probe_purpose {
    PROBES_TO_TRACE,
    PROBES_TO_START, // only READING_BEGAN is wanted
    PROBES_TO_END,   // READING_ENDED, and a hit at which `is_collecting` has become false
};

struct collection_probes {
    struct probe probes[MOST_COLLECTION_PROBES];
    size_t count;
};

// One collection. A figure that was not observed is unknown. Texts are static.
struct collection_record {
    uint64_t index;
    struct cell generation;
    struct cell reason;
    struct cell explanation;
    struct cell background;
    struct cell compacting;
    struct cell pause_us;
    struct cell memory_load;
    struct cell exhausted;                // the generation whose budget ran out
    struct cell budget;                   // that budget
    struct cell before[MOST_GENERATIONS]; // in the order of the plugin's generations
    struct cell after[MOST_GENERATIONS];
};

enum reading_kind {
    READING_NOTHING,
    READING_REQUESTED,  // the thread has asked for a collection, and waits in this frame for it
    READING_SUSPENDING, // the runtime has asked its threads to stop
    READING_BEGAN,      // they have; `began` says what is known so far
    READING_RESUMED,
    READING_ENDED,
};

struct probe_reading {
    enum reading_kind kind;
    bool on_triggering_thread;   // at READING_BEGAN: the thread that asked does the collecting
    bool background_still_going; // at READING_ENDED
    struct collection_record began;
};

typedef struct error *record_visitor(void *context, const struct collection_record *record);

// Totals since the process began. They are read while it runs.
struct meter {
    struct cell collections;
    struct cell allocated;
    struct cell paused_us;
};
