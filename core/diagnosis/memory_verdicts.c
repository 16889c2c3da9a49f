#include "core/diagnosis/memory_verdicts.h"

// Less than this is no one's problem, whatever share it is.
#define LEAST_NOTABLE_IN_HEAP (4 * MIB)
#define LEAST_NOTABLE_OUTSIDE (64 * MIB)

struct memory_verdict footprint_judge_waste(const struct footprint *footprint)
{
    uint64_t dead = footprint->has_lost_references ? 0 : footprint->dead;
    uint64_t waste = dead + footprint->free;
    uint64_t size = footprint->live + footprint->moving + footprint->dead + footprint->free;
    bool is_mostly_dead = dead > size / 2 && dead >= LEAST_NOTABLE_IN_HEAP;
    if (is_mostly_dead && footprint->lacks_roots)
        return (struct memory_verdict){"garbage",
                                       "most of the heap has no root in the dump",
                                       dead,
                                       "of",
                                       size,
                                       "that is garbage, or held by classes as reflection's caches "
                                       "are; `histogram --dead` shows it"};
    if (is_mostly_dead)
        return (struct memory_verdict){
            "garbage",
            "the heap is mostly garbage",
            dead,
            "of",
            size,
            footprint->is_traced ? "a collection would free it"
                                 : "a collection would free it, and `histogram --dead` shows it"};
    if (footprint->free > size / 2 && footprint->free >= LEAST_NOTABLE_IN_HEAP)
        return (struct memory_verdict){
            "free", "the heap is mostly free space",       footprint->free, "of",
            size,   "`holes` shows where it is fragmented"};
    if (waste > size / 2 && waste >= 2 * LEAST_NOTABLE_IN_HEAP)
        return (struct memory_verdict){"garbage_and_free",
                                       "the heap is mostly garbage and free space",
                                       waste,
                                       "of",
                                       size,
                                       "`histogram --dead` and `generations` show them"};
    return (struct memory_verdict){0};
}

struct memory_verdict footprint_judge_outside(const struct footprint *footprint)
{
    if (footprint->outside <= footprint->committed || footprint->outside < LEAST_NOTABLE_OUTSIDE)
        return (struct memory_verdict){0};
    return (struct memory_verdict){"outside",
                                   "most of the process's memory is outside the managed heap",
                                   footprint->outside,
                                   "beside the heap's",
                                   footprint->committed,
                                   "`rss` says what has it"};
}

void text_append_verdict(struct text *text, const struct memory_verdict *verdict)
{
    text_format(text, "%s: ", verdict->claim);
    text_append_size(text, verdict->part);
    text_format(text, " %s ", verdict->beside);
    text_append_size(text, verdict->whole);
    text_format(text, "; %s", verdict->advice);
}
