#include "core/hangs/waits.h"

#include "core/api/hangs.h"

const char *lock_kind_name(enum lock_kind kind)
{
    static const char *const names[LOCK_KIND_COUNT] = {
        [LOCK_MONITOR] = "monitor",
        [LOCK_EXCLUSIVE] = "lock",
        [LOCK_READ_WRITE] = "read-write lock",
        [LOCK_MUTEX] = "mutex",
        [LOCK_NATIVE_MUTEX] = "native mutex",
        [LOCK_CLASS] = "class initialisation",
        [LOCK_THREAD] = "join",
        [LOCK_TASK] = "task",
        [LOCK_SAFEPOINT] = "safepoint",
        [LOCK_SEMAPHORE] = "semaphore",
        [LOCK_EVENT] = "event",
        [LOCK_LATCH] = "latch",
        [LOCK_CONDITION] = "condition",
        [LOCK_SLEEP] = "sleep",
        [LOCK_IO] = "I/O",
    };
    return names[kind];
}

void waits_deinit(struct waits *waits)
{
    vector_each (lock, &waits->locks) {
        vector_deinit(&(*lock)->readers);
        vector_deinit(&(*lock)->waiters);
    }
    vector_deinit(&waits->locks);
    array_each (map, waits->by_object)
        map_deinit(map);
    map_deinit(&waits->readings);
    stack_groups_deinit(&waits->groups);
    census_deinit(&waits->census);
}

static struct error *find_lock(struct waits *waits, const struct lock_use *use,
                               struct lock **result)
{
    struct arena *arena = &waits->census.arena;
    if (use->kind >= LOCK_KIND_COUNT)
        return error_create(ERROR_CORRUPT, "the plugin gave a lock of no known kind");
    // An ordinary lock may be what guards the initialisation of a class.
    struct lock *lock = use->kind == LOCK_EXCLUSIVE && use->object
                            ? map_get(&waits->by_object[LOCK_CLASS], use->object)
                            : NULL;
    lock = lock ? lock : map_get(&waits->by_object[use->kind], use->object);
    if (!lock) {
        lock = ALLOCATED(arena_new(arena, struct lock, 1));
        *lock = (struct lock){.object = use->object, .kind = use->kind};
        TRY(vector_push(&waits->locks, lock));
        TRY(map_put(&waits->by_object[use->kind], use->object, lock));
    }
    if (use->title && !lock->title)
        lock->title = ALLOCATED(arena_string(arena, use->title));
    *result = lock;
    return NULL;
}

static struct error *add_holder(struct waits *waits, struct lock *lock, const struct lock_use *use,
                                struct any_thread *thread)
{
    if (use->part == PART_HOLDS && use->entries.kind != CELL_UNKNOWN)
        lock->entries = use->entries;
    if (use->has_ended) {
        lock->is_abandoned = true;
        if (use->ended_name)
            lock->ended_name = ALLOCATED(arena_string(&waits->census.arena, use->ended_name));
    } else if (!thread) {
        lock->has_unknown_holder = true;
    } else if (use->part == PART_HOLDS && (!lock->holder || lock->holder == thread)) {
        lock->holder = thread;
    } else {
        uint64_t reading = hash_number((uintptr_t)lock) ^ (uintptr_t)thread;
        if (map_get(&waits->readings, reading))
            return NULL;
        TRY(map_put(&waits->readings, reading, lock));
        return vector_push(&lock->readers, thread);
    }
    return NULL;
}

struct error *waits_add_use(void *context, const struct lock_use *use)
{
    struct waits *waits = context;
    struct any_thread *thread = census_find(&waits->census, use->thread);
    struct lock *lock;
    TRY(find_lock(waits, use, &lock));
    if (use->part == PART_HOLDS || use->part == PART_READS)
        return add_holder(waits, lock, use, thread);
    if (use->part == PART_COUNTS) {
        lock->counted_waiters = use->counted_waiters;
        lock->async_waiters = use->async_waiters;
        lock->awaited_task = use->awaited_task;
        return NULL;
    }
    if (!thread || thread->awaited)
        return NULL;
    thread->awaited = lock;
    thread->part = use->part;
    return vector_push(&lock->waiters, thread);
}

static struct error *ask_runtime(struct waits *waits, struct partial *partial)
{
    struct program *program = waits->census.program;
    struct heap *heap;
    TRY(program_heap(program, &heap));
    TRY(heap_require_unmoved(heap, partial));
    return program_call(program, "waits", hangs.waits, heap, &waits->census.parked, waits_add_use,
                        waits, partial);
}

static struct error *add_native_wait(struct waits *waits, const struct any_thread *thread)
{
    struct native_mutex mutex;
    if (thread_activity(waits, thread) == ACTIVITY_CARRYING || thread->awaited ||
        !thread_find_mutex(waits->census.program->target, thread->platform, &mutex))
        return NULL;
    const struct any_thread *holder = census_find(&waits->census, mutex.owner);
    AUTO_TEXT struct text title = {0};
    TRY(program_append_place(waits->census.program, mutex.address, &title));
    struct lock_use use = {
        .object = mutex.address,
        .kind = LOCK_NATIVE_MUTEX,
        .part = PART_WAITS,
        .thread = any_thread_runtime_id(thread),
        .title = title.length ? title.data : "pthread_mutex_t",
    };
    TRY(waits_add_use(waits, &use));
    use.part = PART_HOLDS;
    use.thread = holder && holder->partner ? any_thread_runtime_id(holder->partner) : mutex.owner;
    return waits_add_use(waits, &use);
}

static const struct wait_rule *find_rule(const struct wait_rule *rules,
                                         const struct stack_group *stack)
{
    for (const struct wait_rule *rule = rules; rule && rule->function; rule++) {
        for (const struct frame *frame = stack->trace.frames.items; frame < stack->own; frame++) {
            if (frame->function && glob_match(rule->function, frame->function))
                return rule;
        }
    }
    return NULL;
}

static struct error *apply_rules(struct waits *waits, const struct stack_group *stack)
{
    const struct wait_rule *rule =
        stack->own ? find_rule(waits->census.program->runtime.hangs.wait_rules, stack) : NULL;
    vector_each (thread, &stack->threads) {
        if (!rule || thread_activity(waits, *thread) != ACTIVITY_UNEXPLAINED)
            continue;
        if (rule->kind == LOCK_SAFEPOINT)
            (*thread)->is_suspended = true;
        else
            TRY(waits_add_use(waits, &(struct lock_use){.kind = rule->kind,
                                                        .part = PART_WAITS,
                                                        .thread = any_thread_runtime_id(*thread)}));
    }
    return NULL;
}

struct error *waits_init(struct waits *waits, struct program *program, bool with_parked,
                         struct wait_omissions *omissions)
{
    waits->groups.program = program;
    TRY(census_init(&waits->census, program, &omissions->threads));
    if (with_parked)
        TRY(census_add_parked(&waits->census, &omissions->threads));
    vector_each (thread, &waits->census.all)
        TRY(stack_groups_add(&waits->groups, *thread, &omissions->stacks));
    if (program->instance)
        TRY(partial_go_on_without(&omissions->waits, "waits",
                                  ask_runtime(waits, &omissions->waits)));
    vector_each (thread, &waits->census.all) {
        if ((*thread)->platform)
            TRY(add_native_wait(waits, *thread));
    }
    vector_each (stack, &waits->groups.all)
        TRY(apply_rules(waits, *stack));
    return NULL;
}

static enum activity activity_of_call(struct target *target, const struct any_thread *thread)
{
    uint64_t argument;
    switch (thread_system_wait(target, thread->platform, &argument)) {
    case SYSTEM_WAIT_FUTEX:
        return thread->stack->own ? ACTIVITY_UNEXPLAINED : ACTIVITY_IDLE;
    case SYSTEM_WAIT_TIME:
        return ACTIVITY_SLEEP;
    case SYSTEM_WAIT_IO:
        return ACTIVITY_IO;
    case SYSTEM_WAIT_CHILD:
        return ACTIVITY_CHILD;
    case SYSTEM_WAIT_SIGNAL:
        return ACTIVITY_SIGNAL;
    case SYSTEM_WAIT_UNKNOWN:
        return ACTIVITY_UNEXPLAINED;
    default:
        return ACTIVITY_RUNNING;
    }
}

enum activity thread_activity(const struct waits *waits, const struct any_thread *thread)
{
    const struct lock *lock = thread->awaited;
    if (lock && lock->kind >= LOCK_SLEEP)
        return lock->kind == LOCK_IO ? ACTIVITY_IO : ACTIVITY_SLEEP;
    bool is_signal = lock && lock->kind >= LOCK_SEMAPHORE;
    if (is_signal && !thread->stack->own)
        return ACTIVITY_IDLE;
    if (lock)
        return ACTIVITY_LOCK;
    if (thread->partner && !thread->is_virtual)
        return ACTIVITY_CARRYING;
    if (thread->is_suspended)
        return ACTIVITY_RUNNING;
    if (thread->platform && thread->platform->registers.known)
        return activity_of_call(waits->census.program->target, thread);
    // Only its state tells of any other. A virtual thread that could run waits for a carrier.
    if (thread->managed.state && string_equal(thread->managed.state, "RUNNABLE"))
        return ACTIVITY_RUNNING;
    return thread->stack->own ? ACTIVITY_UNEXPLAINED : ACTIVITY_IDLE;
}

const char *thread_wait_name(const struct waits *waits, const struct any_thread *thread)
{
    static const char *const names[] = {
        [ACTIVITY_IDLE] = "work",     [ACTIVITY_SLEEP] = "sleep",
        [ACTIVITY_IO] = "I/O",        [ACTIVITY_CHILD] = "child process",
        [ACTIVITY_SIGNAL] = "signal", [ACTIVITY_UNEXPLAINED] = "unexplained",
    };
    enum activity activity = thread_activity(waits, thread);
    if (activity == ACTIVITY_RUNNING && !thread->platform)
        return "carrier";
    return activity == ACTIVITY_LOCK ? lock_kind_name(thread->awaited->kind) : names[activity];
}
