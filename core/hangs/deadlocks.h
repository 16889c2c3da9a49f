// This file finds the cycles among threads that wait for each other's locks, of whatever kinds.
#pragma once

#include "core/hangs/waits.h"

// Each thread waits for a lock that the next one holds, and the last for one of the first's.
struct deadlock {
    struct any_thread **threads;
    size_t count;
};

typedef VECTOR(struct deadlock) deadlocks;

// This numbers the locks of each cycle. No thread is in two cycles. The cycles last as long as the
// waits.
struct error *waits_find_deadlocks(struct waits *waits, deadlocks *found) MUST_CHECK;
