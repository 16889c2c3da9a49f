// The live collector: its records of finished collections, its totals, and its probes.
//
// Three places say all that a trace needs. The runtime's flag that traps threads is set when a
// pause is requested and cleared when it ends. do_pre_gc runs once for each collection, with its
// settings decided. Under the server collector both are reached by the collector's own threads, so
// the thread that asked is caught where it sets g_low_memory_status, which it does once, under the
// collector's lock. A watch on gc_started would stop twice.

#include "runtimes/dotnet/gc/gc.h"

enum {
    BACKGROUND_RECORDS = 2,
    BACKGROUND_PAUSES = 2,
    LARGEST_RECORD = 4096
};

static struct error *read_cell(struct dotnet_gc *gc, enum gc_row row, uint64_t base, size_t size,
                               enum cell_kind kind, struct cell *cell)
{
    *cell = (struct cell){.kind = kind};
    return layout_read(&gc->layout, row, base, size, &cell->bits);
}

static struct error *take_cell(struct dotnet_gc *gc, enum gc_row row, struct bytes record,
                               size_t size, enum cell_kind kind, struct cell *cell)
{
    uint64_t offset;
    TRY(layout_get(&gc->layout, row, &offset));
    struct cursor cursor = cursor_at(record, offset);
    *cell = (struct cell){.kind = kind, .bits = cursor_unsigned(&cursor, size)};
    return cursor.overrun ? error_create(ERROR_CORRUPT, "%s lies outside its record",
                                         gc_layout_specs[row].name)
                          : NULL;
}

static struct error *take_sizes(struct dotnet_gc *gc, struct bytes bytes,
                                struct collection_record *record)
{
    uint64_t table;
    uint64_t size;
    TRY(layout_get(&gc->layout, GC_RECORD_GENERATIONS, &table));
    TRY(layout_get(&gc->layout, GC_RECORDED_GENERATION_SIZE, &size));
    for (unsigned i = 0; i < GC_GENERATIONS; i++) {
        struct bytes entry = bytes_slice(bytes, table + i * size, size);
        TRY(take_cell(gc, GC_RECORDED_BEFORE, entry, sizeof(uint64_t), CELL_SIZE,
                      &record->before[i]));
        TRY(take_cell(gc, GC_RECORDED_AFTER, entry, sizeof(uint64_t), CELL_SIZE,
                      &record->after[i]));
    }
    return NULL;
}

static struct error *take_pause(struct dotnet_gc *gc, struct bytes bytes, struct cell *total)
{
    *total = cell_integer(0);
    for (size_t i = 0; i < BACKGROUND_PAUSES; i++) {
        struct cell pause;
        struct bytes shifted = bytes_slice(bytes, i * sizeof(uint64_t), bytes.size);
        TRY(take_cell(gc, GC_RECORD_PAUSES, shifted, sizeof(uint64_t), CELL_INTEGER, &pause));
        total->bits += pause.bits;
    }
    return NULL;
}

// In one read: on a running process each read is a system call.
static struct error *read_record(struct dotnet_gc *gc, uint64_t address,
                                 struct collection_record *record)
{
    uint64_t size;
    AUTO_WINDOW struct window window = {0};
    TRY(layout_get(&gc->layout, GC_RECORD_SIZE, &size));
    size = min_u64(size, LARGEST_RECORD);
    TRY(target_span(gc->target, address, size, &window));
    struct bytes bytes = bytes_slice(window.bytes, 0, size);

    struct cell index;
    struct cell generation;
    TRY(take_cell(gc, GC_RECORD_INDEX, bytes, sizeof(uint64_t), CELL_UNSIGNED, &index));
    TRY(take_cell(gc, GC_RECORD_GENERATION, bytes, sizeof(uint8_t), CELL_UNSIGNED, &generation));
    *record = (struct collection_record){
        .index = index.bits, .generation = cell_text(gc_generation_name(generation.bits))};
    TRY(take_cell(gc, GC_RECORD_CONCURRENT, bytes, sizeof(bool), CELL_BOOL, &record->background));
    TRY(take_cell(gc, GC_RECORD_COMPACTION, bytes, sizeof(bool), CELL_BOOL, &record->compacting));
    TRY(take_cell(gc, GC_RECORD_MEMORY_LOAD, bytes, sizeof(uint32_t), CELL_INTEGER,
                  &record->memory_load));
    TRY(take_pause(gc, bytes, &record->pause_us));
    return take_sizes(gc, bytes, record);
}

struct gc_moment {
    struct gc_activity activity;
    struct collection settings;
    uint64_t background_record; // which of the two the latest background collection has
};

static struct error *read_moment(struct dotnet_gc *gc, struct gc_moment *moment)
{
    TRY(gc_read_summary(gc, &moment->settings));
    TRY(layout_read(&gc->layout, GC_BACKGROUND_RECORD_INDEX, 0, sizeof(uint32_t),
                    &moment->background_record));
    return gc_read_activity(gc, &moment->activity);
}

static struct error *locate_records(struct dotnet_gc *gc, const struct gc_moment *moment,
                                    uint64_t *addresses, size_t *count)
{
    uint64_t background;
    uint64_t size;
    TRY(layout_get(&gc->layout, GC_LAST_EPHEMERAL, &addresses[(*count)++]));
    TRY(layout_get(&gc->layout, GC_LAST_FULL_BLOCKING, &addresses[(*count)++]));
    TRY(layout_get(&gc->layout, GC_LAST_BACKGROUND, &background));
    TRY(layout_get(&gc->layout, GC_RECORD_SIZE, &size));
    // A background collection claims its record when it begins, and fills it in when it ends.
    for (uint64_t i = 0; i < BACKGROUND_RECORDS; i++) {
        if (i != moment->background_record ||
            (!moment->activity.background && !moment->activity.blocking))
            addresses[(*count)++] = background + i * size;
    }
    return NULL;
}

// A blocking collection writes its record while threads are suspended, so none is given then; nor
// if a collection began during the reading.
struct error *gc_each_finished(struct dotnet_gc *gc, uint64_t suspension_flag,
                               record_visitor *visit, void *context)
{
    struct gc_moment before;
    struct gc_moment after;
    uint64_t suspending;
    uint64_t addresses[BACKGROUND_RECORDS + 2];
    struct collection_record records[ARRAY_SIZE(addresses)];
    size_t count = 0;
    TRY(read_moment(gc, &before));
    TRY(target_read_unsigned(gc->target, suspension_flag, sizeof(uint32_t), &suspending));
    TRY(locate_records(gc, &before, addresses, &count));
    for (size_t i = 0; i < count; i++)
        TRY(read_record(gc, addresses[i], &records[i]));
    TRY(read_moment(gc, &after));
    if (after.settings.index.bits != before.settings.index.bits)
        return NULL;

    for (struct collection_record *record = records; record < records + count; record++) {
        bool is_latest = record->index == before.settings.index.bits;
        if (is_latest) {
            record->reason = before.settings.reason;
            record->explanation = before.settings.explanation;
        }
        if (record->index > 0 && !(suspending && record->index >= before.settings.index.bits))
            TRY(visit(context, record));
    }
    return NULL;
}

struct error *gc_read_meter(struct dotnet_gc *gc, struct meter *meter)
{
    AUTO_VECTOR gc_heaps heaps = {0};
    uint64_t dynamic;
    TRY(gc_list_heaps(gc, &heaps));
    TRY(gc_find_dynamic_data(gc, &heaps.items[0], 0, &dynamic));
    TRY(read_cell(gc, GC_DYNAMIC_COLLECTION_COUNT, dynamic, sizeof(uint64_t), CELL_COUNT,
                  &meter->collections));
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

struct error *gc_choose_probes(struct dotnet_gc *gc, uint64_t suspension_flag,
                               enum probe_purpose purpose, struct collection_probes *probes)
{
    *probes = (struct collection_probes){0};
    if (purpose == PROBES_TO_START)
        return add_probe(gc, GC_BEFORE_COLLECTION, probes);
    probes->probes[probes->count++] =
        (struct probe){suspension_flag, PROBE_WRITE, sizeof(uint32_t)};
    if (purpose == PROBES_TO_END) {
        TRY(add_probe(gc, GC_STARTED, probes));
        return add_probe(gc, GC_BACKGROUND_RUNNING, probes);
    }
    TRY(add_probe(gc, GC_BEFORE_COLLECTION, probes));
    return gc->is_server ? add_probe(gc, GC_LOW_MEMORY_STATUS, probes) : NULL;
}

// The budget that explains the collection: the oldest one, of those collected, that is overdrawn.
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
            equal(gc_generation_name(generation), record->generation.text))
            break;
    }
    return NULL;
}

static struct error *read_beginning(struct dotnet_gc *gc, struct probe_reading *reading)
{
    struct collection settings;
    uint64_t address;
    struct collection_record *record = &reading->began;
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

struct error *gc_read_probe(struct dotnet_gc *gc, uint64_t suspension_flag,
                            const struct probe *probe, struct probe_reading *reading)
{
    if (probe->kind == PROBE_EXECUTE)
        return read_beginning(gc, reading);
    if (probe->address == suspension_flag) {
        uint64_t suspending;
        TRY(target_read_unsigned(gc->target, suspension_flag, probe->size, &suspending));
        reading->kind = suspending ? READING_SUSPENDING : READING_RESUMED;
        return NULL;
    }
    uint64_t requested;
    TRY(layout_get(&gc->layout, GC_LOW_MEMORY_STATUS, &requested));
    if (probe->address == requested) {
        reading->kind = READING_REQUESTED;
        return NULL;
    }
    struct gc_activity activity;
    TRY(gc_read_activity(gc, &activity));
    reading->kind = activity.blocking ? READING_NOTHING : READING_ENDED;
    reading->background_still_going = activity.background;
    return NULL;
}
