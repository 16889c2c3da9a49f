#include "runtimes/dotnet/hangs/holders.h"

#include "runtimes/common/list_guard.h"
#include "runtimes/dotnet/gc/gc.h"

// These are the parts of an object's header.
enum {
    HAS_INDEX_OR_HASH = 0x08000000,
    HAS_HASH = 0x04000000,
    INDEX_MASK = 0x03ffffff,
    THREAD_MASK = 0xffff,
    THREAD_BITS = 16,
    NARROW_THREAD_BITS = 10,
    RECURSION_MASK = 0x3f,
};

enum {
    // A Lock's state counts its waiters from this bit on. .NET 8's is Native AOT's own.
    WAITERS_SHIFT = 7,
    EARLY_WAITERS_SHIFT = 3,

    READERS_MASK = 0x0fffffff,
    NO_OWNER = UINT32_MAX,
};

bool header_has_monitor(uint32_t header)
{
    return header & HAS_INDEX_OR_HASH ? !(header & HAS_HASH) : header & THREAD_MASK;
}

struct exclusive_lock thin_lock_of(const struct lock_search *search, uint32_t header)
{
    unsigned bits = search->reader->has_narrow_thin_locks ? NARROW_THREAD_BITS : THREAD_BITS;
    uint64_t id = zero_extend(header, bits);
    return (struct exclusive_lock){
        .is_held = id != 0, .managed_id = id, .entries = (header >> bits & RECURSION_MASK) + 1};
}

struct error *monitor_read(struct lock_search *search, uint64_t object, struct exclusive_lock *lock)
{
    uint32_t header;
    *lock = (struct exclusive_lock){0};
    TRY(target_read(heap_target(search->heap), object - sizeof(header), sizeof(header), &header));
    if (!header_has_monitor(header))
        return NULL;
    if (header & HAS_INDEX_OR_HASH)
        return search->reader->read_entry(search, object, header & INDEX_MASK, lock);
    *lock = thin_lock_of(search, header);
    return NULL;
}

struct error *lock_object_read(struct lock_search *search, uint64_t object,
                               struct exclusive_lock *lock)
{
    const struct dotnet_gc *gc = search->instance;
    uint64_t state;
    uint64_t owner;
    *lock = (struct exclusive_lock){.inner = object};
    TRY(library_read(search->heap, object, LOCK_STATE, &state));
    TRY(library_read(search->heap, object, LOCK_OWNER, &owner));
    TRY(library_read(search->heap, object, LOCK_RECURSION, &lock->entries));
    *(search->reader->locks_have_managed_ids ? &lock->managed_id : &lock->thread) = owner;
    lock->is_held = owner != 0;
    lock->entries++;
    lock->waiters =
        state >> (gc->layout.sources.version == 8 ? EARLY_WAITERS_SHIFT : WAITERS_SHIFT);
    return NULL;
}

struct error *managed_mutex_read_holder(struct heap *heap, uint64_t safe_handle,
                                        uint64_t *managed_id)
{
    uint64_t word;
    TRY(library_read(heap, safe_handle, SAFE_HANDLE_VALUE, &word));
    TRY(target_read_word(heap_target(heap), word, &word));
    TRY(library_read(heap, word, WAITABLE_OWNERSHIP, &word));
    TRY(library_read(heap, word, OWNERSHIP_THREAD, &word));
    return thread_object_read_id(heap, word, managed_id);
}

struct error *exclusive_lock_visit(struct lock_search *search, struct lock_use use,
                                   const struct exclusive_lock *lock)
{
    use.part = PART_COUNTS;
    use.counted_waiters = cell_count(lock->waiters);
    if (lock->waiters > 0)
        TRY(search->visit(search->context, &use));
    use.part = PART_HOLDS;
    use.thread = lock->thread;
    use.entries = cell_if(lock->entries > 0, cell_count(lock->entries));
    return lock->is_held ? lock_search_visit_holder(search, use, lock->managed_id) : NULL;
}

// Each thread has a list of its shares, in a static of its own.
static struct error *note_readings(void *context, const struct root *root)
{
    struct lock_search *search = context;
    struct heap *heap = search->heap;
    struct heap_object object;
    struct list_guard guard = {.items = "a thread's read locks"};
    if (root->kind != ROOT_THREAD_STATIC ||
        error_consume(heap_read_object(heap, root->object, &object)) ||
        !object_type_matches(heap, &object, THREADING "ReaderWriterCount"))
        return NULL;
    for (uint64_t share = object.address; share;) {
        struct reading reading = {.thread = root->thread};
        uint64_t count;
        TRY(list_guard_step(&guard, share));
        TRY(library_read(heap, share, READING_LOCK, &reading.lock_id));
        TRY(library_read(heap, share, READING_COUNT, &count));
        if (count > 0)
            TRY(vector_push(&search->readings, reading));
        TRY(library_read(heap, share, READING_NEXT, &share));
    }
    return NULL;
}

static struct error *visit_readers(struct lock_search *search, struct lock_use use,
                                   uint64_t expected)
{
    struct program *program = heap_program(search->heap);
    uint64_t id;
    if (!search->has_readings)
        TRY(program_runtime(program)->roots(program_instance(program), search->heap, note_readings,
                                            search, search->partial));
    search->has_readings = true;
    TRY(library_read(search->heap, use.object, READ_WRITE_ID, &id));
    use.part = PART_READS;
    uint64_t found = 0;
    vector_each (reading, &search->readings) {
        use.thread = reading->thread;
        found += reading->lock_id == id;
        if (reading->lock_id == id)
            TRY(search->visit(search->context, &use));
    }
    // The list of a thread that has ended is gone. A running one may just not have filled in its
    // own.
    use.thread = 0;
    return found < expected ? search->visit(search->context, &use) : NULL;
}

struct error *read_write_lock_visit(struct lock_search *search, uint64_t object)
{
    struct lock_use use = {.object = object, .kind = LOCK_READ_WRITE, .part = PART_HOLDS};
    uint64_t writer;
    uint64_t upgrader;
    uint64_t readers;
    TRY(library_read(search->heap, object, READ_WRITE_WRITER, &writer));
    TRY(library_read(search->heap, object, READ_WRITE_UPGRADER, &upgrader));
    TRY(library_read(search->heap, object, READ_WRITE_OWNERS, &readers));
    uint64_t holder = writer != NO_OWNER ? writer : upgrader;
    if (holder != NO_OWNER)
        TRY(lock_search_visit_holder(search, use, holder));
    // The lock counts the thread that may upgrade among its readers.
    readers &= READERS_MASK;
    readers -= readers > 0 && upgrader != NO_OWNER;
    return readers > 0 ? visit_readers(search, use, readers) : NULL;
}
