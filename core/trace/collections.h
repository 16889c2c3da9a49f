// Follows a live collector, and reports each collection once, when it has finished: from the
// plugin's probes, or by polling the runtime's own records without ever stopping it.
#pragma once

#include "core/trace/process.h"
#include "core/trace/timeline.h"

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
size_t collection_watch_masked_threads(const struct collection_watch *watch);
