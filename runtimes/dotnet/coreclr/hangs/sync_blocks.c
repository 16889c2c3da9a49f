#include "runtimes/dotnet/coreclr/hangs/sync_blocks.h"

#include "runtimes/dotnet/coreclr/hangs/rows.h"
#include "runtimes/dotnet/coreclr/heap/rows.h"
#include "runtimes/dotnet/hangs/holders.h"

enum {
    MOST_ENTRIES = 1 << 26, // An object's header has room for no higher index.
    ENTRY_IS_FREE = 1,
};

struct error *sync_table_damaged(void)
{
    return error_create(ERROR_CORRUPT, "the runtime's table of monitors is not as expected");
}

static struct error *read_table(struct coreclr *clr, uint64_t index, uint64_t *object,
                                uint64_t *block)
{
    uint64_t table;
    uint64_t entry_size;
    TRY(clr_read_global(clr, CLR_SYNC_TABLE, &table));
    TRY(layout_get(&clr->layout, CLR_SYNC_ENTRY_SIZE, &entry_size));
    uint64_t entry = table + index * entry_size;
    TRY(layout_read_word(&clr->layout, CLR_SYNC_ENTRY_BLOCK, entry, block));
    return layout_read_word(&clr->layout, CLR_SYNC_ENTRY_OBJECT, entry, object);
}

struct error *sync_block_find(struct coreclr *clr, uint64_t object, uint64_t index, uint64_t *block)
{
    uint64_t owner;
    TRY(read_table(clr, index, &owner, block));
    return owner == object ? NULL : sync_table_damaged();
}

static struct error *read_lock(struct coreclr *clr, uint64_t block, uint64_t *lock)
{
    TRY(layout_read_word(&clr->layout, CLR_SYNC_BLOCK_LOCK, block, lock));
    return *lock ? target_read_word(clr->target, *lock, lock) : NULL;
}

// Until a Lock is needed, the block keeps the bits that the header had.
struct error *sync_block_read_lock(struct lock_search *search, uint64_t object, uint64_t index,
                                   struct exclusive_lock *lock)
{
    struct coreclr *clr = search->instance;
    uint64_t block;
    uint64_t word;
    TRY(sync_block_find(clr, object, index, &block));
    if (!block)
        return NULL;
    TRY(read_lock(clr, block, &word));
    if (word)
        return lock_object_read(search, word, lock);
    TRY(layout_read(&clr->layout, CLR_SYNC_BLOCK_THIN_LOCK, block, sizeof(uint32_t), &word));
    *lock = thin_lock_of(search, (uint32_t)word);
    return NULL;
}

static struct error *index_monitors(struct lock_search *search)
{
    struct coreclr *clr = search->instance;
    uint64_t end;
    TRY(clr_read_global(clr, CLR_SYNC_CACHE, &end));
    TRY(layout_read(&clr->layout, CLR_SYNC_CACHE_END, end, sizeof(uint32_t), &end));
    if (end > MOST_ENTRIES)
        return sync_table_damaged();
    for (uint64_t index = 1; index < end; index++) {
        uint64_t owner;
        uint64_t block;
        uint64_t lock = 0;
        TRY(program_check_interrupt(clr->program));
        TRY(read_table(clr, index, &owner, &block));
        if (block && !(owner & ENTRY_IS_FREE))
            TRY(read_lock(clr, block, &lock));
        if (lock)
            TRY(map_put(&search->monitors, lock,
                        ALLOCATED(arena_copy(&search->arena, &owner, 1, sizeof(owner)))));
    }
    search->has_monitors = true;
    return NULL;
}

struct error *sync_block_find_monitor(struct lock_search *search, uint64_t lock, uint64_t *object)
{
    if (!search->has_monitors)
        TRY(index_monitors(search));
    const uint64_t *owner = map_get(&search->monitors, lock);
    *object = owner ? *owner : 0;
    return NULL;
}
