// Follows a live collector, and reports each collection once, when it has finished: from the
// plugin's probes, or by polling the runtime's own records without ever stopping it.
#pragma once

#include "core/formats/dwarf/debug_info.h"
#include "core/trace/process.h"

enum {
    MOST_TRIGGER_FRAMES = 48
};

struct trigger_frame {
    uint64_t return_address;
    struct source_position source; // has a function only if the address does not say which it is
};

struct observed_collection {
    struct collection_record record;
    bool is_other_pause; // it is no collection: it has a pause, and perhaps a reason
    uint64_t time_ns;    // monotonic: when it began, or in polling when it was noticed
    struct cell suspend_us;
    uint64_t thread;                                  // that triggered it; 0 if unknown
    struct trigger_frame frames[MOST_TRIGGER_FRAMES]; // that thread's, innermost first
    size_t frame_count;
};

typedef struct error *collection_visitor(void *context,
                                         const struct observed_collection *collection);

struct collection_watch;

// Without a mechanism it polls, and sees no other pauses. Collections that have already begun are
// not reported.
struct error *collection_watch_create(struct program *program,
                                      const enum probe_mechanism *mechanism,
                                      collection_visitor *visit, void *context,
                                      struct collection_watch **result) MUST_CHECK;

// Lets the process go, untraced.
void collection_watch_destroy(struct collection_watch *watch);

// Follows the process for a short while, or until the deadline. Sets `ended` when it has exited or
// called exec.
struct error *collection_watch_step(struct collection_watch *watch, uint64_t deadline_ns,
                                    bool *ended) MUST_CHECK;

// Lets the process go untraced until the next step, for when coredig must wait for something else.
// A visitor may call it.
void collection_watch_suspend(struct collection_watch *watch);

// Lets the process go, and reports what has finished but was not yet seen to: the program may run
// on, and ask for the end, before the last probe's hit arrives. No step may follow.
struct error *collection_watch_finish(struct collection_watch *watch) MUST_CHECK;

// How many collections went by unreported.
uint64_t collection_watch_missed(const struct collection_watch *watch);

// Counts the threads that blocked the probes' signal when the watch began, and so report no hits.
size_t collection_watch_deaf_threads(const struct collection_watch *watch);
