// This rule finds the thread pools whose workers all wait while work queues up.
#include "core/diagnosis/rules/queues.h"
#include "core/diagnosis/rules/rules.h"
#include "core/hangs/sentences.h"

enum {
    // A pool that does I/O is meant to have waiting workers, and so is behind only when it has this
    // many items for each.
    LONG_QUEUE_PER_WORKER = 10
};

static struct error *add_pool(struct facts *facts, struct findings *findings,
                              const struct pool *pool)
{
    const struct thread_pool *counts = &pool->counts;
    const struct waits *waits = &facts->locks.waits;
    const struct any_thread *worker =
        census_find(&waits->census, any_thread_runtime_id(pool->blocked_worker));
    bool awaits_lock = worker && thread_activity(waits, worker) == ACTIVITY_LOCK;
    const struct lock *head = awaits_lock ? lock_find_head(worker->awaited) : NULL;
    bool is_stuck = head && (head->kind > LOCK_CLASS || head->deadlock || head->is_abandoned ||
                             lock_has_blocked_holder(facts, head));

    enum severity severity = SEVERITY_NOTE;
    if (is_stuck)
        severity = counts->queued.bits >= counts->busy.bits ? SEVERITY_CRITICAL : SEVERITY_WARNING;
    else if (counts->queued.bits >= LONG_QUEUE_PER_WORKER * counts->busy.bits)
        severity = SEVERITY_WARNING;

    struct finding *finding;
    TRY(findings_add(findings, "starvation", severity, "tasks", &finding));
    // A library's field says less of a pool than its type does, and the runtime's own function less
    // of a wait than its lock does.
    struct pool shown = *pool;
    bool is_own;
    TRY(field_is_own(facts->program, pool->field, &is_own));
    shown.field = is_own ? pool->field : NULL;
    if (head && pool->blocked_in && pool->blocked_by && !pool->blocked_by->is_managed)
        shown.blocked_by = NULL;
    pool_append_name(&shown, &finding->summary);
    text_format(&finding->summary,
                " is starved, with %s %s queued: ", spell_count(counts->queued.bits).text,
                plural(counts->queued.bits, "item", "items"));
    pool_append_blocker(&shown, &finding->summary);
    if (head && lock_is_held(head) && head->kind <= LOCK_CLASS) {
        text_append(&finding->summary, ", behind ");
        TRY(lock_append_name(facts->program, head, &finding->summary));
        text_append_holder(&finding->summary, facts, head);
    }
    text_append_char(&finding->summary, '.');
    text_format(&finding->evidence, "%s workers, %s busy, %s of them blocked\none of those is ",
                spell_count(counts->workers.bits).text, spell_count(counts->busy.bits).text,
                spell_count(pool->blocked).text);
    text_append_any_thread(&finding->evidence, pool->blocked_worker);
    text_append_char(&finding->evidence, '\n');
    return NULL;
}

struct error *find_starvation(struct facts *facts, struct findings *findings)
{
    vector_each (pool, &facts->pools.all) {
        if (pool->is_starved.bits && pool->blocked_worker)
            TRY(add_pool(facts, findings, pool));
    }
    return NULL;
}
