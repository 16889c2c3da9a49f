#include "runtimes/dotnet/nativeaot/hangs/monitors.h"

#include "runtimes/dotnet/hangs/holders.h"
#include "runtimes/dotnet/hangs/locks.h"
#include "runtimes/dotnet/hangs/waits.h"
#include "runtimes/dotnet/nativeaot/vm/system.h"

static struct error *read_table(struct lock_search *search, struct array_contents *entries)
{
    if (!search->monitor_table.type)
        TRY(library_find_static(search->heap, THREADING "SyncTable", "s_entries",
                                THREADING "SyncTable+Entry[]", &search->monitor_table));
    return object_array(search->heap, &search->monitor_table, entries);
}

// An entry refers to its owner through a handle.
static struct error *read_owner(struct nativeaot *aot, uint64_t entry, uint64_t *object)
{
    TRY(layout_read_word(&aot->layout, AOT_SYNC_ENTRY_OWNER, entry, object));
    return *object ? target_read_word(aot->target, align_down(*object, sizeof(*object)), object)
                   : NULL;
}

static struct error *read_entry(struct lock_search *search, uint64_t object, uint64_t index,
                                struct exclusive_lock *lock)
{
    struct nativeaot *aot = search->instance;
    struct array_contents entries;
    uint64_t word = 0;
    TRY(read_table(search, &entries));
    uint64_t entry = entries.address + index * entries.stride;
    if (index < entries.length)
        TRY(read_owner(aot, entry, &word));
    // The handle of a dead object has been cleared.
    if (index >= entries.length || (word && word != object))
        return error_create(ERROR_CORRUPT, "the runtime's table of monitors is not as expected");
    TRY(layout_read_word(&aot->layout, AOT_SYNC_ENTRY_LOCK, entry, &word));
    return lock_object_read(search, word, lock);
}

static struct error *find_monitor(struct lock_search *search, uint64_t lock, uint64_t *object)
{
    struct nativeaot *aot = search->instance;
    struct array_contents entries;
    TRY(read_table(search, &entries));
    for (uint64_t i = 0; i < entries.length; i++) {
        uint64_t entry = entries.address + i * entries.stride;
        uint64_t word;
        TRY(layout_read_word(&aot->layout, AOT_SYNC_ENTRY_LOCK, entry, &word));
        if (word == lock)
            return read_owner(aot, entry, object);
    }
    return NULL;
}

static struct error *find_mutex_holder(struct lock_search *search, const struct thread *waiter,
                                       struct address_range frames, uint64_t safe_handle,
                                       struct exclusive_lock *lock)
{
    (void)waiter;
    (void)frames;
    const struct nativeaot *aot = search->instance;
    return aot->system->has_kernel_mutexes
               ? NULL
               : managed_mutex_read_holder(search->heap, safe_handle, &lock->managed_id);
}

static const struct lock_reader reader = {
    .locks_have_managed_ids = true,
    .read_entry = read_entry,
    .find_monitor = find_monitor,
    .find_mutex_holder = find_mutex_holder,
};

struct error *aot_waits(void *instance, struct heap *heap, const virtual_threads *parked,
                        lock_visitor *visit, void *context, struct partial *partial)
{
    (void)parked;
    return dotnet_each_wait(
        (struct lock_search){&reader, instance, heap, visit, context, partial, .lockers = {0}});
}

struct error *aot_locks(void *instance, struct heap *heap, const virtual_threads *parked,
                        lock_visitor *visit, void *context, struct partial *partial)
{
    (void)parked;
    return dotnet_each_lock(
        (struct lock_search){&reader, instance, heap, visit, context, partial, .lockers = {0}});
}
