// This file reads the collector's own records of its latest collections, while the process runs.

#include "runtimes/dotnet/gc/gc.h"

// These are the places of the records as they are read; those of background collections follow.
enum {
    EPHEMERAL_RECORD,
    FULL_RECORD,
    BLOCKING_RECORDS,
};

enum {
    BACKGROUND_RECORDS = 2,
    BACKGROUND_PAUSES = 2,
    LARGEST_RECORD = 4096
};

static struct error *take_cell(struct dotnet_gc *gc, enum gc_row row, struct bytes record,
                               size_t size, enum cell_kind kind, struct cell *cell)
{
    uint64_t offset;
    TRY(layout_get(&gc->layout, row, &offset));
    struct cursor cursor = cursor_at(record, offset);
    *cell = (struct cell){.kind = kind, .bits = cursor_unsigned(&cursor, size)};
    return cursor.overrun ? error_create(ERROR_CORRUPT, "%s lies outside its record",
                                         gc_layout_sections[0]->specs[row].name)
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

// The record is taken in one read, because on a running process each read is a system call.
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

    // This says which of the two records the latest background collection has.
    uint64_t background_record;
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
    TRY(layout_get(&gc->layout, GC_LAST_EPHEMERAL, &addresses[EPHEMERAL_RECORD]));
    TRY(layout_get(&gc->layout, GC_LAST_FULL_BLOCKING, &addresses[FULL_RECORD]));
    *count = BLOCKING_RECORDS;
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

// A blocking collection writes its record while threads are suspended, so the latest record is not
// given then. None is given if a collection began during the reading.
struct error *gc_each_finished(void *instance, record_visitor *visit, void *context)
{
    struct dotnet_gc *gc = instance;
    struct gc_moment before;
    struct gc_moment after;
    uint64_t addresses[BLOCKING_RECORDS + BACKGROUND_RECORDS];
    struct collection_record records[ARRAY_SIZE(addresses)];
    size_t count = 0;
    TRY(read_moment(gc, &before));
    bool suspending = before.activity.suspending;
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
        // A background collection whose threads did not start blocks instead, and leaves its claim.
        bool is_abandoned =
            record >= records + BLOCKING_RECORDS && record->index == records[FULL_RECORD].index;
        if (record->index > 0 && !is_abandoned &&
            !(suspending && record->index >= before.settings.index.bits))
            TRY(visit(context, record));
    }
    return NULL;
}
