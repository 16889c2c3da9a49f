#include "runtimes/dotnet/coreclr/heap/com_wrappers.h"

#include "runtimes/dotnet/coreclr/heap/rows.h"
#include "runtimes/dotnet/gc/gc_roots.h"

enum {
    SYNC_INDEX_MASK = 0x03ffffff,
    MOST_WRAPPERS = 1024,
};

// This is the runtime's hash table, from the id of a ComWrappers to an interface pointer.
struct wrapper_table {
    uint64_t entries;
    uint32_t size;
};

struct wrapper_entry {
    uint64_t id;
    uint64_t interface;
};

static struct error *read_table(struct coreclr *clr, uint64_t object, struct wrapper_table *table)
{
    uint32_t header;
    uint64_t distance;
    uint64_t entry_size;
    uint64_t address;
    TRY(layout_get(&clr->layout, CLR_SYNC_INDEX_DISTANCE, &distance));
    TRY(layout_get(&clr->layout, CLR_SYNC_ENTRY_SIZE, &entry_size));
    TRY(target_read(clr->target, object - distance, sizeof(header), &header));
    TRY(clr_read_global(clr, CLR_SYNC_TABLE, &address));
    address += (header & SYNC_INDEX_MASK) * entry_size;
    TRY(layout_read_word(&clr->layout, CLR_SYNC_ENTRY_BLOCK, address, &address));
    TRY(layout_read_word(&clr->layout, CLR_SYNC_BLOCK_INTEROP, address, &address));
    TRY(layout_read_word(&clr->layout, CLR_INTEROP_WRAPPERS, address, &address));
    return target_read(clr->target, address, sizeof(*table), table);
}

bool clr_wrapper_is_released(struct coreclr *clr, const struct root *handle)
{
    struct wrapper_table table = {0};
    uint64_t alignment;
    if (clr->version >= 10 || !gc_handle_is_counted(handle) ||
        error_consume(layout_get(&clr->layout, CLR_DISPATCH_ALIGNMENT, &alignment)) ||
        error_consume(read_table(clr, handle->object, &table)))
        return false;
    for (uint64_t i = 0; i < min_u64(table.size, MOST_WRAPPERS); i++) {
        struct wrapper_entry entry;
        uint64_t wrapper;
        if (error_consume(
                target_read(clr->target, table.entries + i * sizeof(entry), sizeof(entry), &entry)))
            return false;
        // An aligned block of interface pointers begins with their wrapper's address.
        if (entry.interface &&
            !error_consume(
                target_read_word(clr->target, align_down(entry.interface, alignment), &wrapper)) &&
            gc_wrapper_is_released(&clr->gc, wrapper, handle->slot))
            return true;
    }
    return false;
}
