// This file finds all locks that are held or waited for, and the deadlocks among them.
#pragma once

#include "core/hangs/deadlocks.h"

// A zeroed set of locks is empty.
struct locks {
    // The locks in `waits` are in order: those of deadlocks, the abandoned ones, and then the most
    // waited for.
    struct waits waits;
    bool names_only_awaited; // Naming a lock may take walks of the heap, so a caller may set this.
    deadlocks deadlocks;

    // Unless a deadlock was found, this has each wait that cannot be followed, since that wait
    // might be part of one. Whoever denies a deadlock must report these.
    struct partial unfollowed;
};

struct error *program_find_locks(struct program *program, struct locks *locks,
                                 struct partial *partial) MUST_CHECK;
void locks_deinit(struct locks *locks);

// This says whether the lock matters to nobody but threads that are idle, or is no lock at all.
bool lock_is_idle(const struct waits *waits, const struct lock *lock);
