#include "core/hangs/locks.h"

#include "core/stack/runtime_threads.h"

typedef VECTOR(struct lock_use) lock_uses;

void locks_deinit(struct locks *locks)
{
    vector_deinit(&locks->all);
    arena_deinit(&locks->arena);
}

static struct error *keep_use(void *context, const struct lock_use *use)
{
    return vector_push((lock_uses *)context, *use);
}

static int compare_uses(const void *left, const void *right)
{
    const struct lock_use *a = left;
    const struct lock_use *b = right;
    if (a->object != b->object)
        return compare_u64(a->object, b->object);
    return equal(a->kind, b->kind) ? compare_u64(a->thread, b->thread) : strcmp(a->kind, b->kind);
}

// The uses of one lock follow each other. `awaited` is by thread.
static struct error *gather(const struct target *target, const lock_uses *uses, struct locks *locks,
                            struct map *awaited)
{
    uint64_t *waiters = ALLOCATED(arena_new(&locks->arena, uint64_t, uses->count + 1));
    struct lock *lock = NULL;
    vector_each (use, uses) {
        if (!lock || lock->object != use->object || !equal(lock->kind, use->kind)) {
            lock = ALLOCATED(arena_new(&locks->arena, struct lock, 1));
            *lock = (struct lock){.object = use->object, .kind = use->kind, .waiters = waiters};
            TRY(vector_push(&locks->all, lock));
        }
        uint64_t thread = target_shown_thread_id(target, use->thread);
        if (use->is_waiter) {
            *waiters++ = thread;
            lock->waiter_count++;
            TRY(map_put(awaited, thread, lock));
        } else if (thread || !lock->owner) {
            lock->owner = thread;
            lock->entries = use->entries;
        }
    }
    return NULL;
}

// Each lock leads to at most one other, so a walk from it that comes back has found its cycle.
static struct error *number_cycles(struct locks *locks)
{
    AUTO_MAP struct map walk_of = {0};
    unsigned count = 0;
    vector_each (start, &locks->all) {
        struct lock *lock = *start;
        while (lock && !map_get(&walk_of, (uintptr_t)lock)) {
            TRY(map_put(&walk_of, (uintptr_t)lock, *start));
            lock = lock->owner_awaits;
        }
        if (!lock || lock->deadlock || map_get(&walk_of, (uintptr_t)lock) != *start)
            continue;
        for (count++; !lock->deadlock; lock = lock->owner_awaits)
            lock->deadlock = count;
    }
    return NULL;
}

static int compare_locks(const void *left, const void *right)
{
    const struct lock *a = *(struct lock *const *)left;
    const struct lock *b = *(struct lock *const *)right;
    // 0, for none, wraps around to come last.
    if (a->deadlock != b->deadlock)
        return compare_u64(a->deadlock - 1U, b->deadlock - 1U);
    return a->waiter_count != b->waiter_count ? compare_u64(b->waiter_count, a->waiter_count)
                                              : compare_u64(a->object, b->object);
}

struct error *heap_find_locks(struct heap *heap, struct locks *locks, struct partial *partial)
{
    AUTO_VECTOR lock_uses uses = {0};
    AUTO_MAP struct map awaited = {0};
    TRY(heap_require_walkable(heap, partial));
    bool are_matched;
    TRY(runtime_threads_check(heap->program, partial, &are_matched));
    TRY(program_call(heap->program, "locks", locks, heap, keep_use, &uses, partial));
    vector_sort(&uses, compare_uses);
    TRY(gather(heap->program->target, &uses, locks, &awaited));
    vector_each (lock, &locks->all) {
        if ((*lock)->owner)
            (*lock)->owner_awaits = map_get(&awaited, (*lock)->owner);
    }
    TRY(number_cycles(locks));
    vector_sort(&locks->all, compare_locks);
    return NULL;
}
