// Each generation's budgets point to its constants, and both are in tables. So the budgets are
// where five pointers, one record apart, lead to five records in a row that begin with gen0's.

#include "runtimes/dotnet/gc/derive.h"

struct static_data {
    uint64_t min_size;
    uint64_t max_size;
    uint64_t fragmentation_limit;
    float fragmentation_burden_limit;
    float limit;
    float max_limit;
    uint64_t time_clock;
    uint64_t gc_clock;
};

enum {
    GEN0_FRAGMENTATION_LIMIT = 40000,
    LARGEST_HEAP = 64 * 1024,
};

struct budget_search {
    struct dotnet_gc *gc;
    uint64_t record_size;
    uint64_t pointer_offset;
    uint64_t table;
};

static bool is_table(const struct budget_search *search, const uint8_t *records)
{
    const uint8_t *pointers = records + search->pointer_offset;
    uint64_t first = load_u64(pointers);
    struct static_data constants;
    for (size_t i = 1; i < GC_GENERATIONS; i++) {
        if (load_u64(pointers + i * search->record_size) != first + i * sizeof(constants))
            return false;
    }
    // A dump with only the heap may lack the page of the constants.
    if (error_consume(target_read(search->gc->target, first, sizeof(constants), &constants)))
        return module_contains(search->gc->layout.sources.module, first);
    return constants.fragmentation_limit == GEN0_FRAGMENTATION_LIMIT;
}

static struct error *search_window(void *context, const struct window *window)
{
    struct budget_search *search = context;
    for (size_t at = 0; at + GC_GENERATIONS * search->record_size <= window->bytes.size;
         at += sizeof(uint64_t)) {
        if (is_table(search, window->bytes.data + at)) {
            search->table = window->address + at;
            return error_stop();
        }
    }
    return NULL;
}

// The window's address is 0, so the table's is its offset in the heap.
static struct error *search_first_heap(struct budget_search *search)
{
    AUTO_VECTOR gc_heaps heaps = {0};
    AUTO_FREE uint8_t *members = ALLOCATED(malloc(LARGEST_HEAP));
    TRY(gc_list_heaps(search->gc, &heaps));
    size_t size =
        target_read_some(search->gc->target, heaps.items[0].address, LARGEST_HEAP, members);
    return search_window(search, &(struct window){.bytes = {members, size}});
}

struct error *gc_search_budgets(struct dotnet_gc *gc)
{
    struct budget_search search = {.gc = gc};
    TRY(layout_get(&gc->layout, GC_DYNAMIC_SIZE, &search.record_size));
    TRY(layout_get(&gc->layout, GC_DYNAMIC_STATIC_DATA, &search.pointer_offset));
    if (search.record_size > LARGEST_HEAP ||
        search.pointer_offset + sizeof(uint64_t) > search.record_size)
        return NULL;
    struct error *error =
        gc->is_server ? search_first_heap(&search)
                      : module_each_data_window(gc->layout.sources.module, search_window, &search);
    if (search.table)
        layout_set(&gc->layout, gc->is_server ? GC_HEAP_DYNAMIC_TABLE : GC_DYNAMIC_TABLE,
                   search.table, SOURCE_SEARCH);
    return error_ignore(error, ERROR_STOP);
}
