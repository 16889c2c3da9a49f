// The pool is Lua's allocator. A loop over rows makes and drops several small blocks for each row,
// which free lists by size serve faster than malloc. A zeroed pool is empty.
#pragma once

#include "core/base/arena.h"

enum {
    POOL_STEP = 16,
    POOL_SIZES = 16
};

struct pool {
    void *free_blocks[POOL_SIZES];
    struct arena arena;
};

// This is a lua_Alloc, whose context is the pool.
void *pool_reallocate(void *context, void *block, size_t old_size, size_t size);
