#include "core/hangs/deadlocks.h"

// The search is depth first, and keeps its own stack.
struct step {
    struct any_thread *thread;
    size_t next; // This counts the holders of the thread's lock that have been tried.
    bool is_on_path;
    bool is_in_cycle;
    size_t depth;
};

struct cycle_search {
    struct waits *waits;
    deadlocks *found;
    struct map steps; // This maps each thread to its step.
    VECTOR(struct step *) path;
};

static void cycle_search_deinit(struct cycle_search *search)
{
    map_deinit(&search->steps);
    vector_deinit(&search->path);
}

// A thread that has just been given a lock still counts as its waiter for a moment. So a thread
// waits for itself only in a join, for a task or a native mutex, or to write where it reads.
static bool can_wait_for_itself(const struct any_thread *thread)
{
    const struct lock *lock = thread->awaited;
    if (lock->holder == thread)
        return lock->kind == LOCK_THREAD || lock->kind == LOCK_TASK ||
               lock->kind == LOCK_NATIVE_MUTEX;
    return thread->part == PART_WAITS;
}

static bool has_waiting_writer(const struct lock *lock)
{
    vector_each (waiter, &lock->waiters) {
        if ((*waiter)->part != PART_WAITS_TO_READ)
            return true;
    }
    return false;
}

// A reader waits for other readers only by way of a writer that is queued before it.
static struct any_thread *next_holder(struct step *step)
{
    struct any_thread *thread = step->thread;
    const struct lock *lock = thread->awaited;
    while (lock && step->next <= lock->readers.count) {
        size_t index = step->next++;
        if (index == 1 && thread->part == PART_WAITS_TO_READ && !has_waiting_writer(lock))
            break;
        struct any_thread *holder = index == 0 ? lock->holder : lock->readers.items[index - 1];
        if (holder && (holder != thread || can_wait_for_itself(thread)))
            return holder;
    }
    return NULL;
}

static struct error *keep_cycle(struct cycle_search *search, size_t first)
{
    struct deadlock cycle = {.count = search->path.count - first};
    struct step **steps = search->path.items + first;
    for (size_t i = 0; i < cycle.count; i++) {
        if (steps[i]->is_in_cycle)
            return NULL;
    }
    cycle.threads =
        ALLOCATED(arena_new(&search->waits->census.arena, struct any_thread *, cycle.count));
    TRY(vector_push(search->found, cycle));
    for (size_t i = 0; i < cycle.count; i++) {
        steps[i]->is_in_cycle = true;
        cycle.threads[i] = steps[i]->thread;
        struct lock *lock = steps[i]->thread->awaited;
        if (!lock->deadlock)
            lock->deadlock = (unsigned)search->found->count;
    }
    return NULL;
}

static struct error *enter(struct cycle_search *search, struct any_thread *thread)
{
    struct step *step = map_get(&search->steps, (uintptr_t)thread);
    if (step)
        return step->is_on_path ? keep_cycle(search, step->depth) : NULL;
    step = ALLOCATED(arena_new(&search->waits->census.arena, struct step, 1));
    *step = (struct step){.thread = thread, .is_on_path = true, .depth = search->path.count};
    TRY(map_put(&search->steps, (uintptr_t)thread, step));
    return vector_push(&search->path, step);
}

struct error *waits_find_deadlocks(struct waits *waits, deadlocks *found)
{
    CLEANUP(cycle_search_deinit) struct cycle_search search = {.waits = waits, .found = found};
    vector_each (start, &waits->census.all) {
        TRY(enter(&search, *start));
        while (search.path.count > 0) {
            TRY(progress_check(waits->census.program->options.progress));
            struct step *last = *vector_last(&search.path);
            struct any_thread *holder = next_holder(last);
            if (holder) {
                TRY(enter(&search, holder));
                continue;
            }
            last->is_on_path = false;
            search.path.count--;
        }
    }
    return NULL;
}
