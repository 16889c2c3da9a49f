#include "runtimes/dotnet/coreclr/hangs/monitors.h"

#include "runtimes/dotnet/coreclr/hangs/rows.h"
#include "runtimes/dotnet/coreclr/hangs/sync_blocks.h"
#include "runtimes/dotnet/coreclr/heap/rows.h"
#include "runtimes/dotnet/coreclr/types/types.h"
#include "runtimes/dotnet/coreclr/vm/system.h"
#include "runtimes/dotnet/coreclr/vm/threads.h"
#include "runtimes/dotnet/hangs/holders.h"
#include "runtimes/dotnet/hangs/locks.h"
#include "runtimes/dotnet/hangs/waits.h"

enum {
    IS_LOCKED = 1,
    WAITERS_SHIFT = 6,

    FRAME_WORDS = 1024, // So much of a waiter's native frames is searched.
    MOST_WAITERS = 1 << 14,
};

// A monitor points to its holder's Thread, or from .NET 10 on has that thread's managed id.
static struct error *read_managed_id(struct coreclr *clr, uint64_t block, uint64_t *id)
{
    uint64_t thread;
    if (clr->version >= 10)
        return layout_read(&clr->layout, CLR_LOCK_HOLDER_MANAGED_ID, block, sizeof(uint32_t), id);
    TRY(layout_read_word(&clr->layout, CLR_LOCK_HOLDER, block, &thread));
    if (error_consume(
            layout_read(&clr->layout, CLR_THREAD_MANAGED_ID, thread, sizeof(uint32_t), id)))
        *id = 0;
    return NULL;
}

static struct error *read_monitor(struct coreclr *clr, uint64_t block, struct exclusive_lock *lock)
{
    uint64_t state;
    uint64_t entries;
    uint64_t thread = 0;
    uint64_t managed_id;
    TRY(layout_read(&clr->layout, CLR_LOCK_STATE, block, sizeof(uint32_t), &state));
    TRY(layout_read(&clr->layout, CLR_LOCK_ENTRIES, block, sizeof(uint32_t), &entries));
    if (!clr_is_before_8(clr))
        TRY(layout_read_word(&clr->layout, CLR_LOCK_HOLDER_ID, block, &thread));
    TRY(read_managed_id(clr, block, &managed_id));
    // The runtime sets the id to -1 if the holder had ended before the monitor left the header.
    *lock = (struct exclusive_lock){.is_held = state & IS_LOCKED,
                                    .thread = thread > INT32_MAX ? 0 : thread,
                                    .managed_id = managed_id,
                                    .entries = entries,
                                    .waiters = state >> WAITERS_SHIFT,
                                    .inner = block};
    return NULL;
}

static struct error *read_entry(struct lock_search *search, uint64_t object, uint64_t index,
                                struct exclusive_lock *lock)
{
    struct coreclr *clr = search->instance;
    uint64_t block;
    uint64_t own_index;
    TRY(sync_block_find(clr, object, index, &block));
    if (!block)
        return NULL;
    TRY(layout_read(&clr->layout, CLR_LOCK_INDEX, block, sizeof(uint32_t), &own_index));
    return (own_index & INT32_MAX) == index ? read_monitor(clr, block, lock) : sync_table_damaged();
}

// A mutex's record and those of its waiters are searched alike. The sizes are in bytes.
struct mutex_search {
    struct target *target;
    uint64_t extent;
    uint64_t links_size;
    uint32_t *record; // This buffer has room for the extent.
};

// This gives the place of a number that follows the record's two links, or 0.
static size_t find_number(const struct mutex_search *search, uint64_t number)
{
    for (size_t i = search->links_size / sizeof(*search->record);
         i + 1 < search->extent / sizeof(*search->record); i++) {
        if (search->record[i] == number)
            return i;
    }
    return 0;
}

static bool load_record(const struct mutex_search *search, uint64_t address)
{
    return !error_consume(target_read(search->target, address, search->extent, search->record));
}

// A mutex's record begins with its list of waiters, each of which has its thread's id. Further on
// it has the process's id and then its holder's. The result is 0 for any other record.
static uint32_t read_mutex_holder(const struct mutex_search *search, uint64_t address,
                                  uint64_t waiter)
{
    const struct thread *first = target_find_thread(search->target, target_pid(search->target));
    size_t process = first && load_record(search, address) ? find_number(search, first->own_id) : 0;
    if (!process)
        return 0;
    uint32_t holder = search->record[process + 1];
    for (unsigned count = 0; count < MOST_WAITERS && load_record(search, load_u64(search->record));
         count++) {
        if (find_number(search, waiter))
            return holder;
    }
    return 0;
}

// The native frames of the wait point to the handle's object, and that to the mutex's record.
static struct error *find_mutex_holder(struct lock_search *search, const struct thread *waiter,
                                       struct address_range frames, uint64_t safe_handle,
                                       struct exclusive_lock *lock)
{
    struct coreclr *clr = search->instance;
    if (clr->system->has_kernel_mutexes)
        return NULL;
    if (!clr_is_before_11(clr))
        return managed_mutex_read_holder(search->heap, safe_handle, &lock->managed_id);
    struct mutex_search mutex = {.target = clr->target};
    uint64_t handle_extent;
    TRY(layout_get(&clr->layout, CLR_HANDLE_EXTENT, &handle_extent));
    TRY(layout_get(&clr->layout, CLR_MUTEX_EXTENT, &mutex.extent));
    TRY(layout_get(&clr->layout, CLR_MUTEX_LINKS_SIZE, &mutex.links_size));
    AUTO_FREE uint64_t *handle = ALLOCATED(malloc(handle_extent));
    AUTO_FREE uint32_t *record = ALLOCATED(malloc(mutex.extent));
    mutex.record = record;

    uint64_t words[FRAME_WORDS];
    size_t size = target_read_some(clr->target, frames.start,
                                   min_u64(frames.end - frames.start, sizeof(words)), words);
    for (size_t i = 0; i < size / sizeof(*words) && !lock->thread; i++) {
        size_t count =
            target_read_some(clr->target, words[i], handle_extent, handle) / sizeof(*handle);
        TRY(program_check_interrupt(clr->program));
        // An object begins with its vtable.
        for (size_t j = 1; j < count && !lock->thread && module_contains(clr->module, handle[0]);
             j++)
            lock->thread = read_mutex_holder(&mutex, handle[j], waiter->own_id);
    }
    return NULL;
}

// This is the start of the entry that stands for a static constructor while it runs.
struct list_lock_entry {
    uint64_t holder;
    uint64_t list;
    uint64_t type;
};

// A Thread points to the entry that blocks it, so that the runtime can find cycles among those.
static struct error *find_class_wait(struct lock_search *search, const struct thread *waiter,
                                     struct lock_use *holding)
{
    struct coreclr *clr = search->instance;
    uint64_t extent;
    uint64_t own;
    TRY(clr_thread_find(clr, waiter->own_id, &own));
    TRY(layout_get(&clr->layout, CLR_THREAD_EXTENT, &extent));
    AUTO_FREE uint64_t *words = ALLOCATED(malloc(extent));
    size_t size = target_read_some(clr->target, own, extent, words);
    for (size_t i = 0; i < size / sizeof(*words); i++) {
        struct list_lock_entry entry;
        struct clr_type *type;
        if (error_consume(target_read(clr->target, words[i], sizeof(entry), &entry)))
            continue;
        vector_each (thread, &clr->threads.records) {
            if (thread->address != entry.holder || thread->address == own ||
                error_consume(clr_type_of_handle(clr, entry.type, &type)) || !type->name)
                continue;
            *holding = (struct lock_use){.object = entry.type,
                                         .kind = LOCK_CLASS,
                                         .thread = thread->id,
                                         .title = type->name};
            return NULL;
        }
    }
    return NULL;
}

static const struct lock_reader *reader_of(const struct coreclr *clr)
{
    static const struct lock_reader native = {
        .read_entry = read_entry,
        .find_mutex_holder = find_mutex_holder,
        .find_class_wait = find_class_wait,
    };
    static const struct lock_reader older = {
        .has_narrow_thin_locks = true,
        .read_entry = read_entry,
        .find_mutex_holder = find_mutex_holder,
        .find_class_wait = find_class_wait,
    };
    static const struct lock_reader managed = {
        .locks_have_managed_ids = true,
        .read_entry = sync_block_read_lock,
        .find_monitor = sync_block_find_monitor,
        .find_mutex_holder = find_mutex_holder,
        .find_class_wait = find_class_wait,
    };
    if (clr->version < 7)
        return &older;
    return clr_is_before_11(clr) ? &native : &managed;
}

struct error *clr_waits(void *instance, struct heap *heap, const virtual_threads *parked,
                        lock_visitor *visit, void *context, struct partial *partial)
{
    (void)parked;
    return dotnet_each_wait((struct lock_search){reader_of(instance), instance, heap, visit,
                                                 context, partial, .lockers = {0}});
}

struct error *clr_locks(void *instance, struct heap *heap, const virtual_threads *parked,
                        lock_visitor *visit, void *context, struct partial *partial)
{
    (void)parked;
    return dotnet_each_lock((struct lock_search){reader_of(instance), instance, heap, visit,
                                                 context, partial, .lockers = {0}});
}
