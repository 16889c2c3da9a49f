// Monitors and System.Threading.Lock. An uncontended monitor is a few bits of its object's header;
// any other has an entry in a table that each runtime keeps in its own way.
#pragma once

#include "core/heap/walk.h"

// A lock that is more than a header's bits. It counts its waiters, but does not list them.
struct fat_lock {
    uint64_t object;
    const char *kind;
    bool is_held;
    uint64_t owner; // a thread's id; 0 if unknown
    uint64_t entries;
    uint64_t waiters;

    // What a waiter's innermost frames point into.
    struct address_range signs[2];
    bool is_native; // those frames are the runtime's own, and not managed
};

struct lock_reader {
    void *context;

    // 0 if no living thread has the managed id.
    uint64_t (*thread_of)(void *context, uint64_t managed_id);
    struct error *(*read_entry)(const struct lock_reader *reader, struct heap *heap,
                                uint64_t object, uint64_t index, struct fat_lock *lock);
    bool locks_have_managed_ids;
};

// Of a System.Threading.Lock object.
struct error *dotnet_read_lock(const struct lock_reader *reader, struct heap *heap,
                               const struct heap_object *object, struct fat_lock *lock) MUST_CHECK;

struct error *dotnet_each_lock(const struct lock_reader *reader, struct heap *heap,
                               lock_visitor *visit, void *context, struct partial *partial)
    MUST_CHECK;
