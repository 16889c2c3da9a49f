#include "repl/lua/pool.h"

#include <string.h>

static void **list_for(struct pool *pool, size_t size)
{
    size_t place = (size - 1) / POOL_STEP;
    return place < POOL_SIZES ? &pool->free_blocks[place] : NULL;
}

static void *allocate(struct pool *pool, size_t size)
{
    void **list = list_for(pool, size);
    if (!list)
        return malloc(size);
    void *block = *list;
    if (!block)
        return arena_allocate(&pool->arena, 1, align_up(size, POOL_STEP));
    *list = *(void **)block;
    return block;
}

void *pool_reallocate(void *context, void *block, size_t old_size, size_t size)
{
    struct pool *pool = context;
    void **list = block ? list_for(pool, old_size) : NULL;
    if (block && size && !list && !list_for(pool, size))
        return realloc(block, size);
    void *moved = size ? allocate(pool, size) : NULL;
    if (!block || (size && !moved))
        return moved;
    if (moved)
        memcpy(moved, block, min_u64(old_size, size));
    if (list) {
        *(void **)block = *list;
        *list = block;
    } else {
        free(block);
    }
    return moved;
}
