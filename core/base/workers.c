#include "core/base/workers.h"

#include <sched.h>
#include <signal.h>

struct worker {
    worker_function *function;
    void *context;
    unsigned index;
    bool started;
    pthread_t thread;
    struct error *error;
};

static void *run_worker(void *argument)
{
    struct worker *worker = argument;
    worker->error = worker->function(worker->context, worker->index);
    return NULL;
}

struct error *workers_run(unsigned count, worker_function *function, void *context)
{
    AUTO_FREE struct worker *workers = ALLOCATED(calloc(count, sizeof(*workers)));
    for (unsigned i = 0; i < count; i++) {
        struct worker *worker = &workers[i];
        *worker = (struct worker){.function = function, .context = context, .index = i};
        if (i > 0)
            worker->started = pthread_create(&worker->thread, NULL, run_worker, worker) == 0;
    }

    struct error *first = NULL;
    for (unsigned i = 0; i < count; i++) {
        if (workers[i].started)
            pthread_join(workers[i].thread, NULL);
        else
            run_worker(&workers[i]);
        if (first)
            error_destroy(workers[i].error);
        else
            first = workers[i].error;
    }
    return first;
}

unsigned workers_available(void)
{
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof(allowed), &allowed) != 0)
        return 1;
    return (unsigned)min_u64((uint64_t)CPU_COUNT(&allowed), MOST_WORKERS);
}

struct error *thread_start_without_signals(pthread_t *thread, void *(*run)(void *context),
                                           void *context)
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    int failure = pthread_create(thread, NULL, run, context);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return failure ? error_os(failure, "cannot start a thread") : NULL;
}
