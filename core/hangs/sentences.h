// This file puts locks, deadlocks and pools in words.
#pragma once

#include "core/hangs/deadlocks.h"
#include "core/hangs/pools.h"

// The name is NULL if the lock is no managed object.
struct lock_type {
    const char *name;
    struct cell id;
};

struct error *lock_find_type(struct program *program, const struct lock *lock,
                             struct lock_type *type) MUST_CHECK;

// This appends text such as "the monitor Shop.Bank.ledger at 0x7f00".
struct error *lock_append_name(struct program *program, const struct lock *lock, struct text *text)
    MUST_CHECK;

// This appends " in " and the thread's innermost frame of the program's own code, if it has one.
void text_append_own_place(struct text *text, const struct any_thread *thread);

// This appends two lines for each thread: where it waits, and for what. They begin with `indent`.
struct error *deadlock_append_steps(struct program *program, const struct deadlock *cycle,
                                    const char *indent, struct text *text) MUST_CHECK;

// This appends what people know the pool by, with a capital unless that is a field.
void pool_append_name(const struct pool *pool, struct text *text);

// This appends text such as "7 of its workers wait in Task.Wait, called by Shop.Price".
void pool_append_blocker(const struct pool *pool, struct text *text);
