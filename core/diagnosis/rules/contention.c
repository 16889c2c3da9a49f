// This rule finds the locks at which work queues up, and the semaphores that nobody will release.
#include <inttypes.h>

#include "core/diagnosis/rules/queues.h"
#include "core/diagnosis/rules/rules.h"
#include "core/hangs/sentences.h"
#include "core/hangs/tasks.h"

enum {
    LEAST_NOTED = 3,
    LEAST_BEHIND_BLOCKED = 5,  // So many make a warning if the holder is itself waiting.
    LEAST_BEHIND_RUNNING = 16, // So many make one although it runs.
    LEAST_ASYNC = 10,          // Fewer async methods may be consumers that wait for work.

    // What has taken a semaphore is taken to be in the method that waited for it, or in its caller.
    ENTERED_METHODS = 2,
};

static struct error *add_held(struct facts *facts, struct findings *findings,
                              const struct lock *lock, struct queue queue)
{
    const struct any_thread *holder = lock_any_holder(lock);
    const char *wait = holder ? thread_wait_name(&facts->locks.waits, holder) : NULL;
    if (queue_length(queue) < LEAST_NOTED)
        return NULL;
    bool is_long = queue_length(queue) >= (wait ? LEAST_BEHIND_BLOCKED : LEAST_BEHIND_RUNNING);
    struct finding *finding;
    TRY(findings_add(findings, "contention", is_long ? SEVERITY_WARNING : SEVERITY_NOTE, "locks",
                     &finding));
    finding->weight = is_long ? USUAL_WEIGHT : 1;
    text_append_queue(&finding->summary, queue);
    text_append(&finding->summary, " for ");
    TRY(lock_append_name(facts->program, lock, &finding->summary));
    if (holder) {
        text_format(&finding->summary, ", whose holder, thread %" PRIu64 ", ", holder->id);
        text_format(&finding->summary, wait ? "is itself waiting (%s)" : "is running", wait);
        text_append_own_place(&finding->summary, holder);
        text_append_any_thread(&finding->evidence, holder);
        text_append(&finding->evidence, " holds it\n");
    }
    text_append_char(&finding->summary, '.');
    return lock_append_waiters(lock, &finding->evidence);
}

// These are the innermost methods of the program's own in which a semaphore's waiters are.
struct entrance {
    const char *methods[ENTERED_METHODS];
    size_t count;
};

static bool entrance_has(const struct entrance *entrance, const char *method)
{
    for (size_t i = 0; method && i < entrance->count; i++) {
        if (string_equal(entrance->methods[i], method))
            return true;
    }
    return false;
}

static void entrance_add(struct entrance *entrance, const char *method)
{
    if (method && entrance->count < ENTERED_METHODS && !entrance_has(entrance, method))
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
    for (size_t i = 0; chain && i < chain->length; i++)
        entrance_add(entrance, chain->tasks[i].is_own && chain->tasks[i].is_method
                                   ? chain->tasks[i].name
                                   : NULL);
    const struct stack_group *stack =
        !chain && lock->waiters.count ? lock->waiters.items[0]->stack : NULL;
    // A queue of the library's has a semaphore too, on which its consumers wait for work.
    if (!stack || !stack->call || !stack->call->function ||
        !strcasestr(stack->call->function, lock_kind_name(lock->kind)))
        return NULL;
    vector_each (frame, &stack->trace.frames) {
        bool is_own;
        TRY(frame_is_own(program, frame, &is_own));
        entrance_add(entrance, is_own ? frame->function : NULL);
    }
    return NULL;
}

static bool is_anyone_inside(const struct facts *facts, const struct task_chains *chains,
                             const struct task_chain *waiting, const struct entrance *entrance)
{
    vector_each (thread, &facts->locks.waits.census.all) {
        const struct lock *awaited = (*thread)->awaited;
        vector_each (frame, &(*thread)->stack->trace.frames) {
            if ((!awaited || awaited->kind != LOCK_SEMAPHORE) &&
                entrance_has(entrance, frame->function))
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
    finding->weight = is_lost || is_long ? USUAL_WEIGHT : 1;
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
    text_append(&finding->evidence,
                is_lost ? "If an exception skipped the release, `exceptions` may still have it.\n"
                        : "");
    return NULL;
}

struct error *find_contention(struct facts *facts, struct findings *findings)
{
    CLEANUP(task_chains_deinit) struct task_chains chains = {0};
    vector_each (each, &facts->locks.waits.locks) {
        const struct lock *lock = *each;
        if (lock->waiters.count + lock->async_waiters == 0 || lock->deadlock ||
            lock->is_abandoned || lock_find_head(lock) != lock)
            continue;
        if (lock->kind == LOCK_SEMAPHORE)
            TRY(add_semaphore(facts, findings, lock, lock_measure_queue(facts, lock), &chains));
        else if (lock->kind <= LOCK_CLASS)
            TRY(add_held(facts, findings, lock, lock_measure_queue(facts, lock)));
    }
    return NULL;
}
