#include "core/heap/walk/index.h"

#include <inttypes.h>

#include "core/heap/walk/trace.h"
#include "core/heap/walk/walk.h"

struct indexing {
    struct heap *heap;
    struct heap_run *only; // This is NULL if all runs are to be indexed.
};

static struct error *mark_batch(void *context, const struct object_batch *batch)
{
    const struct indexing *indexing = context;
    unsigned shift = indexing->heap->alignment_shift;
    uint64_t start = batch->run->start;
    uint64_t *starts = batch->run->starts;
    for (size_t i = 0; i < batch->count; i++) {
        uint64_t bit = (batch->objects[i].address - start) >> shift;
        starts[bit / 64] |= (uint64_t)!batch->objects[i].type->is_free << (bit % 64);
    }
    uint64_t *types = batch->run->types;
    for (size_t i = 0; types && i < batch->count; i++) {
        size_t bit = batch->objects[i].type_index % RUN_TYPE_BITS;
        types[bit / 64] |= UINT64_C(1) << (bit % 64);
    }
    return NULL;
}

static bool wants_run(void *context, const struct heap_run *run)
{
    const struct indexing *indexing = context;
    return !indexing->only || run == indexing->only;
}

size_t heap_index_words(const struct heap *heap)
{
    size_t words = 0;
    vector_each (run, &heap->runs)
        words += run_index_words(heap, run);
    return words;
}

static struct error *index_runs(struct indexing *indexing, struct partial *partial)
{
    struct heap *heap = indexing->heap;
    if (!heap->starts)
        TRY(storage_new(&heap->storage, heap_index_words(heap), &heap->starts));
    uint64_t *starts = heap->starts;
    vector_each (run, &heap->runs) {
        if (wants_run(indexing, run))
            run->starts = starts;
        if (!indexing->only && !run->types && run->end - run->start >= LEAST_RUN_WITH_TYPES)
            run->types = ALLOCATED(arena_new(&heap->arena, uint64_t, RUN_TYPE_BITS / 64));
        starts += run_index_words(heap, run);
    }
    struct heap_walk walk = {
        .label = "indexing objects",
        .visit = mark_batch,
        .wants = wants_run,
        .context = indexing,
        .in_order = indexing->only != NULL,
    };
    return heap_walk(heap, &walk, partial);
}

static struct error *build(struct heap *heap, struct heap_run *only, struct partial *partial)
{
    struct indexing indexing = {heap, only};
    TRY(heap_require_walkable(heap, partial));
    TRY(heap_trace(heap));
    struct error *error = index_runs(&indexing, partial);
    vector_each (run, &heap->runs) {
        if (error && wants_run(&indexing, run))
            run->starts = NULL;
    }
    return error;
}

struct error *heap_index(struct heap *heap, struct partial *partial)
{
    if (heap->is_tracing)
        return NULL;
    if (!heap->indexed) {
        heap->index_omissions = (struct partial){0};
        TRY(build(heap, NULL, &heap->index_omissions));
        heap->indexed = true;
    }
    partial_merge(partial, &heap->index_omissions);
    return NULL;
}

void heap_adopt_index(struct heap *heap, uint64_t *starts)
{
    storage_free(heap->starts);
    heap->starts = starts;
    heap->indexed = true;
    vector_each (run, &heap->runs) {
        run->starts = starts;
        starts += run_index_words(heap, run);
    }
}

uint64_t run_bit_before(const struct heap *heap, const struct heap_run *run, const uint64_t *bits,
                        uint64_t address)
{
    uint64_t bit = (address - run->start) >> heap->alignment_shift;
    size_t word = bit / 64;
    uint64_t set = zero_extend(bits[word], (unsigned)(bit % 64) + 1);
    while (!set && word > 0)
        set = bits[--word];
    if (!set)
        return 0;
    uint64_t found = word * 64 + 63 - (uint64_t)__builtin_clzll(set);
    return run->start + (found << heap->alignment_shift);
}

struct error *heap_locate(struct heap *heap, uint64_t address, struct heap_object *object,
                          struct partial *partial)
{
    *object = (struct heap_object){0};
    TRY(heap_require_walkable(heap, partial));
    struct heap_run *run = vector_find_range(&heap->runs, address);
    if (!run || heap->is_tracing)
        return NULL;
    // Damage elsewhere in the run takes nothing from an answer about this address.
    struct partial elsewhere = {0};
    if (!run->starts)
        TRY(build(heap, run, &elsewhere));
    uint64_t start = run_bit_before(heap, run, run->starts, address);
    if (start)
        TRY(heap_read_object(heap, start, object));
    if (address - start >= object->size)
        *object = (struct heap_object){0};
    return NULL;
}

struct error *heap_object_at(struct heap *heap, uint64_t address, struct heap_object *object,
                             struct partial *partial)
{
    const struct heap_region *region = heap_region_at(heap, address);
    if (heap->map.state == HEAP_UNWALKABLE || (region && region->is_moving)) {
        if (!is_partial(partial))
            partial_add(partial, 0, 0, "%s, so the object may be stale", heap->map.why);
        return region ? heap_read_object_before(heap, address, region->end, object)
                      : heap_read_object(heap, address, object);
    }
    TRY(heap_locate(heap, address, object, partial));
    if (object->type && object->address == address)
        return NULL;
    if (object->type) {
        const char *name;
        TRY(heap_type_name(heap, object->type, &name));
        return error_create(ERROR_NOT_FOUND,
                            "0x%" PRIx64 " is inside the %s at 0x%" PRIx64 "; give that "
                            "address",
                            address, name, object->address);
    }
    if (heap->is_traced && heap_region_at(heap, address))
        return error_create(ERROR_NOT_FOUND,
                            "no live object is at 0x%" PRIx64
                            ", and this heap's garbage cannot be read; `objects` lists them",
                            address);
    TRY(heap_read_object(heap, address, object));
    return error_create(ERROR_NOT_FOUND,
                        "0x%" PRIx64 " is free space, not an object; `objects` lists "
                        "them",
                        address);
}
