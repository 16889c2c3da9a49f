#include "core/hangs/locks.h"

#include <inttypes.h>

#include "core/hangs/object_names.h"

void locks_deinit(struct locks *locks)
{
    vector_deinit(&locks->deadlocks);
    waits_deinit(&locks->waits);
}

bool lock_is_idle(const struct waits *waits, const struct lock *lock)
{
    vector_each (waiter, &lock->waiters) {
        if (thread_activity(waits, *waiter) == ACTIVITY_LOCK)
            return false;
    }
    return !lock_is_held(lock) && lock->async_waiters == 0;
}

static int compare_locks(const void *left, const void *right)
{
    const struct lock *a = *(struct lock *const *)left;
    const struct lock *b = *(struct lock *const *)right;
    // A lock in no deadlock has the number 0, which wraps around to come last.
    if (a->deadlock != b->deadlock)
        return compare_u64(a->deadlock - 1U, b->deadlock - 1U);
    if (a->is_abandoned != b->is_abandoned)
        return b->is_abandoned - a->is_abandoned;
    uint64_t a_waiting = a->waiters.count + a->async_waiters;
    uint64_t b_waiting = b->waiters.count + b->async_waiters;
    if (a_waiting != b_waiting)
        return compare_u64(b_waiting, a_waiting);
    return a->object != b->object ? compare_u64(a->object, b->object)
                                  : compare_u64(a->kind, b->kind);
}

static void check_count(const struct lock *lock, struct partial *partial)
{
    if (lock->counted_waiters.bits > lock->waiters.count)
        partial_add(partial, lock->object, 0,
                    "the lock at 0x%" PRIx64 " counts %" PRIu64
                    " waiters, but %zu threads were found to wait for it",
                    lock->object, lock->counted_waiters.bits, lock->waiters.count);
}

static void note_unfollowed_waits(const struct waits *waits, struct partial *partial)
{
    vector_each (each, &waits->census.all) {
        const struct any_thread *thread = *each;
        enum activity activity = thread_activity(waits, thread);
        const struct lock *lock = activity == ACTIVITY_LOCK ? thread->awaited : NULL;
        bool lacks_holder = lock && lock->has_unknown_holder && !lock->holder;
        bool lacks_lock = lock && !lock->object && !lock->title;
        if (activity != ACTIVITY_UNEXPLAINED && !lacks_holder && !lacks_lock)
            continue;
        partial_add(partial, 0, 0, "%sthread %" PRIu64 " %s, so there may be a deadlock",
                    thread->is_virtual ? "virtual " : "", thread->id,
                    lacks_holder ? "waits for a lock whose holder is unknown"
                    : lacks_lock ? "waits for a lock that cannot be found"
                                 : "waits in a way that coredig cannot explain");
    }
}

static struct error *add_held_locks(struct locks *locks, struct heap *heap, struct partial *partial)
{
    struct waits *waits = &locks->waits;
    TRY(program_call(heap->program, "locks", hangs.locks, heap, &waits->census.parked,
                     waits_add_use, waits, partial));
    AUTO_VECTOR wanted_names wanted = {0};
    vector_each (each, &waits->locks) {
        struct lock *lock = *each;
        bool is_awaited = lock->waiters.count > 0 || lock->async_waiters > 0 || lock->is_abandoned;
        if ((is_awaited || !locks->names_only_awaited) && lock->object && !lock->title &&
            lock->kind != LOCK_THREAD && !lock_is_idle(waits, lock))
            TRY(vector_push(&wanted, (struct wanted_name){lock->object, &lock->name}));
    }
    return partial_go_on_without(partial, "names of locks",
                                 heap_name_objects(heap, &waits->census, &wanted));
}

struct error *program_find_locks(struct program *program, struct locks *locks,
                                 struct partial *partial)
{
    struct waits *waits = &locks->waits;
    struct wait_omissions omissions = {0};
    struct heap *heap = NULL;
    if (program->instance) {
        TRY(program_require(program, program_offers(program, hangs.locks), "locks"));
        TRY(program_heap(program, &heap));
        TRY(heap_require_linked(heap, partial));
    }
    TRY(waits_init(waits, program, true, &omissions));
    partial_merge(partial, &omissions.threads);
    partial_merge(partial, &omissions.waits);
    if (heap)
        TRY(add_held_locks(locks, heap, partial));
    TRY(waits_find_deadlocks(waits, &locks->deadlocks));
    vector_each (lock, &waits->locks)
        check_count(*lock, partial);
    if (locks->deadlocks.count == 0)
        note_unfollowed_waits(waits, &locks->unfollowed);
    vector_sort(&waits->locks, compare_locks);
    return NULL;
}
