// The mutex of glibc's for which a thread waits. It has its owner's id in it.
#pragma once

#include "core/target/target.h"

struct native_mutex {
    uint64_t address;
    uint64_t owner; // The id is the one in the process's own namespace.
};

// The result is false if the thread waits for none, or for one that nobody holds any longer.
bool thread_find_mutex(struct target *target, const struct thread *thread,
                       struct native_mutex *mutex);
