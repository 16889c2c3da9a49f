// These rules find a heap or a container that is nearly full, and a collector that works too hard.
#include "core/base/percent.h"
#include "core/diagnosis/rules/room.h"
#include "core/diagnosis/rules/rules.h"

enum {
    LEAST_FULL_COLLECTIONS = 20
};

static struct error *add_heap(struct facts *facts, struct findings *findings,
                              enum severity severity)
{
    struct finding *finding;
    uint64_t live = firm_live_bytes(facts);
    TRY(findings_add(findings, "near_limit", severity, "generations", &finding));
    text_format(&finding->summary, "Live objects fill %s, %g%% of the heap's limit of %s",
                spell_size(live).text, percent_of_whole(live, facts->heap_limit),
                spell_size(facts->heap_limit).text);
    return finding_explain_heap(findings, finding, facts);
}

static struct error *add_container(struct facts *facts, struct findings *findings,
                                   enum severity severity)
{
    const struct container_memory *container = &facts->container;
    const uint64_t *resident = facts->totals.resident;
    uint64_t heap = resident[OWNER_OBJECTS] + resident[OWNER_HEAP_FREE] + resident[OWNER_HEAP];
    uint64_t whole = 0;
    for (enum memory_owner owner = 0; owner < OWNER_COUNT; owner++)
        whole += owner == OWNER_FILES ? 0 : resident[owner];

    struct finding *finding;
    TRY(findings_add(findings, "near_limit", severity, "rss", &finding));
    struct text *summary = &finding->summary;
    text_format(
        summary, "The container uses %s, %g%% of its limit of %s", spell_size(container->used).text,
        percent_of_whole(container->used, container->limit), spell_size(container->limit).text);
    if (facts->totals.has_owners)
        text_format(&finding->evidence,
                    "Without mapped files the process has %s, of which %s is the heap's.\n",
                    spell_size(whole).text, spell_size(heap).text);
    if (facts->program->instance && facts->heap_limit > container->limit)
        text_format(&finding->evidence,
                    "The heap's own limit is higher, at %s, so the kernel will act first.\n",
                    spell_size(facts->heap_limit).text);

    if (facts->totals.has_owners && whole < container->used / 2)
        text_format(summary, ", though this process has only %s of that.", spell_size(whole).text);
    else if (resident[largest_native_owner(facts)] > heap)
        finding_explain_native(finding, facts);
    else if (facts->leaks && facts->totals.live < heap / 3)
        text_format(summary, ": the heap has %s, of which only %s is live.", spell_size(heap).text,
                    spell_size(facts->totals.live).text);
    else
        return finding_explain_heap(findings, finding, facts);
    return NULL;
}

struct error *find_near_limit(struct facts *facts, struct findings *findings)
{
    vector_each (finding, &findings->all) {
        if (string_equal((*finding)->name, "out_of_memory") && (*finding)->holder)
            return NULL;
    }
    enum severity of_heap = judge_heap_room(facts);
    enum severity of_container = judge_container_room(facts);
    if (of_container != SEVERITY_NOTE && of_container <= of_heap)
        return add_container(facts, findings, of_container);
    return of_heap == SEVERITY_NOTE ? NULL : add_heap(facts, findings, of_heap);
}

// A program that is idle, and asks for a collection now and then, has the same counts. So they make
// a warning only if the heap is also short of room.
struct error *find_collector_pressure(struct facts *facts, struct findings *findings)
{
    uint64_t full = facts->full_collections;
    bool is_tight = facts->heap_limit && firm_live_bytes(facts) >= facts->heap_limit / 3 * 2;
    if (full < LEAST_FULL_COLLECTIONS || full > facts->collections ||
        (!is_tight && full < facts->collections / 2))
        return NULL;
    struct finding *finding;
    TRY(findings_add(findings, "collector_pressure", is_tight ? SEVERITY_WARNING : SEVERITY_NOTE,
                     "gc", &finding));
    text_format(&finding->summary, "%s of the %s collections so far took in the oldest generation",
                spell_count(full).text, spell_count(facts->collections).text);
    if (is_tight)
        text_format(&finding->summary, ", and live objects fill %g%% of the heap's limit",
                    percent_of_whole(firm_live_bytes(facts), facts->heap_limit));
    text_append_char(&finding->summary, '.');

    struct collection last = {0};
    TRY(error_keep_fatal(program_call(facts->program, "collections", collector.collection, &last)));
    if (last.explanation.kind == CELL_TEXT)
        text_format(&finding->evidence, "The latest ran because %s.\n", last.explanation.text);
    text_append(&finding->evidence,
                "On the running process, `gctrace --stacks` shows what causes them.\n");
    return NULL;
}
