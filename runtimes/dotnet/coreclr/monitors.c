#include "runtimes/dotnet/coreclr/monitors.h"

#include "runtimes/dotnet/coreclr/threads.h"
#include "runtimes/dotnet/locks.h"

enum {
    IS_LOCKED = 1,
    WAITERS_SHIFT = 6,
};

struct table_entry {
    uint64_t block;
    uint64_t object;
};

// The AwareLock with which a SyncBlock begins.
struct aware_lock {
    uint32_t state;
    uint32_t entries;
    uint64_t holder;
    uint64_t holder_id;
    uint32_t users;
    uint32_t index;
    uint64_t event[2];
};

static uint64_t thread_of(void *context, uint64_t managed_id)
{
    struct coreclr *clr = context;
    if (failed(clr_threads_load(clr)))
        return 0;
    vector_each (thread, &clr->threads.records) {
        uint64_t id;
        if (!failed(layout_read(&clr->layout, CLR_THREAD_MANAGED_ID, thread->address,
                                sizeof(uint32_t), &id)) &&
            id == managed_id)
            return thread->id;
    }
    return 0;
}

static struct error *read_entry(const struct lock_reader *reader, struct heap *heap,
                                uint64_t object, uint64_t index, struct fat_lock *lock)
{
    (void)heap;
    struct coreclr *clr = reader->context;
    uint64_t table;
    struct table_entry entry;
    struct aware_lock aware;
    TRY(clr_read_global(clr, CLR_SYNC_TABLE, &table));
    TRY(target_read(clr->target, table + index * sizeof(entry), sizeof(entry), &entry));
    if (entry.object == object && !entry.block)
        return NULL;
    TRY(target_read(clr->target, entry.block, sizeof(aware), &aware));
    if (entry.object != object || (aware.index & INT32_MAX) != index)
        return error_create(ERROR_CORRUPT, "the runtime's table of monitors is not as expected");
    lock->is_held = aware.state & IS_LOCKED;
    lock->owner = aware.holder_id;
    lock->entries = aware.entries;
    lock->waiters = aware.state >> WAITERS_SHIFT;
    lock->signs[0] = (struct address_range){entry.block, entry.block + sizeof(aware)};
    lock->is_native = true;
    return NULL;
}

struct error *clr_locks(void *instance, struct heap *heap, lock_visitor *visit, void *context,
                        struct partial *partial)
{
    struct lock_reader reader = {instance, thread_of, read_entry, .locks_have_managed_ids = false};
    return dotnet_each_lock(&reader, heap, visit, context, partial);
}
