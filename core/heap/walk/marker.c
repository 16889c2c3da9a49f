#include "core/heap/walk/marker.h"

#include <inttypes.h>

#include "core/heap/walk/index.h"
#include "core/heap/walk/references.h"

enum {
    BATCH = 16, // So many objects are on their way from memory at once.
    BLOCKS = 2048,

    // A dump's blocks are read in place. A process's are copied, so they are small.
    DUMP_BLOCK_SHIFT = 21,
    PROCESS_BLOCK_SHIFT = 12,
    BLOCK_OVERLAP = 256,
};

struct error *marker_init(struct marker *marker, struct heap *heap)
{
    *marker = (struct marker){.heap = heap,
                              .last_run = heap->runs.items,
                              .block_shift = heap->program->target->is_live ? PROCESS_BLOCK_SHIFT
                                                                            : DUMP_BLOCK_SHIFT};
    marker->blocks = ALLOCATED(calloc(BLOCKS, sizeof(*marker->blocks)));
    return type_cache_init(&marker->types);
}

void marker_deinit(struct marker *marker)
{
    for (size_t i = 0; marker->blocks && i < BLOCKS; i++)
        window_deinit(&marker->blocks[i]);
    free(marker->blocks);
    window_deinit(&marker->spare);
    type_cache_deinit(&marker->types);
    vector_deinit(&marker->pending);
    vector_deinit(&marker->doubtful);
    vector_deinit(&marker->unlisted);
    vector_deinit(&marker->marked_on_trial);
}

static inline struct heap_run *find_run(struct marker *marker, uint64_t address)
{
    struct heap_run *run = marker->last_run;
    if (address >= run->start && address < run->end)
        return run;
    run = vector_find_range(&marker->heap->runs, address);
    marker->last_run = run ? run : marker->last_run;
    return run;
}

static void unmark(struct marker *marker, uint64_t address)
{
    const struct heap_run *run = find_run(marker, address);
    uint64_t bit = (address - run->start) >> marker->heap->alignment_shift;
    __atomic_fetch_and(&run->marks[bit / 64], ~(UINT64_C(1) << bit % 64), __ATOMIC_RELAXED);
}

// This consumes the cause, unless that ends a trial or the whole trace.
static struct error *note_flaw(struct marker *marker, uint64_t address, struct error *cause)
{
    if (marker->is_on_trial || error_is_fatal(cause))
        return cause;
    partial_add(&marker->omissions, address, 0,
                "a reference leads to no object, and what lies beyond it is left out: %s",
                cause->message);
    error_destroy(cause);
    return NULL;
}

static inline struct error *add(struct marker *marker, uint64_t address)
{
    const struct heap *heap = marker->heap;
    const struct heap_run *run = find_run(marker, address);
    if (UNLIKELY(!run || (address & (heap->map.alignment - 1))))
        return note_flaw(marker, address,
                         error_create(ERROR_CORRUPT, "none can start at 0x%" PRIx64, address));
    uint64_t bit = (address - run->start) >> heap->alignment_shift;
    uint64_t *word = &run->marks[bit / 64];
    uint64_t mask = UINT64_C(1) << bit % 64;
    if ((__atomic_load_n(word, __ATOMIC_RELAXED) & mask) ||
        (__atomic_fetch_or(word, mask, __ATOMIC_RELAXED) & mask))
        return NULL;
    if (UNLIKELY(marker->is_on_trial))
        TRY(vector_push(&marker->marked_on_trial, address));
    return vector_push(&marker->pending, address);
}

struct error *marker_add(struct marker *marker, uint64_t address)
{
    return add(marker, address);
}

static inline struct error *follow(void *context, struct reference reference)
{
    struct marker *marker = context;
    return UNLIKELY(reference.kind == EDGE_WEAK) ? vector_push(&marker->doubtful, reference.target)
                                                 : add(marker, reference.target);
}

static inline struct window *block_of(const struct marker *marker, uint64_t address)
{
    return &marker->blocks[(address >> marker->block_shift) % BLOCKS];
}

static struct error *scan_object(struct marker *marker, const struct heap_run *run,
                                 uint64_t address, struct heap_object *object)
{
    struct heap *heap = marker->heap;
    struct window *block = block_of(marker, address);
    if (!window_at(block, address, heap->map.header_size)) {
        uint64_t size = UINT64_C(1) << marker->block_shift;
        uint64_t start = max_u64(align_down(address, size), run->region->start);
        uint64_t end = min_u64(align_down(address, size) + size + BLOCK_OVERLAP, run->region->end);
        TRY(error_keep_fatal(target_window(heap->program->target, start, end - start, block)));
    }
    struct scan_lane lane = {.next = address, .end = run->end, .objects = object};
    bool is_in_block = window_at(block, address, heap->map.header_size);
    TRY(heap_scan_with(heap, &marker->types, is_in_block ? block : &marker->spare, &lane, 1));
    return UNLIKELY(object->type->is_free)
               ? error_create(ERROR_CORRUPT, "0x%" PRIx64 " is free space", address)
               : NULL;
}

// Starting the scan costs far more than one object does. So it is asked only about a header that is
// new, not at hand or not plain, and about an object that does not fit.
static inline struct error *read_object(struct marker *marker, const struct heap_run *run,
                                        uint64_t address, struct heap_object *object)
{
    const struct heap_map *map = &marker->heap->map;
    const struct plain_header *plain = &map->plain_header;
    const uint8_t *header =
        window_at(block_of(marker, address), address, map->header_size + sizeof(uint32_t));
    if (UNLIKELY(!header || !plain->type_mask))
        return scan_object(marker, run, address, object);
    uint64_t bits = load_u64(header + plain->type_offset) & plain->type_mask;
    struct known_header *known = &marker->headers[hash_number(bits) >> (64 - KNOWN_HEADER_BITS)];
    if (LIKELY(known->bits == bits && known->type)) {
        struct heap_type *type = known->type;
        uint64_t elements = (uint64_t)type->element_size * load_u32(header + plain->length_offset);
        *object = (struct heap_object){
            address, align_up(type->base_size + elements, map->alignment), type, type->index};
        if (LIKELY(object->size <= run->end - address))
            return NULL;
    }
    TRY(scan_object(marker, run, address, object));
    if (!object->type->is_irregular)
        *known = (struct known_header){bits, object->type};
    return NULL;
}

// A stale address may lead into a newer object, whose contents may look like a header.
static struct error *check_alone(struct marker *marker, const struct heap_run *run,
                                 const struct heap_object *object)
{
    const struct heap *heap = marker->heap;
    struct heap_object before = {0};
    uint64_t last = object->address + object->size - 1;
    if (object->address > run->start)
        before.address = run_bit_before(heap, run, run->marks, object->address - 1);
    if (before.address)
        TRY(read_object(marker, run, before.address, &before));
    return before.address + before.size > object->address ||
                   run_bit_before(heap, run, run->marks, last) != object->address
               ? error_create(ERROR_CORRUPT, "two objects overlap")
               : NULL;
}

static struct error *visit(struct marker *marker, uint64_t address)
{
    const struct heap_run *run = find_run(marker, address);
    struct heap_object object;
    const uint8_t *bytes;
    struct error *error = read_object(marker, run, address, &object);
    if (UNLIKELY(error)) {
        unmark(marker, address);
        return note_flaw(marker, address, error);
    }
    if (UNLIKELY(marker->is_on_trial))
        TRY(check_alone(marker, run, &object));
    marker->unreported += object.size;
    if (UNLIKELY(object.type->has_unlisted_references))
        TRY(vector_push(&marker->unlisted, object));
    if (!type_has_references(object.type))
        return NULL;
    error = object_bytes(marker->heap, &object, block_of(marker, address), &marker->spare, &bytes);
    return UNLIKELY(error) ? note_flaw(marker, address, error)
                           : object_each_reference(marker->heap, &object, bytes, follow, marker);
}

struct error *marker_advance(struct marker *marker)
{
    uint64_t batch[BATCH];
    size_t count = min_u64(marker->pending.count, BATCH);
    for (size_t i = 0; i < count; i++) {
        batch[i] = marker->pending.items[--marker->pending.count];
        __builtin_prefetch(window_at(block_of(marker, batch[i]), batch[i], 1));
    }
    for (size_t i = 0; i < count; i++)
        TRY(visit(marker, batch[i]));
    if (marker->unreported < MIB)
        return NULL;
    uint64_t bytes = marker->unreported;
    marker->unreported = 0;
    return progress_advance(marker->heap->program->options.progress, bytes);
}

struct error *marker_try(struct marker *marker, uint64_t address)
{
    size_t doubtful = marker->doubtful.count;
    size_t unlisted = marker->unlisted.count;
    marker->is_on_trial = true;
    marker->marked_on_trial.count = 0;
    struct error *error = add(marker, address);
    while (!error && marker->pending.count > 0)
        error = marker_advance(marker);
    marker->is_on_trial = false;
    if (!error)
        return NULL;
    vector_each (marked, &marker->marked_on_trial)
        unmark(marker, *marked);
    marker->pending.count = 0;
    marker->doubtful.count = doubtful;
    marker->unlisted.count = unlisted;
    return error_keep_fatal(error);
}
