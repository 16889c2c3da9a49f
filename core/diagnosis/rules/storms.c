// This rule finds one place that throws exceptions by the thousand. Those that were caught stay on
// the heap as garbage until the next collection.
#include <inttypes.h>

#include "core/diagnosis/rules/rules.h"

enum {
    LEAST_NOTED = 200,
    LEAST_WARNED = 1000,
    MOST_GARBAGE_EACH =
        16 * KIB, // With more garbage for each, throwing is a small part of the work.
};

struct error *find_exception_storm(struct facts *facts, struct findings *findings)
{
    // Messages often have an id in them, so groups count together by their place.
    CLEANUP(map_deinit) struct map counts = {0};
    CLEANUP(arena_deinit) struct arena arena = {0};
    const struct exception_group *worst = NULL;
    uint64_t most = 0;
    vector_each (each, &facts->exceptions.groups) {
        const struct exception_group *group = *each;
        uint64_t *count = map_get(&counts, (uintptr_t)group->site);
        if (!count) {
            count = ALLOCATED(arena_new(&arena, uint64_t, 1));
            TRY(map_put(&counts, (uintptr_t)group->site, count));
        }
        *count += group->count;
        bool was_thrown = group->site->thrower.function || group->site->thrower.address;
        if (was_thrown && group->type && *count > most) {
            worst = worst && worst->site == group->site ? worst : group;
            most = *count;
        }
    }
    if (!worst || most < LEAST_NOTED)
        return NULL;

    bool is_storm = most >= LEAST_WARNED &&
                    (!facts->leaks || facts->leaks->footprint.dead / most <= MOST_GARBAGE_EACH);
    const struct throw_site *site = worst->site;
    struct finding *finding;
    TRY(findings_add(findings, "exception_storm", is_storm ? SEVERITY_WARNING : SEVERITY_NOTE,
                     "exceptions", &finding));
    finding->weight = is_storm ? USUAL_WEIGHT : MINOR_WEIGHT;
    text_format(&finding->summary, "The heap has %s exceptions, such as a %s, that were thrown in ",
                spell_count(most).text, worst->type);
    text_append_frame(&finding->summary, &site->thrower);
    if (site->own.function && site->own.function != site->thrower.function) {
        text_append(&finding->summary, ", under ");
        text_append_frame(&finding->summary, &site->own);
    }
    text_append_char(&finding->summary, '.');
    text_format(&finding->evidence, "one is at 0x%" PRIx64 ": %.200s", worst->address,
                worst->message ? worst->message : "it has no message");
    text_end_line(&finding->evidence, 0);
    return NULL;
}
