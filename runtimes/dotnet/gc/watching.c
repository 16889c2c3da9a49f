// This file reads the totals of a live collector, and chooses and reads its probes.
//
// Three places say all that a trace needs. The runtime's flag that traps threads is set when a
// pause is requested and cleared when it ends. do_pre_gc runs once for each collection, with its
// settings decided. Under the server collector both are reached by the collector's own threads, so
// the thread that asked is caught where it sets g_low_memory_status, which it does once, under the
// collector's lock.
//
// Without symbols, the write of the collection's index just before do_pre_gc stands for that
// function, and gc_started, whose probe is hit twice, stands for g_low_memory_status.

#include "runtimes/dotnet/gc/gc.h"

static struct error *read_cell(struct dotnet_gc *gc, enum gc_row row, uint64_t base, size_t size,
                               enum cell_kind kind, struct cell *cell)
{
    *cell = (struct cell){.kind = kind};
    return layout_read(&gc->layout, row, base, size, &cell->bits);
}

static bool is_known(struct dotnet_gc *gc, enum gc_row row)
{
    uint64_t address;
    return !error_consume(layout_get(&gc->layout, row, &address));
}

struct error *gc_read_meter(void *instance, struct meter *meter)
{
    struct dotnet_gc *gc = instance;
    AUTO_VECTOR gc_heaps heaps = {0};
    uint64_t dynamic;
    TRY(gc_list_heaps(gc, &heaps));
    TRY(gc_find_dynamic_data(gc, &heaps.items[0], 0, &dynamic));
    TRY(read_cell(gc, GC_DYNAMIC_COLLECTION_COUNT, dynamic, sizeof(uint64_t), CELL_COUNT,
                  &meter->collections));
    // .NET 6 has no method that gives the total.
    meter->paused_us = (struct cell){0};
    if (is_known(gc, GC_GET_TOTAL_PAUSE))
        TRY(read_cell(gc, GC_TOTAL_PAUSE, 0, sizeof(uint64_t), CELL_COUNT, &meter->paused_us));

    // Heaps that are out of use keep their totals.
    uint64_t count = 1;
    if (gc->is_server)
        TRY(layout_read(&gc->layout, GC_MOST_HEAPS, 0, sizeof(int32_t), &count));
    heaps.count = 0;
    TRY(gc_list_heaps_up_to(gc, count, &heaps));
    meter->allocated = cell_size(0);
    vector_each (heap, &heaps) {
        uint64_t small;
        uint64_t large;
        TRY(layout_read_word(&gc->layout,
                             gc->is_server ? GC_HEAP_ALLOCATED_SMALL : GC_ALLOCATED_SMALL,
                             heap->address, &small));
        TRY(layout_read_word(&gc->layout,
                             gc->is_server ? GC_HEAP_ALLOCATED_LARGE : GC_ALLOCATED_LARGE,
                             heap->address, &large));
        meter->allocated.bits += small + large;
    }
    return NULL;
}

static struct error *add_probe(struct dotnet_gc *gc, enum gc_row row,
                               struct collection_probes *probes)
{
    struct probe *probe = &probes->probes[probes->count++];
    *probe = row == GC_BEFORE_COLLECTION
                 ? (struct probe){.kind = PROBE_EXECUTE}
                 : (struct probe){.kind = PROBE_WRITE, .size = sizeof(int32_t)};
    return layout_get(&gc->layout, row, &probe->address);
}

struct error *gc_choose_probes(void *instance, enum probe_purpose purpose,
                               struct collection_probes *probes)
{
    struct dotnet_gc *gc = instance;
    // The index is the first of the settings.
    enum gc_row beginning = is_known(gc, GC_BEFORE_COLLECTION) ? GC_BEFORE_COLLECTION : GC_SETTINGS;
    *probes = (struct collection_probes){0};
    if (purpose == PROBES_TO_START)
        return add_probe(gc, beginning, probes);
    TRY(add_probe(gc, GC_SUSPENDING, probes));
    if (purpose == PROBES_TO_END) {
        TRY(add_probe(gc, GC_STARTED, probes));
        return add_probe(gc, GC_BACKGROUND_RUNNING, probes);
    }
    TRY(add_probe(gc, beginning, probes));
    if (!gc->is_server)
        return NULL;
    return add_probe(gc, is_known(gc, GC_LOW_MEMORY_STATUS) ? GC_LOW_MEMORY_STATUS : GC_STARTED,
                     probes);
}

// The budget that explains the collection is the oldest one, of those collected, that is overdrawn.
static struct error *find_exhausted(struct dotnet_gc *gc, struct collection_record *record)
{
    AUTO_VECTOR gc_heaps heaps = {0};
    TRY(gc_list_heaps(gc, &heaps));
    for (unsigned generation = 0; generation < GC_GENERATIONS; generation++) {
        uint64_t budget = 0;
        bool overdrawn = false;
        vector_each (heap, &heaps) {
            uint64_t dynamic;
            uint64_t left;
            uint64_t desired;
            TRY(gc_find_dynamic_data(gc, heap, generation, &dynamic));
            TRY(layout_read_word(&gc->layout, GC_DYNAMIC_NEW_ALLOCATION, dynamic, &left));
            TRY(layout_read_word(&gc->layout, GC_DYNAMIC_DESIRED_ALLOCATION, dynamic, &desired));
            overdrawn |= (int64_t)left <= 0;
            budget += desired;
        }
        if (overdrawn) {
            record->exhausted = cell_text(gc_generation_name(generation));
            record->budget = cell_size(budget);
        }
        if (generation < GC_OLDEST &&
            string_equal(gc_generation_name(generation), record->generation.text))
            break;
    }
    return NULL;
}

static struct error *read_beginning(struct dotnet_gc *gc, struct probe_reading *reading)
{
    struct collection settings;
    uint64_t address;
    struct collection_record *record = &reading->record;
    TRY(gc_read_summary(gc, &settings));
    *record = (struct collection_record){settings.index.bits, settings.generation, settings.reason,
                                         settings.explanation, .background = {0}};
    TRY(layout_get(&gc->layout, GC_SETTINGS, &address));
    TRY(read_cell(gc, GC_SETTINGS_CONCURRENT, address, sizeof(uint32_t), CELL_BOOL,
                  &record->background));
    reading->kind = READING_BEGAN;
    reading->on_triggering_thread = !gc->is_server;
    return record->generation.text ? find_exhausted(gc, record) : NULL;
}

// A background collection's settings are put back after each collection that runs inside it, which
// writes an index that has already been counted.
static struct error *read_index_written(struct dotnet_gc *gc, struct probe_reading *reading)
{
    AUTO_VECTOR gc_heaps heaps = {0};
    uint64_t dynamic;
    uint64_t counted;
    TRY(read_beginning(gc, reading));
    TRY(gc_list_heaps(gc, &heaps));
    TRY(gc_find_dynamic_data(gc, &heaps.items[0], 0, &dynamic));
    TRY(layout_read_word(&gc->layout, GC_DYNAMIC_COLLECTION_COUNT, dynamic, &counted));
    if (reading->record.index <= counted)
        *reading = (struct probe_reading){.kind = READING_NOTHING};
    return NULL;
}

static bool watches(const struct dotnet_gc *gc, const struct probe *probe, enum gc_row row)
{
    return gc->layout.rows[row].value == probe->address;
}

struct error *gc_read_probe(void *instance, const struct probe *probe, const struct thread *thread,
                            struct probe_reading *reading)
{
    (void)thread;
    struct dotnet_gc *gc = instance;
    if (probe->kind == PROBE_EXECUTE)
        return read_beginning(gc, reading);
    if (watches(gc, probe, GC_SETTINGS))
        return read_index_written(gc, reading);
    if (watches(gc, probe, GC_SUSPENDING)) {
        uint64_t suspending;
        TRY(target_read_unsigned(gc->target, probe->address, probe->size, &suspending));
        reading->kind = suspending ? READING_SUSPENDING : READING_RESUMED;
        return NULL;
    }
    if (watches(gc, probe, GC_LOW_MEMORY_STATUS)) {
        reading->kind = READING_REQUESTED;
        return NULL;
    }
    struct gc_activity activity;
    TRY(gc_read_activity(gc, &activity));
    // A watch may also be hit by a store nearby, but no thread asks once all are being suspended.
    bool asks = watches(gc, probe, GC_STARTED) && !activity.suspending;
    if (activity.blocking)
        reading->kind = asks ? READING_REQUESTED : READING_NOTHING;
    else
        reading->kind = READING_ENDED;
    reading->background_still_going = activity.background;
    return NULL;
}
