// This file lists a recording's collections, and the pauses in which the program stood still.
#pragma once

#include "core/events/excerpt.h"

// A stop is a collection or a pause. A concurrent collection lasts longer than its pauses.
struct stop {
    uint64_t time_ns;
    uint64_t end_ns;
    uint64_t stopping_ns; // So long went on stopping the threads, or it is 0 if that is unknown.
    const char *reason;   // This is a pause's, and may be NULL.
    bool is_for_collection;
    const struct collection_record *collection; // For a pause, it is NULL if none is known.

    struct event_thread thread; // This thread asked for it. Its id is 0 if that is unknown.
    const char *function;       // This is that thread's innermost own method, or NULL.
    const char *stack;          // These lines are NULL unless stacks were asked for.
};

typedef VECTOR(struct stop) stop_list;

// A zeroed log is empty. Both lists are in the order of time, and no two pauses overlap.
struct stop_log {
    stop_list collections;
    stop_list pauses;
    size_t generation_count;
    struct arena arena;
};

void stop_log_deinit(struct stop_log *log);

struct error *stop_log_read(struct stop_log *log, const struct excerpt *excerpt, bool wants_stacks)
    MUST_CHECK;

// This gives for how much of the span the program stood still.
uint64_t stop_log_paused(const struct stop_log *log, uint64_t from_ns, uint64_t to_ns,
                         bool only_for_collections);

// These give the size of the whole heap, which may be unknown.
struct cell stop_heap_before(const struct stop_log *log, const struct stop *collection);
struct cell stop_heap_after(const struct stop_log *log, const struct stop *collection);
