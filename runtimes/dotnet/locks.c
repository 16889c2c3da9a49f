#include "runtimes/dotnet/locks.h"

#include "core/heap/filter.h"
#include "core/heap/object.h"
#include "runtimes/dotnet/waiters.h"

// The word before an object.
enum {
    HAS_INDEX_OR_HASH = 0x08000000,
    HAS_HASH = 0x04000000,
    INDEX_MASK = 0x03ffffff,
    THREAD_MASK = 0xffff,
    RECURSION_SHIFT = 16,
    RECURSION_MASK = 0x3f,
};

// Where a Lock's state counts its waiters. .NET 8's is Native AOT's own, with other fields.
enum {
    WAITERS_SHIFT = 7,
    EARLY_WAITERS_SHIFT = 3,
};

struct lock_search {
    const struct lock_reader *reader;
    struct heap *heap;
    lock_visitor *visit;
    void *context;
    struct partial *partial;
    fat_locks fat;
    struct map behind_monitors; // the Lock objects that are a monitor's innards
};

struct error *dotnet_read_lock(const struct lock_reader *reader, struct heap *heap,
                               const struct heap_object *object, struct fat_lock *lock)
{
    uint64_t state;
    uint64_t event;
    TRY(object_field_bits(heap, object, "_state", &state));
    TRY(object_field_bits(heap, object, "_owningThreadId", &lock->owner));
    TRY(object_field_bits(heap, object, "_recursionCount", &lock->entries));
    bool is_early = failed(object_field_bits(heap, object, "_waitEvent", &event));
    if (is_early)
        TRY(object_field_bits(heap, object, "_lazyEvent", &event));
    lock->is_held = lock->owner != 0;
    if (lock->is_held && reader->locks_have_managed_ids)
        lock->owner = reader->thread_of(reader->context, lock->owner);
    lock->entries++;
    lock->waiters = (uint32_t)state >> (is_early ? EARLY_WAITERS_SHIFT : WAITERS_SHIFT);
    lock->signs[0] = (struct address_range){object->address, object->address + object->size};
    lock->signs[1] = (struct address_range){event, event + (event != 0)};
    return NULL;
}

static struct error *read_monitor(struct lock_search *search, uint64_t object, uint32_t header)
{
    const struct lock_reader *reader = search->reader;
    if (!(header & HAS_INDEX_OR_HASH)) {
        struct lock_use use = {
            .object = object,
            .kind = "monitor",
            .thread = reader->thread_of(reader->context, header & THREAD_MASK),
            .entries = cell_count((header >> RECURSION_SHIFT & RECURSION_MASK) + 1),
        };
        return search->visit(search->context, &use);
    }
    struct fat_lock lock = {.object = object, .kind = "monitor"};
    TRY(reader->read_entry(reader, search->heap, object, header & INDEX_MASK, &lock));
    if (lock.signs[0].start)
        TRY(map_put(&search->behind_monitors, lock.signs[0].start, search));
    return lock.is_held || lock.waiters ? vector_push(&search->fat, lock) : NULL;
}

static struct error *search_headers(void *context, const struct object_batch *batch)
{
    struct lock_search *search = context;
    for (const struct heap_object *object = batch->objects; object < batch->objects + batch->count;
         object++) {
        uint32_t header;
        uint64_t address = object->address - sizeof(header);
        const uint8_t *bytes = window_at(batch->window, address, sizeof(header));
        if (bytes)
            header = load_u32(bytes);
        else if (failed(
                     target_read(search->heap->program->target, address, sizeof(header), &header)))
            continue;
        bool is_lock = header & HAS_INDEX_OR_HASH ? !(header & HAS_HASH) : header & THREAD_MASK;
        if (is_lock && !object->type->is_free)
            TRY(partial_go_on_without(search->partial, "monitors",
                                      read_monitor(search, object->address, header)));
    }
    return NULL;
}

static struct error *consider_lock(void *context, const struct heap_object *object,
                                   const struct heap_region *region)
{
    (void)region;
    struct lock_search *search = context;
    struct fat_lock lock = {.object = object->address, .kind = "lock"};
    if (map_get(&search->behind_monitors, object->address))
        return NULL;
    TRY(dotnet_read_lock(search->reader, search->heap, object, &lock));
    return lock.is_held || lock.waiters ? vector_push(&search->fat, lock) : NULL;
}

static struct error *search_heap(struct lock_search *search)
{
    struct heap_walk walk = {
        .label = "finding locks", .visit = search_headers, .context = search, .in_order = true};
    struct object_filter filter = {.type_glob = "System.Threading.Lock"};
    struct partial reported = {0};
    TRY(heap_walk(search->heap, &walk, search->partial));
    TRY(heap_each_object(search->heap, &filter, consider_lock, search, &reported));
    vector_each (lock, &search->fat) {
        struct lock_use use = {lock->object, lock->kind, false, lock->owner,
                               cell_count(lock->entries)};
        if (lock->is_held)
            TRY(search->visit(search->context, &use));
    }
    return waiters_find(search->heap->program, &search->fat, search->visit, search->context,
                        search->partial);
}

struct error *dotnet_each_lock(const struct lock_reader *reader, struct heap *heap,
                               lock_visitor *visit, void *context, struct partial *partial)
{
    struct lock_search search = {reader, heap, visit, context, partial, .fat = {0}};
    struct error *error = search_heap(&search);
    vector_deinit(&search.fat);
    map_deinit(&search.behind_monitors);
    return error;
}
