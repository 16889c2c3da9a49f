// A watch follows a live collector, and reports each collection once, when it has finished. It uses
// the plugin's probes, or polls the runtime's own records without ever stopping the process.
#pragma once

#include "core/trace/process.h"
#include "core/trace/timeline.h"

struct collection_watch;

// Without a mechanism the watch polls, and sees no pauses but those of collections. Collections
// that have already begun are not reported.
struct error *collection_watch_create(struct program *program,
                                      const enum probe_mechanism *mechanism,
                                      collection_visitor *visit, void *context,
                                      struct collection_watch **result) MUST_CHECK;

// This lets the process go, untraced.
void collection_watch_destroy(struct collection_watch *watch);

// This follows the process for a short while, or until the deadline. It sets `ended` when the
// process has exited or, unless the watch polls, has called exec.
struct error *collection_watch_step(struct collection_watch *watch, uint64_t deadline_ns,
                                    bool *ended) MUST_CHECK;

// This lets the process go untraced until the next step, for when coredig must wait for something
// else. A visitor may call it.
void collection_watch_suspend(struct collection_watch *watch);

// This lets the process go, and reports what has finished but was not yet seen to: the program may
// run on, and ask for the end, before the last probe's hit arrives. No step may follow.
struct error *collection_watch_finish(struct collection_watch *watch) MUST_CHECK;

// This counts the collections that went by unreported.
uint64_t collection_watch_missed(const struct collection_watch *watch);

// This counts the threads that blocked the probes' signal when the watch began, and so report no
// hits.
size_t collection_watch_masked_threads(const struct collection_watch *watch);
