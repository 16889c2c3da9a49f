// A thread that traces a process in the background does so by leave of the one that runs commands,
// which withdraws it before coredig is suspended. Threads would wait for a suspended tracer.
#pragma once

#include <stdatomic.h>

#include "core/base/clock.h"

struct tracing_leave {
    atomic_bool is_withdrawn;
    atomic_bool is_in_use;
};

// This waits until the process has been let go. A signal's handler may call it.
static inline void tracing_leave_withdraw(struct tracing_leave *leave)
{
    enum {
        MOST_MILLISECONDS = 60000
    };
    leave->is_withdrawn = true;
    for (unsigned waited = 0; leave->is_in_use && waited < MOST_MILLISECONDS; waited++)
        sleep_ns(NS_PER_MS);
}
