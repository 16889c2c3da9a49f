// This rule finds a finalizer that keeps all others from running.
#include <inttypes.h>

#include "core/diagnosis/rules/rules.h"
#include "core/hangs/sentences.h"
#include "core/threads/roles.h"

enum {
    LEAST_BEHIND_BLOCKED = 100,
    LEAST_BEHIND_RUNNING = 10000, // A finalizer that runs may only be working through a burst.
};

static struct error *count_ready(void *context, const struct finalizable *finalizable)
{
    *(uint64_t *)context += finalizable->is_ready;
    return NULL;
}

static struct error *add_finalizer(struct facts *facts, struct findings *findings,
                                   const struct any_thread *thread, bool is_running)
{
    uint64_t ready = 0;
    TRY(program_call(facts->program, "finalizers", collector.finalizable, count_ready, &ready));
    bool is_long = ready >= (is_running ? LEAST_BEHIND_RUNNING : LEAST_BEHIND_BLOCKED);
    if (!is_long && (is_running || !thread->stack->own))
        return NULL;

    struct finding *finding;
    TRY(findings_add(findings, "blocked_finalizer", is_long ? SEVERITY_WARNING : SEVERITY_NOTE, "",
                     &finding));
    text_format(&finding->next, "stack --thread %" PRIu64, thread->id);
    text_append(&finding->summary,
                is_running ? "The finalizer thread is busy" : "The finalizer thread is blocked");
    text_append_own_place(&finding->summary, thread);
    text_format(&finding->summary, ", and %s dead %s for it", spell_count(ready).text,
                plural(ready, "object waits", "objects wait"));
    uint64_t held = 0;
    for (size_t i = 0; facts->leaks && i < facts->leaks->all.count; i++) {
        const struct leak *leak = &facts->leaks->all.items[i];
        held += leak->root->kind == ROOT_FINALIZER ? leak->suspect->retained : 0;
    }
    if (held > 0)
        text_format(&finding->summary, ", with %s", spell_size(held).text);
    text_append_char(&finding->summary, '.');
    text_append_any_thread(&finding->evidence, thread);
    text_format(&finding->evidence, is_running ? " is running\n" : " waits: %s\n",
                thread_wait_name(&facts->locks.waits, thread));
    return NULL;
}

struct error *find_blocked_finalizer(struct facts *facts, struct findings *findings)
{
    if (!facts->heap || !program_offers(facts->program, collector.finalizable))
        return NULL;
    vector_each (thread, &facts->locks.waits.census.all) {
        const char *role = (*thread)->is_virtual ? NULL : thread_role(facts->program, *thread);
        enum activity activity = thread_activity(&facts->locks.waits, *thread);
        // An idle finalizer thread of .NET's polls, and has no managed frame of the program's.
        bool is_at_work = (*thread)->stack->own || activity == ACTIVITY_LOCK;
        if (role && string_equal(role, "finalizer") && is_at_work)
            TRY(add_finalizer(facts, findings, *thread, activity == ACTIVITY_RUNNING));
    }
    return NULL;
}
