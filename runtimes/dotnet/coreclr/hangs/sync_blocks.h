// A monitor that has outgrown its object's header is in a SyncBlock, which a table leads to.
#pragma once

#include "runtimes/dotnet/coreclr/vm/instance.h"
#include "runtimes/dotnet/hangs/search.h"

// The block is 0 if the object's entry has none.
struct error *sync_block_find(struct coreclr *clr, uint64_t object, uint64_t index, uint64_t *block)
    MUST_CHECK;

struct error *sync_table_damaged(void) MUST_CHECK;

// These are members of a struct lock_reader for .NET 11, where a SyncBlock has a managed Lock.
struct error *sync_block_read_lock(struct lock_search *search, uint64_t object, uint64_t index,
                                   struct exclusive_lock *lock) MUST_CHECK;
struct error *sync_block_find_monitor(struct lock_search *search, uint64_t lock, uint64_t *object)
    MUST_CHECK;
