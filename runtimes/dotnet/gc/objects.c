// This file knows the layout of objects: how to step from one to the next, and where their
// references are.

#include <inttypes.h>

#include "runtimes/dotnet/gc/gc.h"

enum {
    SLOT = sizeof(uint64_t),
    MOST_SERIES = 1 << 16,
};

// A GCDesc grows down from the MethodTable: a count, then that many of these.
struct series {
    int64_t size_less_object; // Adding the object's size to this gives the size of the series.
    uint64_t offset;
};

// With a negative count, one offset is followed by these, which repeat for each element.
struct value_series {
    uint32_t pointers;
    uint32_t skip;
};

static inline bool step(const struct type_cache *types, struct scan_lane *lane)
{
    if (UNLIKELY(lane->next >= lane->readable))
        return false;
    uint64_t id = load_u64(lane->bytes) & ~(uint64_t)GC_TYPE_POINTER_FLAGS;
    const struct type_slot *slot = scan_find_type(types, lane, id);
    if (UNLIKELY(!slot))
        return false;
    // Multiplying by an element size of 0 is quicker than a branch that depends on the type.
    uint64_t elements = (uint64_t)slot->element_size * load_u32(lane->bytes + GC_LENGTH_OFFSET);
    return scan_take_object(lane, slot, align_up(slot->base_size + elements, GC_ALIGNMENT));
}

void gc_scan(void *instance, const struct type_cache *types, struct scan_lane *lanes,
             size_t lane_count, size_t limit)
{
    (void)instance;
    const struct type_cache cache = *types;
    for (size_t round = 0; round < limit; round++) {
        for (struct scan_lane *lane = lanes; lane < lanes + lane_count; lane++) {
            if (!step(&cache, lane))
                return;
        }
    }
}

typedef VECTOR(struct reference_run) run_list;

static struct error *malformed(const struct heap_type *type)
{
    return error_create(ERROR_CORRUPT, "the type at 0x%" PRIx64 " has a malformed GCDesc",
                        type->id);
}

// `room` is where the object, or one element, ends.
static struct error *add_run(const struct heap_type *type, uint64_t offset, uint64_t bytes,
                             uint64_t room, run_list *runs)
{
    if (offset > room || bytes > room - offset || (offset | bytes) % SLOT)
        return malformed(type);
    return vector_push(
        runs, (struct reference_run){(uint32_t)offset, (uint32_t)(bytes / SLOT), EDGE_STRONG});
}

static struct error *read_series(struct target *target, struct heap_type *type, uint64_t count,
                                 run_list *runs)
{
    for (uint64_t i = 1; i <= count; i++) {
        struct series series;
        TRY(target_read(target, type->id - SLOT - i * sizeof(series), sizeof(series), &series));
        if (type->element_size == 0) {
            uint64_t bytes = (uint64_t)series.size_less_object + type->base_size;
            TRY(add_run(type, series.offset, bytes, type->base_size - GC_OBJECT_HEADER, runs));
        } else if (count == 1 && series.offset == type->first_element) {
            TRY(add_run(type, 0, type->element_size, type->element_size, runs));
        } else {
            return malformed(type);
        }
    }
    return NULL;
}

static struct error *read_value_series(struct target *target, struct heap_type *type,
                                       uint64_t count, run_list *runs)
{
    uint64_t place = type->id - SLOT - sizeof(uint64_t);
    uint64_t offset;
    TRY(target_read_word(target, place, &offset));
    offset -= type->first_element;
    for (uint64_t i = 1; i <= count; i++) {
        struct value_series series;
        TRY(target_read(target, place - i * sizeof(series), sizeof(series), &series));
        uint64_t bytes = (uint64_t)series.pointers * SLOT;
        TRY(add_run(type, offset, bytes, type->element_size, runs));
        offset += bytes + series.skip;
    }
    return NULL;
}

struct error *gc_describe_references(struct target *target, struct arena *arena,
                                     struct heap_type *type)
{
    int64_t count;
    TRY(target_read(target, type->id - SLOT, sizeof(count), &count));
    if (count == 0 || count > MOST_SERIES || count < -MOST_SERIES)
        return malformed(type);
    type->first_element = type->base_size - GC_OBJECT_HEADER;
    AUTO_VECTOR run_list runs = {0};
    if (count > 0)
        TRY(read_series(target, type, (uint64_t)count, &runs));
    else
        TRY(read_value_series(target, type, (uint64_t)-count, &runs));

    struct reference_runs *kept = type->element_size ? &type->elements : &type->fields;
    kept->items = ALLOCATED(arena_copy(arena, runs.items, runs.count, sizeof(*runs.items)));
    kept->count = runs.count;
    return NULL;
}
