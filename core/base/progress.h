// Long work reports its progress here, and learns that it should stop. The library draws nothing:
// its host supplies `show`, and sets `cancelled` (a signal handler may).
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "core/base/clock.h"
#include "core/base/error.h"

struct progress {
    atomic_bool cancelled;

    // This is called on the thread that began the work, once that has taken a second, and with a
    // NULL label when such work ends. It may be NULL.
    void (*show)(void *context, const char *label, double fraction);
    void *context;

    const char *label;
    uint64_t total;
    atomic_uint_fast64_t done;
    pthread_t owner;
    uint64_t next_show_ns;
    unsigned depth;
    bool shown;
};

// Work that begins inside other work is part of it, and only the outermost shows. This returns its
// argument, for AUTO_PROGRESS.
struct progress *progress_begin(struct progress *progress, const char *label, uint64_t total);
void progress_end(struct progress **progress);

#define AUTO_PROGRESS CLEANUP(progress_end)

// Any thread may call these. Both fail once the work is cancelled.
struct error *progress_advance(struct progress *progress, uint64_t amount) MUST_CHECK;

static inline struct error *progress_check(struct progress *progress)
{
    bool cancelled = atomic_load_explicit(&progress->cancelled, memory_order_relaxed);
    return cancelled ? error_interrupted() : NULL;
}
