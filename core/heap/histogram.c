#include "core/heap/histogram.h"

#include "core/heap/walk.h"

struct tally {
    uint64_t count;
    uint64_t bytes;
};

typedef VECTOR(struct tally) tallies;

struct counting {
    const struct heap *heap;
    const struct object_filter *filter;
    tallies *by_worker; // each by type index
};

static struct error *count_batch(void *context, const struct object_batch *batch)
{
    const struct counting *counting = context;
    const struct object_filter *filter = counting->filter;
    bool selective = filter_looks_at_objects(filter);
    tallies *mine = &counting->by_worker[batch->worker];
    struct tally *by_type = mine->items;
    size_t known = mine->count;
    const struct heap_object *end = batch->objects + batch->count;
    for (const struct heap_object *object = batch->objects; object < end; object++) {
        if (selective && !filter_takes_object(filter, counting->heap, batch->run, object))
            continue;
        size_t index = object->type->index;
        while (UNLIKELY(index >= known)) {
            TRY(vector_push(mine, (struct tally){0}));
            by_type = mine->items;
            known = mine->count;
        }
        by_type[index].count++;
        by_type[index].bytes += object->size;
    }
    return NULL;
}

static bool wants_run(void *context, const struct heap_run *run)
{
    const struct counting *counting = context;
    return filter_takes_run(counting->filter, run);
}

static struct error *add_total(struct heap *heap, struct heap_type *type, struct tally tally,
                               type_totals *totals, struct map *anonymous)
{
    struct type_total total = {
        .id = type->is_anonymous ? 0 : type->id, .count = tally.count, .bytes = tally.bytes};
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
    TRY(vector_reserve(totals, heap->types.count)); // so that the map's pointers stay good
    for (size_t index = 0; index < heap->types.count; index++) {
        struct tally sum = {0};
        for (unsigned worker = 0; worker < heap_workers(heap); worker++) {
            const tallies *theirs = &counting->by_worker[worker];
            if (index < theirs->count) {
                sum.count += theirs->items[index].count;
                sum.bytes += theirs->items[index].bytes;
            }
        }
        bool takes = false;
        if (sum.count > 0)
            TRY(filter_takes_type(counting->filter, heap, heap->types.items[index], &takes));
        if (takes)
            TRY(add_total(heap, heap->types.items[index], sum, totals, &anonymous));
    }
    vector_sort(totals, compare_totals);
    return NULL;
}

struct error *heap_histogram(struct heap *heap, const struct object_filter *filter,
                             type_totals *totals, struct partial *partial)
{
    AUTO_FREE tallies *by_worker = ALLOCATED(calloc(heap_workers(heap), sizeof(tallies)));
    struct counting counting = {heap, filter, by_worker};
    struct heap_walk walk = {
        .label = "counting objects",
        .visit = count_batch,
        .wants = wants_run,
        .context = &counting,
    };
    struct error *error = filter_walk(filter, heap, &walk, partial);
    if (!error)
        error = gather(heap, &counting, totals);
    for (unsigned worker = 0; worker < heap_workers(heap); worker++)
        vector_deinit(&by_worker[worker]);
    return error;
}
