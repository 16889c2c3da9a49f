// Which threads wait for which locks. The runtime only counts them, so they are found by what their
// frames point to, and checked against those counts.
#pragma once

#include "runtimes/dotnet/locks.h"

typedef VECTOR(struct fat_lock) fat_locks;

// The result is partial where the threads and the counts do not fit.
struct error *waiters_find(struct program *program, const fat_locks *locks, lock_visitor *visit,
                           void *context, struct partial *partial) MUST_CHECK;
