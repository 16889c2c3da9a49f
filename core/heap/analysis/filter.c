#include "core/heap/analysis/filter.h"

#include "core/heap/analysis/analyses.h"
#include "core/heap/graph/paths.h"

enum verdict {
    NOT_JUDGED,
    TAKEN,
    REFUSED
};

struct listing {
    struct heap *heap;
    struct selection selection;
    object_visitor *visit;
    void *context;
    VECTOR(uint8_t) verdicts; // Each type has a verdict at its index.

    // If this is set, runs that have none of the types in `taken` are passed over.
    bool skips_runs;
    uint64_t taken[RUN_TYPE_BITS / 64];
};

struct error *selection_walk(struct selection *selection, struct heap *heap,
                             const struct heap_walk *walk, struct partial *partial)
{
    if (selection->filter->liveness == LIVE_OR_DEAD)
        return heap_walk(heap, walk, partial);
    struct paths *paths;
    if (selection->filter->liveness == ONLY_DEAD)
        TRY(heap_require_garbage(heap, "the dead objects"));
    TRY(heap_paths(heap, &paths, partial));
    if (paths->may_miss_live)
        partial_add(partial, 0, 0, "%s", heap->map.unlisted_roots.cause);
    selection->paths = paths;
    return heap_walk_again(heap, walk);
}

bool selection_takes_object(const struct selection *selection, const struct heap_run *run,
                            const struct heap_object *object)
{
    const struct object_filter *filter = selection->filter;
    if (!filter_takes_size(filter, object->size))
        return false;
    if (filter->liveness == LIVE_OR_DEAD)
        return true;
    uint32_t node = node_in_run(selection->paths->graph, run, object->address);
    return node != NO_NODE &&
           node_is_live(selection->paths, node) == (filter->liveness == ONLY_LIVE);
}

struct name_search {
    const char *glob;
    bool *found;
};

static struct error *match_name(void *context, const char *name)
{
    const struct name_search *search = context;
    *search->found = glob_match(search->glob, name);
    return *search->found ? error_stop() : NULL;
}

struct error *filter_takes_type(const struct object_filter *filter, struct heap *heap,
                                struct heap_type *type, bool *takes)
{
    *takes = !type->is_free && (!filter->type_id || filter->type_id == type->id);
    if (*takes && filter->only_exceptions)
        TRY(program_call(heap->program, "exceptions", code.is_exception, type, takes));
    if (!*takes || !filter->type_glob)
        return NULL;
    const char *name;
    TRY(heap_type_name(heap, type, &name));
    *takes = glob_match(filter->type_glob, name);
    if (*takes || !filter->with_subtypes)
        return NULL;
    struct name_search search = {filter->type_glob, takes};
    return error_ignore(
        program_call(heap->program, "subtypes", objects.supertypes, type, match_name, &search),
        ERROR_STOP);
}

static struct error *judge_type(struct listing *listing, struct heap_type *type, bool *takes)
{
    while (listing->verdicts.count <= type->index)
        TRY(vector_push(&listing->verdicts, NOT_JUDGED));
    uint8_t *verdict = &listing->verdicts.items[type->index];
    if (*verdict == NOT_JUDGED) {
        TRY(filter_takes_type(listing->selection.filter, listing->heap, type, takes));
        *verdict = *takes ? TAKEN : REFUSED;
    }
    *takes = *verdict == TAKEN;
    return NULL;
}

static struct error *list_batch(void *context, const struct object_batch *batch)
{
    struct listing *listing = context;
    for (size_t i = 0; i < batch->count; i++) {
        const struct heap_object *object = &batch->objects[i];
        bool takes;
        TRY(judge_type(listing, object->type, &takes));
        if (takes && selection_takes_object(&listing->selection, batch->run, object))
            TRY(listing->visit(listing->context, object, batch->run->region));
    }
    return NULL;
}

static bool wants_run(void *context, const struct heap_run *run)
{
    const struct listing *listing = context;
    bool has_type = !listing->skips_runs || !run->types;
    for (size_t i = 0; !has_type && i < ARRAY_SIZE(listing->taken); i++)
        has_type = run->types[i] & listing->taken[i];
    return has_type && filter_takes_run(listing->selection.filter, run);
}

// An index has met every type, and knows which are in each run.
static struct error *judge_all_types(struct listing *listing)
{
    for (size_t i = 0; i < listing->heap->types.count; i++) {
        bool takes;
        TRY(judge_type(listing, listing->heap->types.items[i], &takes));
        listing->taken[i % RUN_TYPE_BITS / 64] |= (uint64_t)takes << (i % 64);
    }
    listing->skips_runs = true;
    return NULL;
}

struct error *heap_each_object(struct heap *heap, const struct object_filter *filter,
                               object_visitor *visit, void *context, struct partial *partial)
{
    struct listing listing = {
        .heap = heap, .selection.filter = filter, .visit = visit, .context = context};
    struct heap_walk walk = {
        .label = "listing objects",
        .visit = list_batch,
        .wants = wants_run,
        .context = &listing,
        .in_order = true,
    };
    // What the index left out of a run that is passed over may have been of a wanted type.
    bool may_skip = heap->indexed && !is_partial(&heap->index_omissions);
    struct error *error = may_skip ? judge_all_types(&listing) : NULL;
    if (!error)
        error = selection_walk(&listing.selection, heap, &walk, partial);
    vector_deinit(&listing.verdicts);
    return error;
}
