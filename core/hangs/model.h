// How a plugin describes what waits for what: locks, tasks and the thread pool.
#pragma once

#include "core/base/cell.h"

// One thread's part in one lock.
struct lock_use {
    uint64_t object;
    const char *kind; // a static string, as "monitor"
    bool is_waiter;
    uint64_t thread;     // as the runtime knows it; 0 if that is unknown
    struct cell entries; // how many times its holder has entered it
};

// A task that has not completed. It is given once for each that awaits it, or once if none does.
struct pending_task {
    uint64_t object;
    const char *name; // of its async method, or else of what it stands for
    bool is_method;
    struct cell state; // the await at which its method stopped, counted from 0
    uint64_t awaiter;  // 0 if none
};

struct thread_pool {
    bool exists;
    struct cell workers;
    struct cell busy;
    struct cell blocked; // busy ones that wait in a system call
    struct cell goal;    // how many it lets be busy for now
    struct cell least;
    struct cell most;
    struct cell queued;
};

typedef struct error *lock_visitor(void *context, const struct lock_use *use);
typedef struct error *task_visitor(void *context, const struct pending_task *task);
