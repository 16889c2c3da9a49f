// The facet that follows a running collector: where to stop it, what a stop means, what it records
// of finished collections, and its running totals. Core's state machine puts these together.
#pragma once

#include "core/api/target.h"
#include "core/base/cell.h"

enum probe_kind {
    PROBE_EXECUTE, // stops before the instruction
    PROBE_WRITE,   // stops after the instruction
    PROBE_ACCESS,
};

struct probe {
    uint64_t address;
    enum probe_kind kind;
    unsigned size; // of the data: 1, 2, 4 or 8, and aligned to that
};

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

// Core calls these hooks while the process runs, or with only one thread stopped, so what they read
// may change under them. They must be quick, since a stopped thread waits for them.
struct live_facet {
    uint32_t size; // It is sizeof(struct live_facet), as the plugin was compiled.

    // The process has run, so whatever the plugin has read from its changing memory is stale.
    void (*invalidate)(void *instance);

    // This gives the code at which a new process should stop next, on the way to its program's
    // first line. It gives 0 once the process is there, or if that is unknown.
    uint64_t (*next_start_up_stop)(void *instance);

    // This says whether a collection is under way. Without it, core pauses a process at any moment.
    struct error *(*is_collecting)(void *instance, bool *collecting);

    // This gives the runtime's running totals, for `counters` and `gctrace`.
    struct error *(*meter)(void *instance, struct meter *meter);

    // This visits, in any order, the finished collections that the runtime still has whole records
    // of. `gctrace` needs it, with `meter` and the collector's `collection` and `generations`.
    struct error *(*finished_collections)(void *instance, record_visitor *visit, void *context);

    // This says where to stop the collector. A plugin that has it must have `read_probe` too.
    struct error *(*collection_probes)(void *instance, enum probe_purpose purpose,
                                       struct collection_probes *probes);

    // This says what it means that the thread has stopped at one of those probes.
    struct error *(*read_probe)(void *instance, const struct probe *probe,
                                const struct thread *thread, struct probe_reading *reading);

    // This says where to sample allocation. A plugin that has it must have `read_allocation` too.
    struct error *(*allocation_probes)(void *instance, struct allocation_probes *probes);

    // This reads one such sample, on the profile's thread. The sampled thread has run on since, so
    // only its registers and its stack are as they were.
    struct error *(*read_allocation)(void *instance, const struct thread *thread,
                                     struct allocation *allocation);
};
