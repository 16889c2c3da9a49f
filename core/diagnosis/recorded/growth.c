// This rule finds a heap that is larger after each collection, to the end of the recording.
//
// A generational heap also rises while garbage waits for a collection of the old generation, and
// then falls. So a rise counts only if it goes well past all that came before it, or if the troughs
// themselves rise. Until the old generation has been collected, it must also be far more than a
// healthy program promotes.

#include <math.h>

#include "core/diagnosis/recorded/rules.h"
#include "core/events/recorded_stack.h"

enum {
    LEAST_POINTS = 4,
    LEAST_TROUGHS = 3,
    MOST_STEPS = 6,
    LEAST_GROWTH = 8 * MIB,
    LEAST_GROWTH_AT_START_UP = 16 * MIB,
    LEAST_UNPROVEN_GROWTH = 32 * MIB,
    MOST_PROMOTED_PERCENT = 5,
    LEAST_SURVIVORS = 4,
};

typedef VECTOR(struct point) floors;

struct rise {
    const struct point *first;
    const struct point *last;
};

static double growth_of(struct rise rise)
{
    return rise.last->value - rise.first->value;
}

// The rise begins at the last point that is about as low as any.
static struct rise find_final_rise(const floors *all)
{
    struct rise rise = {all->items, vector_last(all)};
    double lowest = rise.last->value;
    vector_each (point, all)
        lowest = point->value < lowest ? point->value : lowest;
    vector_each (point, all) {
        if (point->value <= lowest + (rise.last->value - lowest) / 20)
            rise.first = point;
    }
    return rise;
}

// Each part of the rise must stay above the part before it.
static bool is_steady(struct rise rise)
{
    size_t count = (size_t)(rise.last - rise.first) + 1;
    size_t steps = min_u64(count, MOST_STEPS);
    double below = 0;
    for (size_t step = 0; step < steps; step++) {
        const struct point *lowest = rise.first + step * count / steps;
        for (const struct point *at = lowest; at < rise.first + (step + 1) * count / steps; at++)
            lowest = at->value < lowest->value ? at : lowest;
        if (step > 0 && lowest->value < below + growth_of(rise) / 50)
            return false;
        below = lowest->value;
    }
    return true;
}

// What has warmed up, as a cache does, has stopped growing towards the end.
static bool goes_on(struct rise rise, uint64_t end_ns)
{
    uint64_t span = max_u64(end_ns, rise.last->time_ns) - rise.first->time_ns;
    const struct point *late = rise.last;
    while (late > rise.first && late->time_ns > rise.first->time_ns + span / 3 * 2)
        late--;
    return rise.last->value - late->value >= growth_of(rise) / 8;
}

static bool is_leak(const struct examination *examination, const floors *all, size_t least_points,
                    struct rise *result)
{
    if (all->count < least_points)
        return false;
    struct rise rise = *result = find_final_rise(all);
    bool is_starting = examination_is_start_up(examination, rise.last->time_ns);
    if ((size_t)(rise.last - rise.first) + 1 < least_points ||
        growth_of(rise) < (is_starting ? LEAST_GROWTH_AT_START_UP : LEAST_GROWTH) ||
        growth_of(rise) < rise.first->value / 4)
        return false;
    for (const struct point *earlier = all->items; earlier < rise.first; earlier++) {
        if (earlier->value > rise.last->value - growth_of(rise) / 2)
            return false;
    }
    return is_steady(rise) && goes_on(rise, excerpt_end(examination->excerpt));
}

struct survivor_site {
    const char *place;
    size_t count;
};

struct survivor_count {
    struct map by_place;
    struct survivor_site *most;
    size_t all;
    struct arena arena;
};

static void survivor_count_deinit(struct survivor_count *count)
{
    map_deinit(&count->by_place);
    arena_deinit(&count->arena);
}

static struct error *count_survivor(void *context, const struct observation *observation)
{
    struct survivor_count *count = context;
    const struct event_frame *frame = event_stack_site(observation->occurrence.stack);
    AUTO_TEXT struct text place = {0};
    count->all++;
    if (!frame)
        return NULL;
    text_append_event_frame(&place, frame);
    struct survivor_site *site = map_get_name(&count->by_place, text_string(&place));
    if (!site) {
        site = ALLOCATED(arena_new(&count->arena, struct survivor_site, 1));
        site->place = ALLOCATED(text_keep(&place, &count->arena));
        TRY(map_put_name(&count->by_place, site->place, site));
    }
    site->count++;
    if (!count->most || site->count > count->most->count)
        count->most = site;
    return NULL;
}

// What was made after the last collection has yet to show that it survives.
static struct error *count_survivors(const struct examination *examination, struct rise rise,
                                     struct survivor_count *count)
{
    struct excerpt during = *examination->excerpt;
    during.from_ns = rise.first->time_ns;
    during.to_ns = rise.last->time_ns;
    struct observation_query query = {OBSERVATION_BIT(OBSERVED_SURVIVOR), true, count_survivor,
                                      .context = count};
    return excerpt_each_observation(&during, &query);
}

struct proof {
    bool is_proven; // Collections of all objects have left most of the rise.
    double allocated;
};

static struct proof weigh_rise(const struct examination *examination, struct rise rise)
{
    const char *oldest = examination->excerpt->facts.oldest_generation;
    const struct stop_log *log = &examination->stops;
    struct proof proof = {0};
    double left = rise.first->value;
    vector_each (each, &log->collections) {
        struct cell generation = each->collection->generation;
        struct cell after = stop_heap_after(log, each);
        if (each->end_ns <= rise.first->time_ns || after.kind == CELL_UNKNOWN)
            continue;
        proof.allocated += fmax(cell_as_real(stop_heap_before(log, each)) - left, 0);
        left = cell_as_real(after);
        // A concurrent collection may only mark, and leave the freeing to the next ones.
        if (each->collection->background.bits && vector_last(&log->collections) - each < MOST_STEPS)
            continue;
        proof.is_proven |= oldest && generation.kind == CELL_TEXT &&
                           string_equal(generation.text, oldest) &&
                           left >= rise.first->value + growth_of(rise) / 2;
    }
    return proof;
}

static struct error *report(const struct examination *examination, struct rise rise,
                            bool is_of_troughs, struct findings *findings)
{
    struct proof proof = weigh_rise(examination, rise);
    bool is_proven = proof.is_proven || is_of_troughs;
    bool is_steep = 100 * growth_of(rise) > MOST_PROMOTED_PERCENT * proof.allocated;
    bool has_doubled = growth_of(rise) >= rise.first->value;
    if (!is_proven && !is_steep && (!has_doubled || growth_of(rise) < LEAST_UNPROVEN_GROWTH))
        return NULL;
    CLEANUP(survivor_count_deinit) struct survivor_count survivors = {0};
    TRY(count_survivors(examination, rise, &survivors));
    const struct survivor_site *site = survivors.most;
    bool has_site = site && site->count >= LEAST_SURVIVORS;
    bool is_grave = is_proven || (is_steep && has_doubled);
    struct finding *finding;
    struct verdict verdict = {"leak",
                              is_grave ? SEVERITY_WARNING : SEVERITY_NOTE,
                              USUAL_WEIGHT,
                              rise.first->time_ns,
                              rise.last->time_ns,
                              has_site ? "profile alloc --live" : "gctrace"};
    TRY(examination_add(examination, findings, verdict, &finding));
    struct text *summary = &finding->summary;
    text_format(summary, "The heap's size after collections kept rising, from %s to %s, ",
                spell_size(amount_as_whole(rise.first->value)).text,
                spell_size(amount_as_whole(rise.last->value)).text);
    text_append_when(summary, rise.first->time_ns, rise.last->time_ns);
    text_append_char(summary, '.');
    if (!is_proven)
        text_append(summary, " No collection of old objects has yet shown that this is alive.");
    if (has_site && 2 * site->count > survivors.all)
        text_format(summary, " Of %zu sampled objects that survived, %zu were made in %s.",
                    survivors.all, site->count, site->place);
    text_format(&finding->evidence, "the rise is over %s %s, and is %.1f%% of what was allocated\n",
                spell_count((uint64_t)(rise.last - rise.first) + 1).text,
                is_of_troughs ? "troughs" : "collections",
                100 * growth_of(rise) / fmax(proof.allocated, growth_of(rise)));
    if (examination_is_start_up(examination, rise.last->time_ns) &&
        examination->excerpt->facts.process_start_ns)
        text_append(&finding->evidence,
                    "the process was in its first minute, and may have been warming up\n");
    text_append(&finding->evidence, "`leaks` on a dump says what holds the objects\n");
    return NULL;
}

struct error *find_rising_heap(struct examination *examination, struct findings *findings)
{
    AUTO_VECTOR floors all = {0};
    AUTO_VECTOR floors troughs = {0};
    vector_each (collection, &examination->stops.collections) {
        struct cell after = stop_heap_after(&examination->stops, collection);
        if (after.kind != CELL_UNKNOWN)
            TRY(vector_push(&all, (struct point){collection->end_ns, cell_as_real(after)}));
    }
    vector_sort_by_key(&all);
    for (size_t i = 1; i < all.count; i++) {
        double value = all.items[i].value;
        if (value < 0.9 * all.items[i - 1].value &&
            (i + 1 == all.count || value <= all.items[i + 1].value))
            TRY(vector_push(&troughs, all.items[i]));
    }
    struct rise rise;
    if (is_leak(examination, &troughs, LEAST_TROUGHS, &rise))
        return report(examination, rise, true, findings);
    return is_leak(examination, &all, LEAST_POINTS, &rise)
               ? report(examination, rise, false, findings)
               : NULL;
}
