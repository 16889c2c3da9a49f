// This facet follows a running collector: where to stop it, what a stop means, what it records of
// finished collections, and its running totals. Core's state machine puts these together.
#pragma once

#include "core/api/code.h"
#include "core/api/counter_feed.h"
#include "core/api/object_feed.h"
#include "core/base/cell.h"

enum probe_kind {
    PROBE_EXECUTE, // The thread stops before the instruction.
    PROBE_WRITE,   // The thread stops after the instruction.
    PROBE_ACCESS,
};

struct probe {
    uint64_t address;
    enum probe_kind kind;
    unsigned size; // The watched data have 1, 2, 4 or 8 bytes, and are aligned to that size.
};

enum {
    MOST_GENERATIONS = 6,
    MOST_COLLECTION_PROBES = 4,
    MOST_METER_DETAILS = 16
};

enum probe_purpose {
    PROBES_TO_TRACE,
    PROBES_TO_START, // Core wants only READING_BEGAN.
    PROBES_TO_END,   // Core wants READING_ENDED, and a hit at which `is_collecting` is false.
};

struct collection_probes {
    struct probe probes[MOST_COLLECTION_PROBES];
    size_t count;
};

// This describes one collection. A figure that was not observed is unknown. Texts are static.
struct collection_record {
    uint64_t index;
    struct cell generation;
    struct cell reason;
    struct cell explanation;
    struct cell background;
    struct cell compacting;
    struct cell pause_us;
    struct cell memory_load;
    struct cell exhausted; // This is the generation whose budget ran out.
    struct cell budget;    // This is the size of that budget.

    // These two have the sizes of the generations, in the order in which `generations` visits them.
    // A generation whose `collections` is unknown has no place here.
    struct cell before[MOST_GENERATIONS];
    struct cell after[MOST_GENERATIONS];

    // A plugin gives these three only where they do not follow from the members above.
    struct cell kind;
    struct cell total_before;
    struct cell total_after;
};

enum reading_kind {
    READING_NOTHING,
    READING_REQUESTED,  // The thread has asked for a collection, and waits for it in this frame.
    READING_SUSPENDING, // The runtime has asked its threads to stop.
    READING_BEGAN,      // The threads have stopped, and the collection begins.
    READING_RESUMED,
    READING_ENDED,
};

struct probe_reading {
    enum reading_kind kind;

    // At READING_BEGAN, this says that the thread which asked for the collection carries it out.
    bool on_triggering_thread;

    // At READING_ENDED, this says that a background collection is still under way.
    bool background_still_going;

    // At READING_BEGAN, this has what is known so far. At READING_ENDED in a trace, it is the whole
    // record, if the runtime keeps none of its own.
    struct collection_record record;

    // The collection begins without a pause, though one for another collection may be under way.
    bool begins_outside_pause;

    // A runtime that says what each pause is for gives these three at READING_SUSPENDING.
    const char *operation;
    struct cell owner; // This is the index of the background collection that asked for the pause.

    // This thread asked for the pause, and waits until it is over. Its id is 0 if there is none.
    struct thread requester;
};

typedef struct error *record_visitor(void *context, const struct collection_record *record);

// A meter has the totals since the process began. They are read while it runs.
struct meter {
    struct cell collections;
    struct cell allocated;
    struct cell paused_us;

    // Collections are numbered from 0, so `collections` is the index of the next, not of the last.
    bool counts_from_zero;

    // These are the runtime's own figures. Their names are static strings, and are the same on
    // every call.
    struct named_cell details[MOST_METER_DETAILS];
    size_t detail_count;
};

// These are the entries of the functions that allocation calls when it cannot just move a pointer.
struct allocation_probes {
    uint64_t addresses[MOST_COLLECTION_PROBES];
    size_t count;
};

enum allocation_kind {
    ALLOCATION_ALONE,         // The `bytes` are those of the object, or of others like it.
    ALLOCATION_NEW_BUFFER,    // The thread gets a buffer of so many bytes, with the object in it.
    ALLOCATION_BESIDE_BUFFER, // The object does not fit in the thread's buffer, which is kept.
    ALLOCATION_TICK, // A counter has reached its limit, with so many bytes of any thread's.
};

struct allocation {
    enum allocation_kind kind;
    uint64_t bytes;
    uint64_t address; // These two are of the object that has led to the hit.
    uint64_t size;

    // These two are for a tick.
    uint64_t counter;  // This tells counters apart.
    bool fills_buffer; // The counter has counted the object by itself, and not a buffer around it.

    // These two are left to `describe_allocation`. A thread's new buffers are numbered from 1 after
    // each collection.
    const char *type;       // It is NULL if it is unknown.
    uint64_t buffer_number; // It is 0 if it is unknown.
};

// This is a virtual thread that has no carrier, as it was at one moment.
struct parked_sample {
    double weight; // It stands for so many threads.
    uint64_t id;
    const char *name; // It is NULL if the thread has none, or names were not asked for.

    // The innermost frame is first. There are none if the thread moved or resumed as it was read.
    const struct physical_frame *frames;
    size_t frame_count;

    const char *lock; // It waits for a lock of this kind, which no frame shows. It may be NULL.
    bool can_run;     // It waits only for a carrier.
};

struct parked_survey {
    uint64_t wanted; // About so many threads are to be read.
    uint64_t round;  // Successive rounds should spread evenly over the threads.
    bool wants_names;
    struct error *(*visit)(void *context, const struct parked_sample *sample);
    void *context;

    // The plugin sets this static text if there are threads that it cannot list, to say why.
    const char *omission;
};

struct survivor_probes {
    // The collector is stopped here. With the probes of allocation, they must fit the debug slots.
    struct collection_probes stops;

    // Unless it is 0, this is the own id of the only thread that comes to the stops. It must not
    // allocate, and has all the slots for them.
    uint64_t thread;

    unsigned object_register; // At each probe of allocation, this register has the new object.
    void *state;              // Core passes it to `follow_objects`, and to free() in the end.
};

#define OBJECT_DEAD UINT64_MAX

struct object_stop {
    size_t slot;         // This is the index of the stop that the collector has come to.
    uint64_t *addresses; // The plugin replaces each with the object's next one, or OBJECT_DEAD.
    uint64_t *words;     // This is room for a word for each object.
    size_t count;
};

// This replaces each word with the little-endian number of `size` bytes at that address in a live
// target, with few system calls. A word that is 0, or whose address cannot be read, gives 0.
void target_gather(struct target *target, uint64_t *words, size_t count, size_t size);

// Core may call these hooks while the process runs, or with only one thread stopped, so what they
// read may change under them. They must be quick, since a stopped thread waits for them.
struct live_facet {
    uint32_t size; // It is sizeof(struct live_facet), as the plugin was compiled.

    // This says that the process may have run, so whatever the plugin has read from its changing
    // memory is stale. Core does not call it before each `read_probe`.
    void (*invalidate)(void *instance);

    // This gives the code at which a new process should stop next, on the way to its program's
    // first line. It gives 0 once the process is there, or if that is unknown.
    uint64_t (*next_start_up_stop)(void *instance);

    // This says whether a collection is under way. Without it, core pauses a process at any moment.
    struct error *(*is_collecting)(void *instance, bool *collecting);

    // This gives the runtime's running totals, for `counters`, `gctrace`, `profile alloc` and the
    // thresholds of `snapshot`.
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

    // This says where to sample allocation. A plugin that has it must have the next two as well.
    struct error *(*allocation_probes)(void *instance, struct allocation_probes *probes);

    // This reads every hit of such a probe, on the profile's thread, from its registers alone.
    void (*read_allocation)(void *instance, const struct thread *thread,
                            struct allocation *allocation);

    // This reads the rest, for some of the hits. The sampled thread has run on since, so only its
    // registers and its stack are as they were.
    struct error *(*describe_allocation)(void *instance, const struct thread *thread,
                                         struct allocation *allocation);

    // This gives the bytes that a running thread has allocated in its life, by its own id.
    struct error *(*thread_allocated)(void *instance, uint64_t id, uint64_t *bytes);

    // This names, for a profile, a function of the runtime's own that has no symbol, where a
    // `lock_rule` needs it. The result is a static string, or NULL.
    const char *(*name_unnamed)(void *instance, uint64_t address);

    // This visits a fair sample of the virtual threads that have no carrier, on the profile's
    // thread. It fails if their lists changed too much as they were read, and the round then does
    // not count.
    struct error *(*sample_parked)(void *instance, struct parked_survey *survey);

    // These two follow sampled objects from outside, for `profile alloc --live`. The second is
    // called only while the program's threads stand still, and perhaps with a later instance.
    struct error *(*survivor_probes)(void *instance, struct survivor_probes *probes);
    struct error *(*follow_objects)(void *instance, void *state, const struct object_stop *stop);

    // These three, which go together, have the runtime itself report on its objects, for `profile
    // alloc --live`. They are called on the profile's thread. A feed may outlive its instance.
    struct error *(*open_object_feed)(void *instance, void **feed);
    void (*close_object_feed)(void *feed);

    // This gives the next news, but none of what happened after `until_ns`. It seldom waits for
    // more than some milliseconds.
    struct error *(*read_object_feed)(void *feed, uint64_t until_ns, struct object_news *news);

    // This names the figures of `counters` for monitoring systems. It ends with a NULL figure.
    const struct figure_metric *metrics;

    // These three, which go together, have the runtime report its own counters, for `counters
    // --runtime`. Only the first has an instance, and the others may be called on another thread.
    struct error *(*open_counter_feed)(void *instance, const struct counter_request *request,
                                       void **feed);
    void (*close_counter_feed)(void *feed);

    // This visits the readings that have come, having waited a fraction of a second for some. It is
    // called again after a failure, and should then try to go on.
    struct error *(*read_counter_feed)(void *feed, struct counter_news *news);
};
