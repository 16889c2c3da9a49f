// This rule finds the locks at which work queues up, and the semaphores that nobody will release.
#include <inttypes.h>

#include "core/diagnosis/rules/queues.h"
#include "core/diagnosis/rules/rules.h"
#include "core/hangs/sentences.h"
#include "core/hangs/tasks.h"

enum {
    MOST_EXAMINED = 100, // The locks come with the most waited for first.
    LEAST_NOTED = 3,
    LEAST_BEHIND_BLOCKED = 5,  // So many make a warning if the holder is itself waiting.
    LEAST_BEHIND_RUNNING = 16, // So many make one although it runs.
    LEAST_ASYNC = 10,          // Fewer async methods may be consumers that wait for work.

    // What has taken a semaphore is taken to be in the method that waited for it, or in its caller.
    ENTERED_METHODS = 2,
};

// Under load, threads queue at any lock whose holder has lost the processor. That is worth a
// warning only at a lock of the program's own, and nothing at all if only libraries take part.
static struct error *add_held(struct facts *facts, struct findings *findings,
                              const struct lock *lock, struct queue queue)
{
    const struct any_thread *holder = lock_any_holder(lock);
    bool is_blocked = lock_has_blocked_holder(facts, lock);
    bool is_own;
    if (queue_length(queue) < LEAST_NOTED || (!is_blocked && queue.in_own_code == 0))
        return NULL;
    TRY(field_is_own(facts->program, lock->name, &is_own));
    bool is_long = is_blocked ? queue_length(queue) >= LEAST_BEHIND_BLOCKED
                              : holder && is_own && queue.in_own_code >= LEAST_BEHIND_RUNNING;
    struct finding *finding;
    TRY(findings_add(findings, "contention", is_long ? SEVERITY_WARNING : SEVERITY_NOTE, "locks",
                     &finding));
    finding->weight =
        is_long || queue.in_own_code >= LEAST_BEHIND_RUNNING ? USUAL_WEIGHT : MINOR_WEIGHT;
    text_append_queue(&finding->summary, queue);
    text_append(&finding->summary, " for ");
    TRY(lock_append_name(facts->program, lock, &finding->summary));
    text_append_holder(&finding->summary, facts, lock);
    text_append_char(&finding->summary, '.');
    if (holder) {
        text_append_any_thread(&finding->evidence, holder);
        text_append(&finding->evidence, " holds it\n");
    }
    return lock_append_waiters(lock, &finding->evidence);
}

// These are the innermost methods of the program's own in which a semaphore's waiters are.
struct entrance {
    const char *methods[ENTERED_METHODS];
    const char *frame_prefixes[ENTERED_METHODS]; // Each is as in struct pending_task.
    size_t count;
};

static bool entrance_has(const struct entrance *entrance, const char *method)
{
    for (size_t i = 0; method && i < entrance->count; i++) {
        const char *prefix = entrance->frame_prefixes[i];
        if (string_equal(entrance->methods[i], method) ||
            (prefix && string_starts_with(method, prefix)))
            return true;
    }
    return false;
}

static void entrance_add(struct entrance *entrance, const char *method, const char *frame_prefix)
{
    if (!method || entrance->count == ENTERED_METHODS || entrance_has(entrance, method))
        return;
    entrance->frame_prefixes[entrance->count] = frame_prefix;
    entrance->methods[entrance->count++] = method;
}

static const struct task_chain *find_chain(const struct task_chains *chains, uint64_t awaited)
{
    vector_each (chain, &chains->all) {
        for (size_t i = 0; i < (*chain)->members.count; i += (*chain)->length) {
            if ((*chain)->members.items[i] == awaited)
                return *chain;
        }
    }
    return NULL;
}

static struct error *find_entrance(struct program *program, const struct lock *lock,
                                   const struct task_chain *chain, struct entrance *entrance)
{
    for (size_t i = 0; chain && i < chain->length; i++) {
        const struct pending_task *task = &chain->tasks[i];
        if (task->is_own && task->is_method)
            entrance_add(entrance, task->name, task->frame_prefix);
    }
    const struct stack_group *stack =
        !chain && lock->waiters.count ? lock->waiters.items[0]->stack : NULL;
    // A queue of the library's has a semaphore too, on which its consumers wait for work.
    if (!stack || !stack->call || !stack->call->function ||
        !strcasestr(stack->call->function, lock_kind_name(lock->kind)))
        return NULL;
    vector_each (frame, &stack->trace.frames) {
        bool is_own;
        TRY(frame_is_own(program, frame, &is_own));
        if (is_own)
            entrance_add(entrance, frame->function, NULL);
    }
    return NULL;
}

static bool is_anyone_inside(const struct facts *facts, const struct task_chains *chains,
                             const struct task_chain *waiting, const struct entrance *entrance)
{
    vector_each (group, &facts->locks.waits.groups.all) {
        const struct lock *awaited = (*group)->threads.items[0]->awaited;
        if (awaited && awaited->kind == LOCK_SEMAPHORE)
            continue;
        vector_each (frame, &(*group)->trace.frames) {
            if (entrance_has(entrance, frame->function))
                return true;
        }
    }
    vector_each (chain, &chains->all) {
        bool waits_too = waiting && string_equal((*chain)->tasks[0].name, waiting->tasks[0].name);
        for (size_t i = 0; !waits_too && i < (*chain)->length; i++) {
            if (entrance_has(entrance, (*chain)->tasks[i].name))
                return true;
        }
    }
    return false;
}

// An exception that skipped the release may still be on the heap.
static void append_exception(const struct facts *facts, const struct entrance *entrance,
                             struct text *evidence)
{
    vector_each (group, &facts->exceptions.groups) {
        const struct frame *own = &(*group)->site->own;
        if (!own->function || !(*group)->type || !entrance_has(entrance, own->function))
            continue;
        text_format(evidence, "the %s at 0x%" PRIx64 " may have skipped the release in ",
                    (*group)->type, (*group)->address);
        text_append_frame(evidence, own);
        text_append_char(evidence, '\n');
        return;
    }
}

// A semaphore records no holder, so its waiters' methods are searched for one.
static struct error *add_semaphore(struct facts *facts, struct findings *findings,
                                   const struct lock *lock, struct queue queue,
                                   struct task_chains *chains)
{
    if (lock->awaited_task && !chains->keeps_members) {
        chains->keeps_members = true;
        TRY(heap_find_task_chains(facts->heap, chains, &facts->partial));
    }
    const struct task_chain *chain =
        lock->awaited_task ? find_chain(chains, lock->awaited_task) : NULL;
    struct entrance entrance = {0};
    TRY(find_entrance(facts->program, lock, chain, &entrance));
    if (entrance.count == 0)
        return NULL;

    bool is_lost = !is_anyone_inside(facts, chains, chain, &entrance) &&
                   (queue.workers > 0 || queue.async_methods >= LEAST_ASYNC);
    bool is_long = queue.workers + queue.async_methods >= LEAST_BEHIND_RUNNING;
    if (!is_lost && queue_length(queue) < LEAST_NOTED)
        return NULL;
    struct finding *finding;
    TRY(findings_add(findings, is_lost ? "abandoned_lock" : "contention",
                     is_lost || is_long ? SEVERITY_WARNING : SEVERITY_NOTE,
                     queue.threads ? "locks" : "tasks", &finding));
    finding->weight = is_lost || is_long ? USUAL_WEIGHT : MINOR_WEIGHT;
    text_append_queue(&finding->summary, queue);
    text_append(&finding->summary, " for ");
    TRY(lock_append_name(facts->program, lock, &finding->summary));
    text_append(&finding->summary,
                is_lost ? ", which seems never to have been released: nothing else is in "
                        : ", in ");
    text_format(&finding->summary, "%s.", entrance.methods[0]);
    for (size_t i = 0; chain && i < entrance.count; i++)
        text_format(&finding->evidence, "%s %s\n",
                    i ? "which is awaited by" : "the async waiters are in", entrance.methods[i]);
    TRY(lock_append_waiters(lock, &finding->evidence));
    if (is_lost)
        append_exception(facts, &entrance, &finding->evidence);
    return NULL;
}

struct error *find_contention(struct facts *facts, struct findings *findings)
{
    CLEANUP(task_chains_deinit) struct task_chains chains = {0};
    size_t examined = 0;
    vector_each (each, &facts->locks.waits.locks) {
        const struct lock *lock = *each;
        if (lock->waiters.count + lock->async_waiters == 0 || lock->deadlock ||
            lock->is_abandoned || lock_find_head(lock) != lock)
            continue;
        if (lock->kind > LOCK_CLASS && lock->kind != LOCK_SEMAPHORE)
            continue;
        if (examined++ == MOST_EXAMINED)
            return findings_add_gap(findings, "the shorter queues for locks",
                                    error_create(ERROR_REFUSED,
                                                 "over %d locks have waiters; `locks` lists them",
                                                 MOST_EXAMINED));
        if (lock->kind == LOCK_SEMAPHORE)
            TRY(add_semaphore(facts, findings, lock, lock_measure_queue(facts, lock), &chains));
        else
            TRY(add_held(facts, findings, lock, lock_measure_queue(facts, lock)));
    }
    return NULL;
}
