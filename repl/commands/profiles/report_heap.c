#include "repl/commands/profiles/report_heap.h"

#include "core/hangs/pools.h"
#include "core/heap/analysis/analyses.h"
#include "core/heap/analysis/dominator_outline.h"
#include "core/heap/analysis/histogram.h"

#define add_row(page, LIST, row, ...)                                                              \
    page_add_row(                                                                                  \
        page, &(const struct table) { .name = #row, COLUMNS(LIST) },                               \
        (const struct row){__VA_ARGS__}.cells)

#define FOOTPRINT_COLUMNS(PUBLIC, SECRET, FOR_PEOPLE)                                              \
    PUBLIC(live, CELL_SIZE, 0)                                                                     \
    PUBLIC(garbage, CELL_SIZE, 0)                                                                  \
    PUBLIC(free, CELL_SIZE, 0)                                                                     \
    PUBLIC(memory_limit, CELL_SIZE, 0)                                                             \
    PUBLIC(limited_by, CELL_TEXT, 0)
DEFINE_ROW(footprint_row, FOOTPRINT_COLUMNS);

struct error *report_add_footprint(struct heap *heap, struct page *page, const char *kind,
                                   const char *title, struct partial *partial)
{
    struct program *program = heap->program;
    struct machine machine = {0};
    const struct leaks *leaks;
    TRY(heap_leaks(heap, &(struct code_choice){0}, &leaks, partial));
    if (program_offers(program, setup.machine))
        TRY(error_keep_fatal(program->runtime.setup.machine(program->instance, &machine)));
    page_begin_rows(page, kind, title);
    add_row(page, FOOTPRINT_COLUMNS, footprint_row, .live = cell_size(leaks->footprint.live),
            .garbage = cell_size(leaks->footprint.dead),
            .free = cell_if(!leaks->footprint.is_traced && !heap_omits_objects(heap),
                            cell_size(leaks->footprint.free)),
            .memory_limit = machine.memory_limit, .limited_by = machine.limited_by);
    page_end_rows(page);
    return NULL;
}

struct error *report_add_retained(struct heap *heap, struct page *page, const char *kind,
                                  const char *title, struct partial *partial)
{
    (void)kind;
    AUTO_PROFILE struct profile profile = {0};
    AUTO_VECTOR retained_marks marks = {0};
    const struct leaks *leaks;
    TRY(heap_leaks(heap, &(struct code_choice){0}, &leaks, partial));
    const struct retention *retention = leaks->suspects.retention;
    vector_each (leak, &leaks->all)
        TRY(vector_push(&marks, (struct retained_mark){
                                    suspect_largest_claim(retention, leak->suspect), PROFILE_TOP}));
    TRY(profile_add_retained(retention, TREE_TOP, &profile, &marks));
    page_add_flames(page, title, (struct flames){.profile = &profile, .marks = &marks});
    return NULL;
}

#define OUTLINE_COLUMNS(PUBLIC, SECRET, FOR_PEOPLE)                                                \
    PUBLIC(parent, CELL_UNSIGNED, 0)                                                               \
    PUBLIC(address, CELL_ADDRESS, 0)                                                               \
    PUBLIC(type, CELL_TEXT, 0)                                                                     \
    PUBLIC(root, CELL_TEXT, 0)                                                                     \
    PUBLIC(retained, CELL_SIZE, 0)                                                                 \
    PUBLIC(count, CELL_COUNT, 0)                                                                   \
    PUBLIC(rest, CELL_COUNT, 0)
DEFINE_ROW(outline_row, OUTLINE_COLUMNS);

static struct error *add_outline_entry(struct page *page, const struct retention *retention,
                                       const struct outline_entry *entry)
{
    const struct retainer *retainer = &entry->retainer;
    struct heap_object object = {0};
    const char *type = NULL;
    const char *root = NULL;
    if (!entry->rest) {
        TRY(node_object(retention->graph, retention->tree.node_at[retainer->position], &object));
        TRY(heap_type_name(retention->heap, object.type, &type));
        if (retainer->holder != NO_NODE)
            root = node_holder(retention->graph, retainer->holder)->name;
    }
    add_row(page, OUTLINE_COLUMNS, outline_row,
            .parent = cell_if(entry->parent != OUTLINE_TOP, cell_unsigned(entry->parent)),
            .address = cell_if(!entry->rest, cell_address(object.address)), .type = cell_text(type),
            .root = cell_text(root), .retained = cell_size(retainer->retained),
            .count = cell_count(entry->objects), .rest = cell_count(entry->rest));
    return NULL;
}

struct error *report_add_dominators(struct heap *heap, struct page *page, const char *kind,
                                    const char *title, struct partial *partial)
{
    AUTO_VECTOR outline entries = {0};
    const struct retention *retention;
    TRY(heap_retention(heap, &retention, partial));
    TRY(retention_outline(retention, &entries));
    page_begin_rows(page, kind, title);
    vector_each (entry, &entries)
        TRY(add_outline_entry(page, retention, entry));
    page_end_rows(page);
    return NULL;
}

#define TYPE_COLUMNS(PUBLIC, SECRET, FOR_PEOPLE)                                                   \
    PUBLIC(type, CELL_TEXT, 0)                                                                     \
    PUBLIC(live_count, CELL_COUNT, 0)                                                              \
    PUBLIC(live_bytes, CELL_SIZE, 0)                                                               \
    PUBLIC(retained, CELL_SIZE, 0)                                                                 \
    PUBLIC(count, CELL_COUNT, 0)                                                                   \
    PUBLIC(bytes, CELL_SIZE, 0)
DEFINE_ROW(type_row, TYPE_COLUMNS);

static struct error *index_live_types(struct heap *heap, struct map *by_id, struct partial *partial)
{
    const struct retention *retention;
    TRY(heap_retention(heap, &retention, partial));
    vector_each (total, &retention->by_type)
        TRY(map_put(by_id, total->type->id, total));
    return NULL;
}

// The histogram needs far less memory than the graph, so it is shown even if that cannot be built.
struct error *report_add_types(struct heap *heap, struct page *page, const char *kind,
                               const char *title, struct partial *partial)
{
    static const struct type_retention all_dead = {0};
    AUTO_VECTOR type_totals totals = {0};
    AUTO_MAP struct map live_by_id = {0};
    TRY(heap_histogram(heap, &(struct object_filter){0}, &totals, partial));
    struct error *error = index_live_types(heap, &live_by_id, partial);
    bool has_graph = !error;
    TRY(partial_go_on_without(partial, "live and retained bytes", error));
    page_begin_rows(page, kind, title);
    vector_each (total, &totals) {
        const struct type_retention *found = map_get(&live_by_id, total->id);
        const struct type_retention *live = found ? found : &all_dead;
        // The graph keeps no totals for anonymous types.
        bool is_known = has_graph && !total->type->is_anonymous;
        add_row(page, TYPE_COLUMNS, type_row, .type = cell_text(total->name),
                .live_count = cell_if(is_known, cell_count(live->count)),
                .live_bytes = cell_if(is_known, cell_size(live->size)),
                .retained = cell_if(is_known, cell_size(live->retained)),
                .count = cell_count(total->count), .bytes = cell_size(total->bytes));
    }
    page_end_rows(page);
    return NULL;
}

#define POOL_COLUMNS(PUBLIC, SECRET, FOR_PEOPLE)                                                   \
    PUBLIC(pool, CELL_TEXT, 0)                                                                     \
    PUBLIC(workers, CELL_COUNT, 0)                                                                 \
    PUBLIC(busy, CELL_COUNT, 0)                                                                    \
    PUBLIC(blocked, CELL_COUNT, 0)                                                                 \
    PUBLIC(queued, CELL_COUNT, 0)                                                                  \
    PUBLIC(starved, CELL_BOOL, 0)                                                                  \
    PUBLIC(blocked_in, CELL_TEXT, 0)
DEFINE_ROW(pool_row, POOL_COLUMNS);

struct error *report_add_pools(struct heap *heap, struct page *page, const char *kind,
                               const char *title, struct partial *partial)
{
    CLEANUP(pools_deinit) struct pools pools = {0};
    TRY(heap_find_pools(heap, &pools, partial));
    page_begin_rows(page, kind, title);
    vector_each (pool, &pools.all) {
        const struct thread_pool *counts = &pool->counts;
        add_row(page, POOL_COLUMNS, pool_row,
                .pool = cell_text(pool->field ? pool->field : counts->name),
                .workers = counts->workers, .busy = counts->busy,
                .blocked = cell_count(pool->blocked), .queued = counts->queued,
                .starved = pool->is_starved,
                .blocked_in = cell_text(pool->blocked_in ? pool->blocked_in->function : NULL));
    }
    page_end_rows(page);
    return NULL;
}
