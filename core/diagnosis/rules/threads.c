// This rule finds platform threads that pile up in one place.
#include "core/diagnosis/rules/rules.h"
#include "core/hangs/sentences.h"
#include "core/threads/roles.h"

enum {
    LEAST_IN_GROUP = 10,
    LEAST_NOTED = 50,
    LEAST_WARNED = 200,
    LEAST_ADDED = 50, // So many more than in an earlier dump make a warning too.
};

// The workers of a few pools are bounded by those, and a thread for each connection by the clients.
// Threads behind a lock are an effect, which another rule explains.
static bool is_expected(const struct facts *facts, const struct stack_group *group)
{
    const struct any_thread *first = group->threads.items[0];
    const char *role = thread_role(facts->program, first);
    if (role && string_equal(role, "pool worker"))
        return facts->pools.all.count < LEAST_NOTED;
    return first->is_virtual || first->partner || (role && !string_equal(role, "timer")) ||
           (first->awaited && lock_is_held(first->awaited));
}

// Threads at one line of the program's own code count together, however the runtime's frames
// differ.
static size_t count_alike(const struct facts *facts, const struct stack_group *group)
{
    size_t count = 0;
    vector_each (each, &facts->locks.waits.groups.all) {
        if (stacks_share_own_place(group, *each) && !is_expected(facts, *each))
            count += (*each)->threads.count;
    }
    return count;
}

struct error *find_thread_leak(struct facts *facts, struct findings *findings)
{
    const struct stack_group *largest = NULL;
    size_t count = 0;
    vector_each (group, &facts->locks.waits.groups.all) {
        if ((*group)->threads.count < LEAST_IN_GROUP || is_expected(facts, *group))
            continue;
        size_t alike = count_alike(facts, *group);
        if (alike > count) {
            largest = *group;
            count = alike;
        }
    }
    if (!largest || count < LEAST_NOTED)
        return NULL;

    const struct any_thread *first = largest->threads.items[0];
    size_t before = facts->earlier ? facts->earlier->totals.threads : 0;
    bool is_many = facts->earlier ? count >= before + LEAST_ADDED ||
                                        (count >= LEAST_WARNED &&
                                         facts->totals.threads >= before + LEAST_ADDED)
                                  : count >= LEAST_WARNED;
    bool is_leak = is_many && thread_activity(&facts->locks.waits, first) != ACTIVITY_IO;
    struct finding *finding;
    TRY(findings_add(findings, "thread_leak", is_leak ? SEVERITY_WARNING : SEVERITY_NOTE,
                     "stack --all --group", &finding));
    text_format(&finding->summary, "%s of the %s threads are at the same place",
                spell_count(count).text, spell_count(facts->totals.threads).text);
    text_append(&finding->summary, largest->own ? "," : "");
    text_append_own_place(&finding->summary, first);
    if (facts->pools.all.count >= LEAST_NOTED)
        text_format(&finding->summary, ", and there are %s thread pools",
                    spell_count(facts->pools.all.count).text);
    if (facts->earlier)
        text_format(&finding->summary, "; the earlier dump has %s threads",
                    spell_count(before).text);
    text_append_char(&finding->summary, '.');
    text_append(&finding->evidence, "one of them is ");
    text_append_any_thread(&finding->evidence, first);
    text_append_char(&finding->evidence, '\n');
    if (facts->totals.has_owners)
        text_format(&finding->evidence, "all stacks together have %s resident\n",
                    spell_size(facts->totals.resident[OWNER_STACKS]).text);
    return NULL;
}
