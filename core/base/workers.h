// Workers run one function on several threads at once.
#pragma once

#include <pthread.h>

#include "core/base/error.h"

enum {
    MOST_WORKERS = 256
};

typedef struct error *worker_function(void *context, unsigned worker);

// This calls the function once for each worker below `count`, worker 0 on the calling thread, and
// returns the first error once all have finished. Workers must not wait for each other: where a
// thread cannot be made, its call runs afterwards.
struct error *workers_run(unsigned count, worker_function *function, void *context) MUST_CHECK;

// This counts the processors that this process may use.
unsigned workers_available(void);

// This starts a thread that takes no signals, which are for the one that runs commands.
struct error *thread_start_without_signals(pthread_t *thread, void *(*run)(void *context),
                                           void *context) MUST_CHECK;
