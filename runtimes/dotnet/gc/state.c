// This file reports what the collector last did, its budgets, and the machine as it saw it.

#include "runtimes/dotnet/gc/gc.h"

static const struct gc_reason reasons[] = {
    {"alloc_soh", "small-object allocations used up gen0's budget"},
    {"induced", "the program called GC.Collect"},
    {"lowmemory", "the operating system reported low memory"},
    {"empty", "no reason was recorded"},
    {"alloc_loh", "large or pinned allocations used up their budget"},
    {"oos_soh", "there was no room for a small object"},
    {"oos_loh", "there was no room for a large object"},
    {"induced_noforce", "the program called GC.Collect without forcing it to block"},
    {"gcstress", "the collector's stress mode is on"},
    {"lowmemory_blocking", "memory was low enough to need a blocking collection"},
    {"induced_compacting", "the program called GC.Collect and asked for compaction"},
    {"lowmemory_host", "the host reported low memory"},
    {"pm_full_gc", "under high memory load, a gen1 collection grew gen2"},
    {"lowmemory_host_blocking",
     "the host reported memory low enough to need a blocking collection"},
    {"bgc_tuning_soh", "gen2's free list fell below its tuning goal"},
    {"bgc_tuning_loh", "the large-object free list fell below its tuning goal"},
    {"bgc_stepping", "memory load rose a step toward its tuning goal"},
    {"induced_aggressive", "the program called GC.Collect in aggressive mode"},
};

struct gc_reason gc_reason_of(uint64_t number)
{
    return number < ARRAY_SIZE(reasons) ? reasons[number] : (struct gc_reason){0};
}

static const char *const pause_modes[] = {"batch", "interactive", "low_latency",
                                          "sustained_low_latency", "no_gc"};

enum detail_form {
    AS_FLAG,
    AS_NUMBER,
    AS_BYTES,
    AS_PAUSE_MODE
};

static const struct {
    const char *name;
    enum gc_row row;
    enum detail_form form;
    bool is_outcome; // The collector decides such a detail during the collection.
} details[] = {
    {"background", GC_SETTINGS_CONCURRENT, AS_FLAG, false},
    {"compacting", GC_SETTINGS_COMPACTION, AS_FLAG, true},
    {"pause_mode", GC_SETTINGS_PAUSE_MODE, AS_PAUSE_MODE, false},
    {"memory_load", GC_SETTINGS_MEMORY_LOAD, AS_NUMBER, false},
    {"available_memory", GC_SETTINGS_AVAILABLE_MEMORY, AS_BYTES, false},
    {"promotion", GC_SETTINGS_PROMOTION, AS_FLAG, true},
    {"demotion", GC_SETTINGS_DEMOTION, AS_FLAG, true},
    {"loh_compaction", GC_SETTINGS_LOH_COMPACTION, AS_FLAG, true},
    {"found_finalizers", GC_SETTINGS_FOUND_FINALIZERS, AS_FLAG, true},
    {"during_background", GC_SETTINGS_DURING_BACKGROUND, AS_FLAG, false},
    {"heap_expansion", GC_SETTINGS_HEAP_EXPANSION, AS_FLAG, true},
    {"card_bundles", GC_SETTINGS_CARD_BUNDLES, AS_FLAG, false},
    {"minimal_gc", GC_SETTINGS_MINIMAL, AS_FLAG, false},
    {"should_lock_elevation", GC_SETTINGS_LOCK_ELEVATION, AS_FLAG, false},
    {"elevation_reduced", GC_SETTINGS_ELEVATION_REDUCED, AS_FLAG, false},
    {"elevation_locked_count", GC_SETTINGS_ELEVATION_LOCKED_COUNT, AS_NUMBER, false},
    {"gen0_reduction_count", GC_SETTINGS_GEN0_REDUCTION_COUNT, AS_NUMBER, false},
};

static struct cell detail_cell(enum detail_form form, uint64_t bits)
{
    if (form == AS_PAUSE_MODE)
        return cell_text(bits < ARRAY_SIZE(pause_modes) ? pause_modes[bits] : NULL);
    if (form == AS_FLAG)
        return cell_bool(bits);
    return form == AS_BYTES ? cell_size(bits) : cell_integer((int32_t)bits);
}

struct error *gc_read_summary(struct dotnet_gc *gc, struct collection *collection)
{
    struct layout *layout = &gc->layout;
    uint64_t settings;
    uint64_t index;
    uint64_t generation;
    uint64_t reason;
    TRY(layout_get(layout, GC_SETTINGS, &settings));
    TRY(layout_read_word(layout, GC_SETTINGS_INDEX, settings, &index));
    TRY(layout_read(layout, GC_SETTINGS_GENERATION, settings, sizeof(int32_t), &generation));
    TRY(layout_read(layout, GC_SETTINGS_REASON, settings, sizeof(int32_t), &reason));

    struct gc_reason why = {0};
    if (index == 0)
        why.explanation = "nothing has been collected yet";
    else
        why = gc_reason_of(reason);
    *collection = (struct collection){
        .index = cell_unsigned(index),
        .generation = cell_if(index > 0, cell_text(gc_generation_name(generation))),
        .reason = cell_text(why.name),
        .explanation = cell_text(why.explanation),
    };
    return NULL;
}

struct error *gc_read_collection(void *instance, struct collection *collection)
{
    struct dotnet_gc *gc = instance;
    struct layout *layout = &gc->layout;
    struct gc_activity activity;
    uint64_t settings;
    TRY(gc_read_summary(gc, collection));
    TRY(gc_read_activity(gc, &activity));
    TRY(layout_get(layout, GC_SETTINGS, &settings));
    collection->in_progress =
        cell_bool(activity.moving || activity.blocking || activity.background);
    array_each (detail, details) {
        uint64_t bits = 0;
        size_t size = detail->form == AS_BYTES ? sizeof(uint64_t) : sizeof(int32_t);
        bool known = !error_consume(layout_read(layout, detail->row, settings, size, &bits));
        known &= collection->index.bits > 0 || detail->form == AS_PAUSE_MODE;
        known &= !(detail->is_outcome && activity.blocking);
        // The collector measures the load only before some collections.
        known &= detail->row != GC_SETTINGS_MEMORY_LOAD || bits > 0;
        collection->details[collection->detail_count++] = (struct named_cell){
            .name = detail->name, .cell = cell_if(known, detail_cell(detail->form, bits))};
    }
    return NULL;
}

struct error *gc_find_dynamic_data(struct dotnet_gc *gc, const struct gc_heap *heap,
                                   unsigned generation, uint64_t *address)
{
    uint64_t table;
    uint64_t size;
    TRY(layout_get(&gc->layout, gc->is_server ? GC_HEAP_DYNAMIC_TABLE : GC_DYNAMIC_TABLE, &table));
    TRY(layout_get(&gc->layout, GC_DYNAMIC_SIZE, &size));
    *address = heap->address + table + generation * size;
    return NULL;
}

// A limit of SSIZE_T_MAX means that there is none, and stays so when heaps are added up.
static struct error *add_bytes(struct dotnet_gc *gc, enum gc_row row, uint64_t base,
                               struct cell *sum)
{
    uint64_t bits;
    TRY(layout_read_word(&gc->layout, row, base, &bits));
    if (__builtin_add_overflow(sum->integer, (int64_t)bits, &sum->integer))
        sum->integer = INT64_MAX;
    sum->kind = CELL_SIZE;
    return NULL;
}

static struct error *add_heap(struct dotnet_gc *gc, const struct gc_heap *heap, unsigned number,
                              struct generation *sum)
{
    uint64_t generation = heap->generation_table + number * gc->generation_size;
    uint64_t dynamic;
    uint64_t fixed;
    uint64_t collections;
    TRY(gc_find_dynamic_data(gc, heap, number, &dynamic));
    TRY(layout_read_word(&gc->layout, GC_DYNAMIC_STATIC_DATA, dynamic, &fixed));
    TRY(layout_read_word(&gc->layout, GC_DYNAMIC_COLLECTION_COUNT, dynamic, &collections));
    if (sum->collections.kind == CELL_UNKNOWN)
        sum->collections = cell_count(collections);
    TRY(add_bytes(gc, GC_GENERATION_FREE_LIST_SPACE, generation, &sum->free));
    TRY(add_bytes(gc, GC_GENERATION_FREE_OBJECT_SPACE, generation, &sum->free));
    TRY(add_bytes(gc, GC_DYNAMIC_DESIRED_ALLOCATION, dynamic, &sum->budget));
    TRY(add_bytes(gc, GC_DYNAMIC_NEW_ALLOCATION, dynamic, &sum->budget_left));
    // A dump with only the heap may lack the page of these two.
    TRY(error_ignore(add_bytes(gc, GC_STATIC_MIN_SIZE, fixed, &sum->min_budget), ERROR_FAULT));
    return error_ignore(add_bytes(gc, GC_STATIC_MAX_SIZE, fixed, &sum->max_budget), ERROR_FAULT);
}

struct error *gc_each_generation(void *instance, generation_visitor *visit, void *context)
{
    struct dotnet_gc *gc = instance;
    AUTO_VECTOR gc_heaps heaps = {0};
    TRY(gc_list_heaps(gc, &heaps));
    for (unsigned number = 0; number < GC_GENERATIONS; number++) {
        struct generation sum = {.name = gc_generation_name(number)};
        vector_each (heap, &heaps)
            TRY(error_ignore(add_heap(gc, heap, number, &sum), ERROR_NOT_FOUND));
        sum.max_budget = cell_if(sum.max_budget.integer != INT64_MAX, sum.max_budget);
        TRY(visit(context, &sum));
    }
    return visit(context, &(struct generation){.name = "frozen"});
}

struct error *gc_read_machine(struct dotnet_gc *gc, struct machine *machine)
{
    uint64_t physical;
    uint64_t hard_limit;
    uint64_t restricted;
    TRY(layout_read_word(&gc->layout, GC_PHYSICAL_MEMORY, 0, &physical));
    TRY(layout_read_word(&gc->layout, GC_HARD_LIMIT, 0, &hard_limit));

    machine->physical_memory = cell_size(physical);
    machine->memory_limit = cell_size(hard_limit ? hard_limit : physical);
    if (!error_consume(
            layout_read(&gc->layout, GC_MEMORY_IS_RESTRICTED, 0, sizeof(bool), &restricted)))
        machine->limited_by = cell_text(restricted   ? "container"
                                        : hard_limit ? "heap limit"
                                                     : "physical memory");
    return NULL;
}
