#include "runtimes/dotnet/regions/collecting.h"

#include "runtimes/dotnet/regions/plan.h"
#include "runtimes/dotnet/regions/unlisted.h"

#define CAUGHT "the process was caught in the middle of a collection"

// Without the runtime's binary these are unknown, and the worst is assumed.
struct intent {
    uint64_t condemned;
    uint64_t may_compact; // The collector clears this once it has decided to sweep.
    uint64_t compacts_large;
    bool is_known;
};

static struct error *read_intent(struct dotnet_gc *gc, struct intent *intent)
{
    struct layout *layout = &gc->layout;
    const size_t size = sizeof(uint32_t);
    uint64_t settings;
    *intent = (struct intent){.condemned = GC_OLDEST, .may_compact = true};
    struct error *error = layout_get(layout, GC_SETTINGS, &settings);
    if (error)
        return error_keep_fatal(error);
    intent->is_known = true;
    TRY(layout_read(layout, GC_SETTINGS_GENERATION, settings, size, &intent->condemned));
    TRY(layout_read(layout, GC_SETTINGS_COMPACTION, settings, size, &intent->may_compact));
    return layout_read(layout, GC_SETTINGS_LOH_COMPACTION, settings, size, &intent->compacts_large);
}

void gc_refuse_heap(struct heap_map *map)
{
    map->state = HEAP_UNWALKABLE;
    map->why = CAUGHT ", while old objects were being moved";
}

static void unsettle(struct heap_map *map, const char *why)
{
    map->state = HEAP_UNSETTLED;
    map->why = why;
}

// The generations of one segment are planned as one.
static struct error *list_condemned(struct dotnet_gc *gc, const region_origins *origins,
                                    const struct heap_map *map, uint64_t condemned,
                                    planned_spans *spans)
{
    uint64_t previous = 0;
    for (size_t i = 0; i < origins->count; i++) {
        const struct region_origin *origin = &origins->items[i];
        const struct heap_region *region = &map->regions.items[i];
        if (origin->generation > condemned || string_equal(region->generation, "frozen"))
            continue;
        if (origin->segment != previous) {
            struct planned_span span = {.start = region->start};
            TRY(layout_read_word(&gc->layout, GC_SEGMENT_PLAN_ALLOCATED, origin->segment,
                                 &span.planned_end));
            TRY(vector_push(spans, span));
        }
        vector_last(spans)->end = region->end;
        previous = origin->segment;
    }
    vector_sort_by_key(spans);
    return NULL;
}

// As a collection ends, it passes regions from list to list, so one may be met twice.
static void drop_repeated_regions(struct heap_map *map)
{
    size_t kept = 0;
    vector_sort_by_key(&map->regions);
    vector_each (region, &map->regions) {
        struct heap_region *last = kept ? &map->regions.items[kept - 1] : NULL;
        if (last && last->start == region->start && last->end == region->end)
            last->is_moving = true;
        else
            map->regions.items[kept++] = *region;
    }
    map->regions.count = kept;
}

static void leave_out(const region_origins *origins, unsigned youngest, uint64_t oldest,
                      struct heap_map *map)
{
    for (size_t i = 0; i < origins->count; i++) {
        unsigned generation = origins->items[i].generation;
        map->regions.items[i].is_moving |= generation >= youngest && generation <= oldest;
    }
}

static struct error *judge_plan(struct dotnet_gc *gc, const region_origins *origins,
                                struct heap_map *map)
{
    struct intent intent;
    enum plan_progress progress;
    AUTO_VECTOR planned_spans spans = {0};
    TRY(read_intent(gc, &intent));
    TRY(list_condemned(gc, origins, map, intent.condemned, &spans));
    TRY(plan_read(gc, &spans, map, &progress));
    bool is_young = intent.condemned < GC_OLDEST;
    for (size_t i = 0; is_young && i < origins->count; i++)
        map->regions.items[i].takes_survivors =
            origins->items[i].generation == intent.condemned + 1;

    bool stays = intent.is_known && !is_young && !intent.compacts_large && progress == PLAN_STAYS;
    if (progress == PLAN_UNDER_WAY || !intent.may_compact || stays) {
        map->is_sweeping = true;
        unsettle(map, CAUGHT ", which had moved nothing, but had overwritten some dead objects, "
                             "and perhaps the neighbours of pinned ones");
    } else if (is_young) {
        leave_out(origins, 0, intent.condemned, map);
        unsettle(map, CAUGHT " of the young generations");
    } else if (intent.is_known && progress != PLAN_CARRIED_OUT) {
        if (intent.compacts_large)
            leave_out(origins, GC_OLDEST + 1, GC_OLDEST + 1, map);
        map->state = HEAP_RELINKING;
        map->why = CAUGHT ", which was giving references the addresses that objects were to get";
    } else {
        gc_refuse_heap(map);
        if (!intent.is_known)
            map->why = CAUGHT ", and only the runtime's binary, which --debug-dir can give, says "
                              "which objects were being moved";
    }
    return NULL;
}

struct error *gc_judge_collection(struct dotnet_gc *gc, const struct gc_activity *activity,
                                  const region_origins *origins, struct heap_map *map)
{
    map->is_sweeping = activity->sweeping;
    if (map->is_glimpse) {
        if (activity->moving)
            gc_refuse_heap(map);
        return NULL;
    }
    if (activity->moving)
        TRY(judge_plan(gc, origins, map));
    else if (gc->is_server && activity->suspending && !activity->blocking && !activity->background)
        unsettle(map, "the process was caught while the runtime had its threads suspended");

    // When it has marked, the server collector deals the regions out among its heaps anew.
    bool may_relist = activity->moving || (gc->is_server && activity->blocking);
    if (!may_relist || gc->has_segments || map->state == HEAP_UNWALKABLE)
        return NULL;
    TRY(gc_add_unlisted_regions(gc, origins, map));
    drop_repeated_regions(map);
    vector_each (region, &map->regions) {
        if (region->is_moving && map->state == HEAP_AT_REST)
            unsettle(map, CAUGHT ", which was passing regions from heap to heap");
    }
    return NULL;
}
