#include "runtimes/dotnet/coreclr/hangs/monitors.h"

#include "runtimes/dotnet/coreclr/types/types.h"
#include "runtimes/dotnet/coreclr/vm/threads.h"
#include "runtimes/dotnet/hangs/locks.h"
#include "runtimes/dotnet/hangs/waits.h"

enum {
    IS_LOCKED = 1,
    WAITERS_SHIFT = 6,

    // So much is searched of each record whose layout the runtime does not publish.
    THREAD_WORDS = 256,
    FRAME_WORDS = 1024,
    HANDLE_WORDS = 128,
    LINK_NUMBERS = 4,
    RECORD_NUMBERS = 20,
    MOST_WAITERS = 1 << 14,
};

struct table_entry {
    uint64_t block;
    uint64_t object;
};

// A SyncBlock begins with this.
struct aware_lock {
    uint32_t state;
    uint32_t entries;
    uint64_t holder; // The holder is a Thread, or from .NET 10 on a managed id.
    uint64_t holder_id;
    uint32_t users;
    uint32_t index;
};

static struct error *read_entry(struct lock_search *search, uint64_t object, uint64_t index,
                                struct exclusive_lock *lock)
{
    struct coreclr *clr = search->instance;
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
    *lock = (struct exclusive_lock){.is_held = aware.state & IS_LOCKED,
                                    .thread = aware.holder_id,
                                    .managed_id = (uint32_t)aware.holder,
                                    .entries = aware.entries,
                                    .waiters = aware.state >> WAITERS_SHIFT,
                                    .inner = entry.block};
    // The runtime sets the id to -1 if the holder had ended before the monitor left the header.
    if (lock->thread > INT32_MAX)
        lock->thread = 0;
    if (clr->version < 10 &&
        error_consume(layout_read(&clr->layout, CLR_THREAD_MANAGED_ID, aware.holder,
                                  sizeof(uint32_t), &lock->managed_id)))
        lock->managed_id = 0;
    return NULL;
}

// This gives the place of a number that follows a record's two links, or 0.
static size_t find_number(const uint32_t *record, uint64_t number)
{
    for (size_t i = LINK_NUMBERS; i + 1 < RECORD_NUMBERS; i++) {
        if (record[i] == number)
            return i;
    }
    return 0;
}

// A mutex's record begins with its list of waiters, each of which has its thread's id. Further on
// it has the process's id and then its holder's. The result is 0 for any other record.
static uint32_t read_mutex_holder(struct target *target, uint64_t address, uint64_t waiter)
{
    const struct thread *first = target_find_thread(target, target_pid(target));
    uint32_t record[RECORD_NUMBERS];
    uint32_t node[RECORD_NUMBERS];
    if (!first || error_consume(target_read(target, address, sizeof(record), record)))
        return 0;
    size_t process = find_number(record, first->own_id);
    memcpy(node, record, sizeof(node));
    for (unsigned count = 0; process && count < MOST_WAITERS; count++) {
        if (error_consume(target_read(target, load_u64(node), sizeof(node), node)))
            break;
        if (find_number(node, waiter))
            return record[process + 1];
    }
    return 0;
}

// The native frames of the wait point to the handle's object, and that to the mutex's record.
static struct error *find_mutex_holder(struct lock_search *search, const struct thread *waiter,
                                       struct address_range frames, uint64_t safe_handle,
                                       struct exclusive_lock *lock)
{
    (void)safe_handle;
    struct coreclr *clr = search->instance;
    uint64_t words[FRAME_WORDS];
    size_t size = target_read_some(clr->target, frames.start,
                                   min_u64(frames.end - frames.start, sizeof(words)), words);
    for (size_t i = 0; i < size / sizeof(*words) && !lock->thread; i++) {
        uint64_t handle[HANDLE_WORDS] = {0};
        target_read_some(clr->target, words[i], sizeof(handle), handle);
        TRY(program_check_interrupt(clr->program));
        // An object begins with its vtable.
        for (size_t j = 1;
             j < HANDLE_WORDS && !lock->thread && module_contains(clr->module, handle[0]); j++)
            lock->thread = read_mutex_holder(clr->target, handle[j], waiter->own_id);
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
    uint64_t words[THREAD_WORDS];
    uint64_t own;
    TRY(clr_thread_find(clr, waiter->own_id, &own));
    size_t size = target_read_some(clr->target, own, sizeof(words), words);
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

static const struct lock_reader reader = {
    .read_entry = read_entry,
    .find_mutex_holder = find_mutex_holder,
    .find_class_wait = find_class_wait,
};

struct error *clr_waits(void *instance, struct heap *heap, const virtual_threads *parked,
                        lock_visitor *visit, void *context, struct partial *partial)
{
    (void)parked;
    return dotnet_each_wait(
        (struct lock_search){&reader, instance, heap, visit, context, partial, .lockers = {0}});
}

struct error *clr_locks(void *instance, struct heap *heap, const virtual_threads *parked,
                        lock_visitor *visit, void *context, struct partial *partial)
{
    (void)parked;
    return dotnet_each_lock(
        (struct lock_search){&reader, instance, heap, visit, context, partial, .lockers = {0}});
}
