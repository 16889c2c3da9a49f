// This file claims the collector's memory: what it has reserved for objects, and its tables.

#include "runtimes/common/list_guard.h"
#include "runtimes/dotnet/gc/gc.h"

// This is a card_table_info, which begins the block that has the card, brick and mark tables.
struct table_header {
    uint32_t references;
    uint64_t size;

    // This is an older block's card table, just after that block's header.
    uint64_t next_card_table;
    struct address_range covered;
};

struct table_search {
    struct dotnet_gc *gc;
    uint64_t in_heap;
};

static struct error *search_for_tables(void *context, const struct window *window)
{
    const struct table_search *search = context;
    for (size_t at = 0; at + sizeof(uint64_t) <= window->bytes.size; at += sizeof(uint64_t)) {
        uint64_t block = load_u64(window->bytes.data + at);
        struct table_header header;
        if (!block || block % SMALLEST_PAGE ||
            error_consume(target_read(search->gc->target, block, sizeof(header), &header)))
            continue;
        if (header.references <= 1 && header.next_card_table == 0 && header.size > 0 &&
            header.covered.start <= search->in_heap && search->in_heap < header.covered.end &&
            header.size < header.covered.end - header.covered.start && header.covered.start > 0 &&
            (header.covered.start | header.covered.end) % SMALLEST_PAGE == 0) {
            layout_set(&search->gc->layout, GC_BOOKKEEPING, window->address + at, SOURCE_SEARCH);
            return error_stop();
        }
    }
    return NULL;
}

// Native AOT leaves bookkeeping_start out of its table.
static struct error *find_tables(struct dotnet_gc *gc, uint64_t *block)
{
    uint64_t variable;
    TRY(layout_read_word(&gc->layout, GC_VARS_BOOKKEEPING, gc->variables, &variable));
    if (!variable && error_consume(layout_get(&gc->layout, GC_BOOKKEEPING, &variable))) {
        AUTO_VECTOR gc_heaps heaps = {0};
        TRY(gc_list_heaps(gc, &heaps));
        struct table_search search = {gc, heaps.items[0].alloc_allocated};
        TRY(error_ignore(
            module_each_data_window(gc->layout.sources.module, search_for_tables, &search),
            ERROR_STOP));
        TRY(layout_get(&gc->layout, GC_BOOKKEEPING, &variable));
    }
    return target_read_word(gc->target, variable, block);
}

struct error *gc_claim_memory(void *instance, claim_visitor *visit, void *context)
{
    struct dotnet_gc *gc = instance;
    uint64_t block;
    uint64_t header_size;
    TRY(find_tables(gc, &block));
    TRY(layout_read_word(&gc->layout, GC_VARS_TABLE_HEADER_SIZE, gc->variables, &header_size));
    struct list_guard guard = {.items = "card tables"};
    while (block) {
        struct table_header header;
        TRY(list_guard_step(&guard, block));
        TRY(target_read(gc->target, block, sizeof(header), &header));
        TRY(visit(context, &(struct memory_claim){{block, block + header.size},
                                                  OWNER_COLLECTOR,
                                                  "card, brick and mark tables"}));
        // Segments are reserved one by one, with other memory between them.
        if (!gc->has_segments)
            TRY(visit(context, &(struct memory_claim){header.covered, OWNER_HEAP, NULL}));
        block = header.next_card_table ? header.next_card_table - header_size : 0;
    }
    return NULL;
}
