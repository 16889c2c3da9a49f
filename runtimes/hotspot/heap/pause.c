#include "runtimes/hotspot/heap/pause.h"

#include "runtimes/hotspot/heap/forwarding.h"
#include "runtimes/hotspot/heap/phase.h"
#include "runtimes/hotspot/heap/spaces.h"

#define CAUGHT "the process was caught in the middle of a collection"

enum {
    // From this version on, G1's full collection makes anew the marks that regions are read by.
    FIRST_TO_REUSE_MARKS = 20
};

struct evacuation {
    struct hotspot *jvm;
    struct heap_map *map;
    struct forwardings *forwardings;
    region_indexes unparsed; // These old regions may end in a buffer that copies have yet to fill.
    bool is_whole;           // Every young region parses, or begins with a copy.
};

static void set_state(struct heap_map *map, enum heap_state state, const char *why)
{
    map->state = state;
    map->why = why;
}

void pause_refuse_heap(struct heap_map *map)
{
    set_state(map, HEAP_UNWALKABLE, CAUGHT ", while old objects were being moved");
}

void pause_forget(struct hotspot *jvm)
{
    if (jvm->forwardings)
        jvm->format.references.resolver = NULL;
    forwardings_destroy(TAKE(jvm->forwardings));
}

static bool is_young(const struct heap_region *region)
{
    return string_equal(region->generation, YOUNG);
}

// A thread that has yet to give up its buffer has a gap at the end of what it has allocated.
static struct error *survey_young(struct evacuation *evacuation, struct heap_region region)
{
    uint64_t end = region.end;
    bool parses;
    vector_each (gap, &evacuation->map->gaps) {
        if (gap->start < region.start || gap->start >= end)
            continue;
        region.end = gap->start;
        TRY(forwardings_add_region(evacuation->forwardings, evacuation->jvm, &region, &parses));
        evacuation->is_whole &= parses;
        region.start = gap->end;
    }
    region.end = end;
    TRY(forwardings_add_region(evacuation->forwardings, evacuation->jvm, &region, &parses));
    evacuation->is_whole &= parses;
    return NULL;
}

// A mixed collection evacuates old regions too, which then count as moving. An unfilled buffer may
// hold the originals of an earlier collection, so a region is believed only if all of it parses.
static struct error *survey_old(struct evacuation *evacuation, size_t index)
{
    struct heap_region *region = &evacuation->map->regions.items[index];
    struct forwardings *forwardings = evacuation->forwardings;
    size_t before = forwardings->all.count;
    bool parses;
    TRY(forwardings_add_region(forwardings, evacuation->jvm, region, &parses));
    if (!parses)
        forwardings->all.count = before;
    region->is_moving = forwardings->all.count > before;
    return parses ? NULL : vector_push(&evacuation->unparsed, index);
}

// Such a buffer may also parse by chance. But a region that takes copies is not being emptied, so
// those that have the copies of young objects are never asked.
static struct error *survey_all_old(struct evacuation *evacuation)
{
    struct heap_map *map = evacuation->map;
    AUTO_VECTOR region_indexes sources = {0};
    for (size_t i = 0; i < map->regions.count; i++) {
        const struct heap_region *region = &map->regions.items[i];
        if (is_young(region) || region->kind)
            continue;
        bool takes_copies = forwardings_first_copy(evacuation->forwardings, region->start,
                                                   region->end) < region->end;
        TRY(vector_push(takes_copies ? &evacuation->unparsed : &sources, i));
    }
    vector_each (index, &sources)
        TRY(survey_old(evacuation, *index));
    forwardings_sort(evacuation->forwardings);
    return NULL;
}

static struct error *survey(struct evacuation *evacuation)
{
    vector_sort_by_key(&evacuation->map->gaps);
    vector_each (region, &evacuation->map->regions) {
        if (is_young(region) && !region->takes_survivors)
            TRY(survey_young(evacuation, *region));
    }
    forwardings_sort(evacuation->forwardings);
    return evacuation->jvm->collector == COLLECTOR_G1 ? survey_all_old(evacuation) : NULL;
}

// G1's survivors of the last collection look like destinations until this one has chosen its
// regions, as do its own once it has freed the originals.
static struct error *check_destinations(struct evacuation *evacuation)
{
    const struct forwardings *forwardings = evacuation->forwardings;
    bool is_idle = forwardings->all.count == 0 && evacuation->jvm->collector == COLLECTOR_G1;
    vector_each (region, &evacuation->map->regions) {
        if (!region->takes_survivors || region->start == region->end)
            continue;
        if (is_idle)
            TRY(survey_young(evacuation, *region));
        else
            evacuation->is_whole &=
                forwardings_first_copy(forwardings, region->start, region->end) == region->start;
    }
    return NULL;
}

// Copies are made from where a region ended before, so all from its first copy on is new. That part
// is dropped, or else kept as a region of its own that is moving.
static struct error *cut_off_copies(struct evacuation *evacuation, bool keeps)
{
    struct heap_map *map = evacuation->map;
    for (size_t i = 0, count = map->regions.count; i < count; i++) {
        struct heap_region *region = &map->regions.items[i];
        uint64_t first =
            forwardings_first_copy(evacuation->forwardings, region->start, region->end);
        struct heap_region copies = *region;
        region->end = first;
        if (!keeps || first == copies.end)
            continue;
        if (first == region->start) {
            *region = copies;
            region->is_moving = true;
            continue;
        }
        region->committed = region->reserved = first - region->start;
        copies.committed = copies.reserved = copies.committed - region->committed;
        copies.start = first;
        copies.is_moving = true;
        TRY(vector_push(&map->regions, copies));
    }
    return NULL;
}

// A region that still does not parse has a buffer whose first copy was being made. One that does
// may have such a buffer too, with dead objects in it.
static struct error *leave_out_unparsed(struct evacuation *evacuation)
{
    vector_each (index, &evacuation->unparsed) {
        struct heap_region *region = &evacuation->map->regions.items[*index];
        size_t before = evacuation->forwardings->all.count;
        bool parses;
        TRY(forwardings_add_region(evacuation->forwardings, evacuation->jvm, region, &parses));
        evacuation->forwardings->all.count = before;
        region->is_moving |= !parses;
        region->takes_survivors = true;
    }
    return NULL;
}

static struct error *show_originals(struct evacuation *evacuation)
{
    struct hotspot *jvm = evacuation->jvm;
    struct heap_map *map = evacuation->map;
    TRY(cut_off_copies(evacuation, false));
    vector_each (region, &map->regions)
        region->is_moving = false;
    if (evacuation->forwardings->all.count > 0)
        jvm->format.references.resolver = &evacuation->forwardings->resolver;
    map->references = jvm->format.references;
    set_state(map, HEAP_UNSETTLED,
              CAUGHT ", so the heap is shown as it was before that, though a copy that was half "
                     "made may be counted too");
    return NULL;
}

static struct error *leave_out_young(struct evacuation *evacuation)
{
    TRY(cut_off_copies(evacuation, true));
    vector_each (region, &evacuation->map->regions)
        region->is_moving |= is_young(region);
    set_state(evacuation->map, HEAP_UNSETTLED, CAUGHT " of the young generation");
    return NULL;
}

static struct error *judge_evacuation(struct evacuation *evacuation, enum pause_phase phase)
{
    const struct forwardings *forwardings = evacuation->forwardings;
    TRY(survey(evacuation));
    TRY(check_destinations(evacuation));
    // G1 frees the regions that it has evacuated one by one, and those without survivors may be
    // last.
    evacuation->map->is_sweeping = phase == PHASE_YOUNG;
    if (phase == PHASE_YOUNG && evacuation->is_whole && forwardings->all.count == 0 &&
        evacuation->unparsed.count == 0) {
        vector_each (region, &evacuation->map->regions)
            region->takes_survivors = false;
        return NULL;
    }
    bool has_originals =
        phase == PHASE_EVACUATING && evacuation->is_whole && !forwardings->lacks_headers;
    TRY(has_originals ? show_originals(evacuation) : leave_out_young(evacuation));
    // Parallel's and Serial's old space may end in a buffer whose first copy was being made.
    vector_each (region, &evacuation->map->regions)
        region->takes_survivors = !is_young(region) && evacuation->jvm->collector != COLLECTOR_G1;
    return leave_out_unparsed(evacuation);
}

static void judge_full_collection(const struct hotspot *jvm, enum pause_phase phase,
                                  struct heap_map *map)
{
    vector_each (region, &map->regions) {
        if (jvm->version >= FIRST_TO_REUSE_MARKS)
            region->marked_until = 0;
        // The plan may be written over dead objects.
        region->takes_survivors = phase > PHASE_MARKING;
    }
    if (phase == PHASE_PLANNING)
        set_state(map, HEAP_UNSETTLED,
                  CAUGHT ", which had moved nothing, but may have overwritten dead objects");
    else if (phase == PHASE_RELINKING)
        set_state(map, HEAP_RELINKING,
                  CAUGHT ", which was giving references the addresses that objects were to get");
    else if (phase == PHASE_COMPACTING)
        pause_refuse_heap(map);
}

struct error *pause_judge_heap(struct hotspot *jvm, struct heap_map *map)
{
    enum pause_phase phase;
    if (jvm->version < FIRST_MODERN_JDK) {
        set_state(map, HEAP_UNWALKABLE, CAUGHT ", which cannot be read on JDK 8 and 11");
        return NULL;
    }
    TRY(pause_find_phase(jvm, &phase));
    set_state(map, HEAP_AT_REST, NULL);
    map->is_sweeping = true;
    if (phase == PHASE_UNKNOWN) {
        set_state(map, HEAP_UNWALKABLE,
                  CAUGHT ", and no symbol of libjvm.so says whether objects were being moved");
    } else if (phase == PHASE_EVACUATING || phase == PHASE_YOUNG) {
        TRY(forwardings_create(&jvm->forwardings));
        struct evacuation evacuation = {jvm, map, jvm->forwardings, .is_whole = true};
        struct error *error = judge_evacuation(&evacuation, phase);
        vector_deinit(&evacuation.unparsed);
        return error;
    } else if (phase == PHASE_STILL) {
        vector_each (region, &map->regions)
            region->takes_survivors = false;
    } else {
        judge_full_collection(jvm, phase, map);
    }
    return NULL;
}
