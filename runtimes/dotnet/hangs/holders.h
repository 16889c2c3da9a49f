// This file finds who holds each kind of lock. An uncontended monitor is a few bits of its object's
// header; any other has an entry in a table that each runtime keeps in its own way.
#pragma once

#include "runtimes/dotnet/hangs/search.h"

// The header is the word before an object. The result says whether it has or leads to a monitor.
bool header_has_monitor(uint32_t header);

// This reads the bits of a header that has the monitor itself.
struct exclusive_lock thin_lock_of(const struct lock_search *search, uint32_t header);

struct error *monitor_read(struct lock_search *search, uint64_t object, struct exclusive_lock *lock)
    MUST_CHECK;

// This reads a System.Threading.Lock.
struct error *lock_object_read(struct lock_search *search, uint64_t object,
                               struct exclusive_lock *lock) MUST_CHECK;

// This reads a Mutex that the core library implements itself. The id is 0 if nobody holds it.
struct error *managed_mutex_read_holder(struct heap *heap, uint64_t safe_handle,
                                        uint64_t *managed_id) MUST_CHECK;

// This visits the lock's holder and its count of waiters, as the lock that `use` names.
struct error *exclusive_lock_visit(struct lock_search *search, struct lock_use use,
                                   const struct exclusive_lock *lock) MUST_CHECK;

// The thread that may upgrade counts as the holder, since no other can write or come to upgrade.
struct error *read_write_lock_visit(struct lock_search *search, uint64_t object) MUST_CHECK;
