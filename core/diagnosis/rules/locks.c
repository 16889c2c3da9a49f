// These rules find what can never go on: deadlocks, locks whose holders have ended, and a safepoint
// that some thread does not reach.
#include <inttypes.h>

#include "core/diagnosis/rules/queues.h"
#include "core/diagnosis/rules/rules.h"
#include "core/hangs/sentences.h"
#include "core/stack/thread_label.h"

enum {
    NAMED_LOCKS = 3,
    MOST_FINDINGS = 20, // This holds for each kind.
};

static struct error *add_deadlock(struct facts *facts, struct findings *findings,
                                  const struct deadlock *cycle)
{
    struct finding *finding;
    TRY(findings_add(findings, "deadlock", SEVERITY_CRITICAL, "locks", &finding));
    struct text *summary = &finding->summary;
    size_t named = min_u64(cycle->count, NAMED_LOCKS);
    if (cycle->count == 1)
        text_append(summary, "One thread waits for itself, over ");
    else
        text_format(summary, "%zu threads are deadlocked over ", cycle->count);
    for (size_t i = 0; i < named; i++) {
        text_append(summary, i == 0 ? "" : i + 1 == cycle->count ? " and " : ", ");
        TRY(lock_append_name(facts->program, cycle->threads[i]->awaited, summary));
    }
    if (named < cycle->count)
        text_format(summary, " and %zu more", cycle->count - named);

    const struct lock *lock = cycle->threads[0]->awaited;
    struct queue behind = lock_measure_queue(facts, lock);
    if (queue_length(behind) > 0) {
        text_append(summary, ", and ");
        text_append_queue(summary, behind);
        text_append(summary, " behind them");
    }
    text_append_char(summary, '.');
    return deadlock_append_steps(facts->program, cycle, "", &finding->evidence);
}

static void note_rest(struct findings *findings, size_t count)
{
    if (count > MOST_FINDINGS)
        text_format(&(*vector_last(&findings->all))->evidence, "`locks` lists %zu more like it.\n",
                    count - MOST_FINDINGS);
}

struct error *find_deadlocks(struct facts *facts, struct findings *findings)
{
    const deadlocks *cycles = &facts->locks.deadlocks;
    for (size_t i = 0; i < min_u64(cycles->count, MOST_FINDINGS); i++)
        TRY(add_deadlock(facts, findings, &cycles->items[i]));
    note_rest(findings, cycles->count);

    const struct partial *unfollowed = &facts->locks.unfollowed;
    struct finding *gap;
    if (!is_partial(unfollowed))
        return NULL;
    TRY(findings_add(findings, GAP_FINDING, SEVERITY_NOTE, "locks --known", &gap));
    gap->weight = 0;
    text_format(&gap->summary,
                "coredig could not follow what %s %s for, so it cannot rule out a deadlock there.",
                spell_count(unfollowed->places).text,
                plural(unfollowed->places, "thread waits", "threads wait"));
    text_format(&gap->evidence, "%s\n", unfollowed->cause);
    return NULL;
}

struct error *find_abandoned_locks(struct facts *facts, struct findings *findings)
{
    size_t count = 0;
    vector_each (each, &facts->locks.waits.locks) {
        const struct lock *lock = *each;
        if (!lock->is_abandoned || count++ >= MOST_FINDINGS)
            continue;
        struct finding *finding;
        struct queue queue = lock_measure_queue(facts, lock);
        TRY(findings_add(findings, "abandoned_lock",
                         queue_length(queue) ? SEVERITY_CRITICAL : SEVERITY_NOTE, "locks",
                         &finding));
        text_append(&finding->summary, "A thread ended without releasing ");
        TRY(lock_append_name(facts->program, lock, &finding->summary));
        text_append(&finding->summary, ", and ");
        if (queue_length(queue) > 0)
            text_append_queue(&finding->summary, queue);
        text_append(&finding->summary,
                    queue_length(queue) ? " for it." : "nothing waits for it yet.");
        text_append(&finding->evidence, "its holder");
        text_append_thread_name(&finding->evidence, lock->ended_name);
        text_append(&finding->evidence, " has ended\n");
        TRY(lock_append_waiters(lock, &finding->evidence));
    }
    note_rest(findings, count);
    return NULL;
}

struct error *find_stuck_safepoint(struct facts *facts, struct findings *findings)
{
    vector_each (each, &facts->locks.waits.locks) {
        const struct lock *lock = *each;
        const struct any_thread *late = lock_any_holder(lock);
        if (lock->kind != LOCK_SAFEPOINT || !late)
            continue;
        // At the start of every safepoint, some threads have yet to notice it. Where one is in a
        // library's code or none has stopped yet, that is the likelier cause.
        bool is_stuck = lock->readers.count <= lock->waiters.count && late->stack->own;
        struct finding *finding;
        TRY(findings_add(findings, "stuck_safepoint", is_stuck ? SEVERITY_WARNING : SEVERITY_NOTE,
                         "locks", &finding));
        text_format(&finding->summary,
                    "The runtime is stopping all threads, and waits for thread %" PRIu64, late->id);
        text_append_own_place(&finding->summary, late);
        if (lock->readers.count > 1)
            text_format(&finding->summary, " and %zu more", lock->readers.count - 1);
        text_append_char(&finding->summary, '.');
        text_append_any_thread(&finding->evidence, late);
        text_append(&finding->evidence,
                    " has not reached the safepoint\n"
                    "One moment does not show for how long; a second dump would.\n");
    }
    return NULL;
}
