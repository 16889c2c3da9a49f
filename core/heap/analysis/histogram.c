#include "core/heap/analysis/histogram.h"

#include "core/heap/walk/counter.h"

// Each worker has a counter of its own.
struct counter {
    VECTOR(struct tally) by_type;
    struct header_counter by_header;
};

struct counting {
    struct heap *heap;
    struct selection selection;
    struct counter *by_worker;
};

static struct error *count_batch(void *context, const struct object_batch *batch)
{
    const struct counting *counting = context;
    const struct object_filter *filter = counting->selection.filter;
    bool selective = filter_looks_at_objects(filter);
    struct counter *mine = &counting->by_worker[batch->worker];
    const struct heap_object *end = batch->objects + batch->count;
    for (const struct heap_object *object = batch->objects; object < end; object++) {
        if (selective && !selection_takes_object(&counting->selection, batch->run, object))
            continue;
        while (UNLIKELY(object->type_index >= mine->by_type.count))
            TRY(vector_push(&mine->by_type, (struct tally){0}));
        mine->by_type.items[object->type_index].count++;
        mine->by_type.items[object->type_index].bytes += object->size;
    }
    return selective ? NULL : header_counter_learn(&mine->by_header, &counting->heap->map, batch);
}

static void count_lanes(void *context, unsigned worker, struct scan_lane *lanes, size_t lane_count)
{
    const struct counting *counting = context;
    header_counter_advance(&counting->by_worker[worker].by_header, &counting->heap->map, lanes,
                           lane_count);
}

static struct error *take_sums(void *context, uint64_t type_id, uint64_t count, uint64_t bytes)
{
    const struct counting *counting = context;
    struct counter *counter = counting->by_worker;
    struct heap_type *type;
    TRY(heap_type_with_id(counting->heap, type_id, &type));
    while (type->index >= counter->by_type.count)
        TRY(vector_push(&counter->by_type, (struct tally){0}));
    counter->by_type.items[type->index] = (struct tally){count, bytes};
    return NULL;
}

static struct error *count_by_index(struct counting *counting, struct partial *partial)
{
    TRY(heap_require_walkable(counting->heap, partial));
    return program_call(counting->heap->program, "a histogram", objects.count_objects, take_sums,
                        counting);
}

static bool wants_run(void *context, const struct heap_run *run)
{
    const struct counting *counting = context;
    return filter_takes_run(counting->selection.filter, run);
}

static struct error *add_total(struct heap *heap, struct heap_type *type, struct tally tally,
                               type_totals *totals, struct map *anonymous)
{
    struct type_total total = {.id = type->is_anonymous ? 0 : type->id,
                               .count = tally.count,
                               .bytes = tally.bytes,
                               .type = type};
    TRY(heap_type_name(heap, type, &total.name));
    struct type_total *namesake = type->is_anonymous ? map_get_name(anonymous, total.name) : NULL;
    if (namesake) {
        namesake->count += total.count;
        namesake->bytes += total.bytes;
        return NULL;
    }
    TRY(vector_push(totals, total));
    return type->is_anonymous ? map_put_name(anonymous, total.name, vector_last(totals)) : NULL;
}

static int compare_totals(const void *left, const void *right)
{
    const struct type_total *a = left;
    const struct type_total *b = right;
    if (a->bytes != b->bytes)
        return compare_u64(b->bytes, a->bytes);
    int by_name = strcmp(a->name, b->name);
    return by_name ? by_name : compare_u64(a->id, b->id);
}

static struct error *gather(struct heap *heap, const struct counting *counting, type_totals *totals)
{
    AUTO_MAP struct map anonymous = {0};
    // The room is reserved first, so that the map's pointers stay good.
    TRY(vector_reserve(totals, heap->types.count));
    for (size_t index = 0; index < heap->types.count; index++) {
        struct tally sum = {0};
        for (unsigned worker = 0; worker < heap_workers(heap); worker++) {
            const struct counter *theirs = &counting->by_worker[worker];
            if (index < theirs->by_type.count) {
                sum.count += theirs->by_type.items[index].count;
                sum.bytes += theirs->by_type.items[index].bytes;
            }
        }
        bool takes = false;
        if (sum.count > 0)
            TRY(filter_takes_type(counting->selection.filter, heap, heap->types.items[index],
                                  &takes));
        if (takes)
            TRY(add_total(heap, heap->types.items[index], sum, totals, &anonymous));
    }
    vector_sort(totals, compare_totals);
    return NULL;
}

struct error *heap_histogram(struct heap *heap, const struct object_filter *filter,
                             type_totals *totals, struct partial *partial)
{
    AUTO_FREE struct counter *by_worker = ALLOCATED(calloc(heap_workers(heap), sizeof(*by_worker)));
    struct counting counting = {.heap = heap, .selection.filter = filter, .by_worker = by_worker};
    struct heap_walk walk = {
        .label = "counting objects",
        .visit = count_batch,
        .pass_over = filter_looks_at_objects(filter) ? NULL : count_lanes,
        .wants = wants_run,
        .context = &counting,
    };
    bool has_sums = heap->map.source == OBJECTS_INDEXED && !filter_looks_at_objects(filter);
    struct error *error = has_sums ? count_by_index(&counting, partial)
                                   : selection_walk(&counting.selection, heap, &walk, partial);
    struct counter *end = by_worker + heap_workers(heap);
    for (struct counter *counter = by_worker; counter < end; counter++)
        header_counter_add_to(&counter->by_header, counter->by_type.items);
    if (!error)
        error = gather(heap, &counting, totals);
    for (struct counter *counter = by_worker; counter < end; counter++) {
        vector_deinit(&counter->by_type);
        header_counter_deinit(&counter->by_header);
    }
    return error;
}
