#include "core/heap/walk/heap.h"

#include <inttypes.h>

enum {
    LARGEST_IN_BUFFER = 1 << 20
};

void heap_destroy(struct heap *heap)
{
    if (!heap)
        return;
    storage_free(heap->starts);
    storage_free(heap->marks);
    vector_deinit(&heap->runs);
    vector_deinit(&heap->map.regions);
    vector_deinit(&heap->map.gaps);
    vector_deinit(&heap->map.allocating);
    vector_deinit(&heap->unfinished);
    vector_deinit(&heap->types);
    map_deinit(&heap->types_by_id);
    type_cache_deinit(&heap->cache);
    arena_deinit(&heap->arena);
    pthread_mutex_destroy(&heap->type_lock);
    free(heap);
}

// A dump that was taken without its heap still has the few pages that its threads pointed to.
struct error *heap_require_present(const struct heap *heap)
{
    const struct target *target = heap->program->target;
    if (target->is_live || target->bytes_cut_off || heap->map.source == OBJECTS_INDEXED)
        return NULL;
    uint64_t held = 0;
    vector_each (run, &heap->runs)
        held += target_held(target, run->start, run->end - run->start);
    if (held >= heap->size / 2)
        return NULL;
    return error_create(ERROR_REFUSED,
                        "the dump was taken without its heap: it has %" PRIu64 " of %" PRIu64
                        " bytes; take a full one, or one with the heap (`stack` and `crash` "
                        "still work on this one)",
                        held, heap->size);
}

struct error *heap_require_garbage(const struct heap *heap, const char *what)
{
    return heap->map.source != OBJECTS_TRACED
               ? NULL
               : error_create(
                     ERROR_UNSUPPORTED,
                     "%s cannot be known, since this heap can be read only from its roots, "
                     "which lead to live objects; `leaks` says how large the rest is",
                     what);
}

static struct error *note_unreadable_module(void *context, const struct managed_module *module)
{
    if (module->problem)
        partial_add(context, 0, 0, "some types and statics are unnamed, for lack of %s",
                    module->problem->message);
    return module->problem ? error_stop() : NULL;
}

static void note_moving_regions(const struct heap *heap, struct partial *partial)
{
    struct partial moving = {.bytes_common = heap->moving_size};
    partial_add(&moving, 0, heap->moving_size,
                "%s; the objects that it was moving are left out, and they may be further holders "
                "of the others",
                heap->map.why);
    partial_merge(partial, &moving);
}

// A region may be given survivors up to the end of what is reserved for it.
bool heap_explains_dangling(const struct heap *heap, uint64_t target)
{
    const struct heap_region *region = vector_floor(&heap->map.regions, target);
    return heap->map.is_sweeping || heap->map.state == HEAP_RELINKING ||
           (region && (region->is_moving || region->takes_survivors) &&
            target - region->start < max_u64(region->reserved, region->end - region->start));
}

static struct error *refuse_unwalkable(const struct heap *heap)
{
    if (heap->map.state != HEAP_UNWALKABLE)
        return NULL;
    return error_create(ERROR_REFUSED,
                        "%s, so any count could be wrong; take another dump "
                        "(`gc` and `stack` still work on this one)",
                        heap->map.why);
}

static struct error *refuse_relinking(const struct heap *heap)
{
    if (heap->map.state != HEAP_RELINKING)
        return NULL;
    return error_create(ERROR_REFUSED,
                        "%s, so no reference can be followed; take another dump (`histogram` "
                        "still works on this one)",
                        heap->map.why);
}

struct error *heap_require_walkable(const struct heap *heap, struct partial *partial)
{
    TRY(heap_require_present(heap));
    TRY(refuse_unwalkable(heap));
    if (!is_partial(partial))
        partial_merge(partial, &heap->map.omission);
    if (heap->moving_size > 0)
        note_moving_regions(heap, partial);
    else if (heap->map.state != HEAP_AT_REST && !is_partial(partial))
        partial_add(partial, 0, 0, "%s%s", heap->map.why,
                    heap->map.state == HEAP_RELINKING ? ", so what they lead to may be wrong" : "");
    struct program *program = heap->program;
    if (program->loss && !is_partial(partial))
        partial_add(partial, 0, 0,
                    "the collector's variables are lost, so its regions were "
                    "salvaged by their objects: some may be missing, and some objects long dead");
    if (is_partial(partial) || !program_offers(program, code.modules))
        return NULL;
    return error_keep_fatal(
        program->runtime.code.modules(program->instance, note_unreadable_module, partial));
}

struct error *heap_require_linked(const struct heap *heap, struct partial *partial)
{
    TRY(heap_require_walkable(heap, partial));
    return refuse_relinking(heap);
}

struct error *heap_require_unmoved(const struct heap *heap, struct partial *partial)
{
    TRY(refuse_unwalkable(heap));
    TRY(refuse_relinking(heap));
    if (heap->moving_size > 0)
        note_moving_regions(heap, partial);
    return NULL;
}

const struct heap_region *heap_region_at(const struct heap *heap, uint64_t address)
{
    return vector_find_range(&heap->map.regions, address);
}

bool heap_is_unfinished(const struct heap *heap, uint64_t address)
{
    vector_each (range, &heap->unfinished) {
        if (address >= range->start && address < range->end)
            return true;
    }
    const struct heap_region *region = heap_region_at(heap, address);
    return region && region->takes_survivors;
}

bool heap_awaits_header(const struct heap *heap, struct address_range bytes)
{
    const struct address_range *gap = vector_floor(&heap->map.gaps, bytes.end);
    AUTO_WINDOW struct window window = {0};
    uint64_t size = bytes.end - bytes.start;
    return gap && gap->start == bytes.end && size <= LARGEST_IN_BUFFER &&
           !error_consume(target_span(heap->program->target, bytes.start, size, &window)) &&
           bytes_are_zeros((struct bytes){window_at(&window, bytes.start, size), size});
}
