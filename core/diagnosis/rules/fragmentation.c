// This rule finds a heap that is mostly free space between its objects.
#include "core/diagnosis/rules/room.h"
#include "core/diagnosis/rules/rules.h"
#include "core/heap/analysis/free_space.h"

enum {
    LEAST_NOTED = 4 * MIB,
    LEAST_PINNED_WARNED = 64 * MIB,
};

struct error *find_fragmentation(struct facts *facts, struct findings *findings)
{
    const struct footprint *footprint = facts->leaks ? &facts->leaks->footprint : NULL;
    uint64_t size =
        footprint ? footprint->live + footprint->moving + footprint->dead + footprint->free : 0;
    if (!footprint || footprint->free <= size / 2 || footprint->free < LEAST_NOTED)
        return NULL;

    CLEANUP(free_space_deinit) struct free_space space = {0};
    TRY(heap_find_holes(facts->heap, &(struct object_filter){0}, &space, &facts->partial));
    TRY(heap_find_pins(facts->heap, &space, &facts->partial));
    const struct hole *largest_pinned = NULL;
    uint64_t pinned = 0;
    vector_each (hole, &space.holes) {
        if (!hole_is_pinned(facts->heap, &space, hole))
            continue;
        pinned += hole->end - hole->start;
        if (!largest_pinned ||
            hole->end - hole->start > largest_pinned->end - largest_pinned->start)
            largest_pinned = hole;
    }

    // The collector can close the other holes when it needs their room.
    bool is_stuck = pinned >= LEAST_PINNED_WARNED && pinned > size / 2;
    bool is_short = judge_container_room(facts) != SEVERITY_NOTE &&
                    footprint->free >= facts->container.used / 3;
    struct finding *finding;
    TRY(findings_add(findings, "fragmentation",
                     is_stuck || is_short ? SEVERITY_WARNING : SEVERITY_NOTE, "holes", &finding));
    finding->weight = footprint->free;
    text_format(&finding->summary, "%s of the heap's %s is free space, in %s holes",
                spell_size(footprint->free).text, spell_size(size).text,
                spell_count(space.holes.count).text);
    struct heap_object next = {0};
    const char *type;
    if (largest_pinned)
        TRY(hole_find_next(facts->heap, largest_pinned, &next));
    if (next.type) {
        TRY(heap_type_name(facts->heap, next.type, &type));
        text_format(&finding->summary, ", and pinned objects such as a %s keep %s of it open", type,
                    spell_size(pinned).text);
    }
    text_append_char(&finding->summary, '.');
    text_format(&finding->evidence, "Live objects have %s, and garbage %s.\n",
                spell_size(footprint->live).text, spell_size(footprint->dead).text);
    return NULL;
}
