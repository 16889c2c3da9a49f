#include "core/diagnosis/rules/queues.h"

#include "core/hangs/sentences.h"
#include "core/threads/roles.h"
#include <inttypes.h>

enum {
    LONGEST_CHAIN = 64, // The bound also ends a cycle that has no number of its own.
    SHOWN_PLACES = 3,
};

const struct any_thread *lock_any_holder(const struct lock *lock)
{
    return lock->holder || lock->readers.count == 0 ? lock->holder : lock->readers.items[0];
}

const struct lock *lock_find_head(const struct lock *lock)
{
    for (unsigned step = 0; step < LONGEST_CHAIN && !lock->deadlock; step++) {
        const struct any_thread *holder = lock_any_holder(lock);
        if (!holder || !holder->awaited || !lock_is_held(holder->awaited))
            break;
        lock = holder->awaited;
    }
    return lock;
}

static bool is_worker(const struct program *program, const struct any_thread *thread)
{
    const char *role = thread_role(program, thread);
    return thread->is_virtual || (role && string_equal(role, "pool worker"));
}

static void add_waiters(const struct facts *facts, const struct lock *lock, struct queue *queue)
{
    queue->async_methods += lock->async_waiters;
    vector_each (waiter, &lock->waiters) {
        if (thread_activity(&facts->locks.waits, *waiter) != ACTIVITY_LOCK)
            continue;
        queue->threads++;
        queue->in_own_code += (*waiter)->stack->own != NULL;
        queue->workers += is_worker(facts->program, *waiter);
    }
}

struct queue lock_measure_queue(const struct facts *facts, const struct lock *head)
{
    struct queue queue = {0};
    if (!lock_is_held(head)) {
        add_waiters(facts, head, &queue);
        return queue;
    }
    vector_each (lock, &facts->locks.waits.locks) {
        const struct lock *its_head = (*lock)->waiters.count ? lock_find_head(*lock) : *lock;
        if (its_head == head || (head->deadlock && its_head->deadlock == head->deadlock))
            add_waiters(facts, *lock, &queue);
    }
    if (head->deadlock)
        queue.threads -=
            min_u64(queue.threads, facts->locks.deadlocks.items[head->deadlock - 1].count);
    return queue;
}

void text_append_queue(struct text *text, struct queue queue)
{
    if (queue.threads > 0)
        text_format(text, "%s %s%s", spell_count(queue.threads).text,
                    plural(queue.threads, "thread", "threads"), queue.async_methods ? " and " : "");
    if (queue.async_methods > 0)
        text_format(text, "%s async %s", spell_count(queue.async_methods).text,
                    plural(queue.async_methods, "method", "methods"));
    text_append(text, plural(queue_length(queue), " waits", " wait"));
}

struct waiting_place {
    uint64_t rank; // The rank falls as threads are counted, so that the commonest sorts first.
    const struct any_thread *first;
};

struct error *lock_append_waiters(const struct lock *lock, struct text *lines)
{
    AUTO_VECTOR VECTOR(struct waiting_place) places = {0};
    vector_each (waiter, &lock->waiters) {
        size_t i = 0;
        while (i < places.count && places.items[i].first->stack != (*waiter)->stack)
            i++;
        if (i == places.count)
            TRY(vector_push(&places, (struct waiting_place){UINT64_MAX, *waiter}));
        places.items[i].rank--;
    }
    vector_sort_by_key(&places);
    for (size_t i = 0; i < places.count && i < SHOWN_PLACES; i++) {
        uint64_t others = UINT64_MAX - places.items[i].rank - 1;
        text_append_any_thread(lines, places.items[i].first);
        if (others > 0)
            text_format(lines, " and %s more", spell_count(others).text);
        text_append(lines, others ? " wait" : " waits");
        text_append_own_place(lines, places.items[i].first);
        text_append_char(lines, '\n');
    }
    if (places.count > SHOWN_PLACES)
        text_format(lines, "others wait with %zu more stacks\n", places.count - SHOWN_PLACES);
    return NULL;
}

bool lock_has_blocked_holder(const struct facts *facts, const struct lock *lock)
{
    const struct any_thread *holder = lock_any_holder(lock);
    enum activity activity =
        holder ? thread_activity(&facts->locks.waits, holder) : ACTIVITY_RUNNING;
    return activity == ACTIVITY_LOCK || activity == ACTIVITY_SLEEP || activity == ACTIVITY_IO ||
           activity == ACTIVITY_CHILD;
}

void text_append_holder(struct text *text, const struct facts *facts, const struct lock *lock)
{
    const struct any_thread *holder = lock_any_holder(lock);
    if (!holder)
        return;
    const char *wait = thread_wait_name(&facts->locks.waits, holder);
    text_format(text, ", whose holder, %sthread %" PRIu64 ", ",
                holder->is_virtual ? "virtual " : "", holder->id);
    if (wait)
        text_format(text, "is itself waiting (%s)", wait);
    else
        text_append(text, "is running");
    text_append_own_place(text, holder);
}

struct error *field_is_own(struct program *program, const char *field, bool *is_own)
{
    *is_own = false;
    return field ? frame_is_own(program, &(struct frame){.function = field, .is_managed = true},
                                is_own)
                 : NULL;
}
