// This file has what the searches for holders and waiters share, and what they need of each
// runtime.
#pragma once

#include "runtimes/dotnet/hangs/fields.h"

#define THREADING "System.Threading."

// This is a monitor or a System.Threading.Lock. It counts its waiters, but does not list them.
struct exclusive_lock {
    bool is_held;
    uint64_t thread;     // This is its holder's own id, or 0 if `managed_id` names the holder.
    uint64_t managed_id; // It is 0 if unknown.
    uint64_t entries;
    uint64_t waiters;
    uint64_t inner; // This is the Lock or the SyncBlock behind a monitor, or 0.
};

struct lock_search;

// This is each runtime's own part. A member that it has no need for is NULL.
struct lock_reader {
    bool locks_have_managed_ids;
    bool has_narrow_thin_locks; // On .NET 6, an object's header has 10 bits for a thread's id.

    // This reads a monitor that has outgrown its object's header.
    struct error *(*read_entry)(struct lock_search *search, uint64_t object, uint64_t index,
                                struct exclusive_lock *lock);

    // This gives the object whose monitor the Lock is, or 0 if it is the program's own Lock.
    struct error *(*find_monitor)(struct lock_search *search, uint64_t lock, uint64_t *object);

    // This fills in the holder of the Mutex for which the thread waits, unless that cannot be
    // found.
    struct error *(*find_mutex_holder)(struct lock_search *search, const struct thread *waiter,
                                       struct address_range native_frames, uint64_t safe_handle,
                                       struct exclusive_lock *lock);

    // This fills in the class, its title and its holder if native code waits for a static
    // constructor.
    struct error *(*find_class_wait)(struct lock_search *search, const struct thread *waiter,
                                     struct lock_use *holding);
};

struct locker {
    uint64_t managed_id; // It comes first, as the key.
    const struct thread *thread;
    uint64_t object;
};

// This is one thread's share in a ReaderWriterLockSlim.
struct reading {
    uint64_t lock_id; // It comes first, as the key.
    uint64_t thread;
};

struct lock_search {
    const struct lock_reader *reader;
    void *instance;
    struct heap *heap;
    lock_visitor *visit;
    void *context;
    struct partial *partial;

    VECTOR(struct locker) lockers;
    struct arena arena;

    // Each of these is filled in when it is first needed.
    bool has_readings;
    VECTOR(struct reading) readings;
    bool has_owners;
    struct map owners;        // It leads from a part to the address of the object that has it.
    struct map ended_threads; // It has their names, by their managed ids.
    struct heap_object monitor_table;
    bool has_monitors;
    struct map monitors; // It leads from a Lock to the address of the object whose monitor it is.
};

// This lists the lockers. The first six members must have been set.
struct error *lock_search_init(struct lock_search *search) MUST_CHECK;
void lock_search_deinit(struct lock_search *search);

// This visits a holder that is known by its managed id, or by its own id if `use.thread` has that.
// A holder that is no living thread has ended.
struct error *lock_search_visit_holder(struct lock_search *search, struct lock_use use,
                                       uint64_t managed_id) MUST_CHECK;

// This gives the WaitHandle of a SafeWaitHandle, or the SemaphoreSlim in whose queue a task is, or
// else 0. The first call walks the heap.
struct error *lock_search_find_owner(struct lock_search *search, uint64_t part, uint64_t *owner)
    MUST_CHECK;

// This visits the tasks in a SemaphoreSlim's queue.
struct error *semaphore_each_task(struct heap *heap, uint64_t semaphore, address_visitor *visit,
                                  void *context) MUST_CHECK;

// This reads a System.Threading.Thread on either runtime.
struct error *thread_object_read_id(struct heap *heap, uint64_t thread, uint64_t *managed_id)
    MUST_CHECK;

// The name is NULL if the thread has none.
struct error *thread_object_read_name(struct heap *heap, uint64_t thread, struct arena *arena,
                                      const char **name) MUST_CHECK;
