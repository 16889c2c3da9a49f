// What a plugin tells of a live collector: where to stop it, what a stop means, what it records of
// finished collections, and its running totals. Core's state machine puts these together.
#pragma once

#include "core/arch/debug_registers.h"
#include "core/base/cell.h"
#include "core/target/target.h"

enum {
    MOST_GENERATIONS = 6,
    MOST_COLLECTION_PROBES = 4,
    MOST_METER_DETAILS = 16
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

    // Where they do not follow from the members above.
    struct cell kind;
    struct cell total_before;
    struct cell total_after;
};

enum reading_kind {
    READING_NOTHING,
    READING_REQUESTED,  // the thread has asked for a collection, and waits in this frame for it
    READING_SUSPENDING, // the runtime has asked its threads to stop
    READING_BEGAN,      // they have
    READING_RESUMED,
    READING_ENDED,
};

struct probe_reading {
    enum reading_kind kind;
    bool on_triggering_thread;   // at READING_BEGAN: the thread that asked does the collecting
    bool background_still_going; // at READING_ENDED
    // At READING_BEGAN, what is known so far. At READING_ENDED in a trace, the whole record, from a
    // runtime that keeps none of its own.
    struct collection_record record;
    bool begins_outside_pause; // though a pause for another collection may be under way

    // At READING_SUSPENDING, from a runtime that says what each pause is for.
    const char *operation;
    struct cell owner;       // the index of the background collection that asked for it
    struct thread requester; // which waits until the pause is over; its id is 0 if none
};

typedef struct error *record_visitor(void *context, const struct collection_record *record);

// Totals since the process began. They are read while it runs.
struct meter {
    struct cell collections;
    struct cell allocated;
    struct cell paused_us;
    bool counts_from_zero; // so that `collections` is the next one's index, and not the last one's

    // The runtime's own figures: the same names, which are static, on every call.
    struct named_cell details[MOST_METER_DETAILS];
    size_t detail_count;
};

// The entries of the functions that allocation calls when it cannot just move a pointer.
struct allocation_probes {
    uint64_t addresses[MOST_COLLECTION_PROBES];
    size_t count;
};

struct allocation {
    uint64_t bytes;   // that one hit stands for
    const char *type; // of the object that led to it; NULL if unknown
};
