#include "runtimes/hotspot/live/state.h"

#include "runtimes/hotspot/heap/causes.h"
#include "runtimes/hotspot/heap/marking.h"
#include "runtimes/hotspot/heap/rows.h"
#include "runtimes/hotspot/heap/spaces.h"
#include "runtimes/hotspot/heap/tracers.h"
#include "runtimes/hotspot/live/rows.h"
#include "runtimes/hotspot/live/watching.h"
#include "runtimes/hotspot/vm/counters.h"
#include "runtimes/hotspot/vm/threads.h"

// These are the counters' numbers for collectors; the first two are also those of the generations.
enum {
    YOUNG_PAUSES,
    FULL_PAUSES,
    CONCURRENT_PAUSES,
    PAUSE_KINDS,
    MOST_SPACES = 3,
};

struct latest_pause {
    unsigned kind;
    uint64_t began; // It is 0 if there has been none, or if that is unknown.
    uint64_t ended; // It is earlier than `began` while the pause lasts.
};

static struct latest_pause read_latest_pause(struct hotspot *jvm, unsigned kinds)
{
    struct latest_pause latest = {0};
    for (unsigned kind = 0; kind < kinds; kind++) {
        uint64_t began =
            counter_read(jvm, CELL_COUNT, "sun.gc.collector.%u.lastEntryTime", kind).bits;
        uint64_t ended =
            counter_read(jvm, CELL_COUNT, "sun.gc.collector.%u.lastExitTime", kind).bits;
        if (began > latest.began)
            latest = (struct latest_pause){kind, began, ended};
    }
    return latest;
}

// The counters have the cause of what is under way, and of what was before it.
static struct error *read_cause(struct hotspot *jvm, struct collection_record *record)
{
    static const char *const counters[] = {"sun.gc.cause", "sun.gc.lastCause"};
    array_each (counter, counters) {
        AUTO_TEXT struct text name = {0};
        counter_append_text(jvm, *counter, &name);
        if (record->reason.kind == CELL_UNKNOWN)
            TRY(cause_set_by_name(jvm, text_string(&name), record));
    }
    return NULL;
}

// G1 begins with a young pause for each of these causes, and names its own if that is not enough.
static bool is_cause_of_g1_young_pause(const char *cause)
{
    static const char *const causes[] = {"G1 Evacuation Pause",      "G1 Humongous Allocation",
                                         "G1 Preventive Collection", "GCLocker Initiated GC",
                                         "CodeCache GC Threshold",   "CodeCache GC Aggressive"};
    array_each (known, causes) {
        if (string_equal(*known, cause))
            return true;
    }
    return false;
}

// The counters have the cause of the JVM's operation, within which a collection may have another.
// Parallel's tracers keep that; the tracer of G1's full collection ends with it.
static struct error *read_pause_cause(struct hotspot *jvm, struct latest_pause pause,
                                      struct collection_record *record)
{
    bool is_full = pause.began && pause.kind == FULL_PAUSES;
    if (jvm->collector == COLLECTOR_PARALLEL && pause.began) {
        struct tracer_state state;
        uint64_t tracer;
        if (error_consume(layout_get(&jvm->layout,
                                     is_full ? JVM_PARALLEL_FULL_TRACER : JVM_PARALLEL_YOUNG_TRACER,
                                     &tracer)))
            return is_full ? NULL : read_cause(jvm, record);
        TRY(tracer_read(jvm, tracer, &state));
        return cause_set_by_number(jvm, state.cause, record);
    }
    TRY(read_cause(jvm, record));
    if (jvm->collector == COLLECTOR_G1 && is_full && !jvm->traits.keeps_cause_when_full &&
        record->reason.kind == CELL_TEXT && is_cause_of_g1_young_pause(record->reason.text))
        return cause_set_by_name(jvm, "G1 Compaction Pause", record);
    return NULL;
}

static void describe_pause(struct hotspot *jvm, struct latest_pause pause,
                           struct collection_record *record)
{
    if (!pause.began)
        return;
    record->generation = cell_text(pause.kind == YOUNG_PAUSES ? YOUNG : OLD);
    record->kind = cell_text(pause.kind == YOUNG_PAUSES ? "young" : "full");
    record->background = cell_bool(false);
    if (pause.ended >= pause.began)
        record->pause_us = counter_microseconds(jvm, cell_count(pause.ended - pause.began));
}

static struct error *cycle_began_after(struct hotspot *jvm, struct latest_pause pause, bool *after)
{
    uint64_t tracer;
    struct tracer_state state;
    *after = false;
    if (jvm->collector != COLLECTOR_G1 || !pause.began)
        return NULL;
    TRY(marking_find_tracer(jvm, &tracer));
    TRY(tracer_read(jvm, tracer, &state));
    *after = state.began > pause.began;
    return NULL;
}

static struct error *describe_latest(struct hotspot *jvm, struct collection_record *record)
{
    if (!spaces_are_known(jvm)) {
        record->generation = cycle_generation(jvm);
        return read_cause(jvm, record);
    }
    bool is_cycle = false;
    struct latest_pause pause = read_latest_pause(jvm, CONCURRENT_PAUSES);
    TRY(read_pause_cause(jvm, pause, record));
    struct error *error = cycle_began_after(jvm, pause, &is_cycle);
    if (is_cycle) {
        record->generation = cell_text(OLD);
        record->kind = cell_text("concurrent");
        record->background = cell_bool(true);
    } else if (!error) {
        describe_pause(jvm, pause, record);
    }
    return error_keep_fatal(error);
}

static struct error *is_under_way(struct hotspot *jvm, uint64_t index, bool *under_way)
{
    AUTO_VECTOR collecting_threads threads = {0};
    TRY(collecting_threads_list(jvm, &threads));
    *under_way = false;
    vector_each (thread, &threads)
        *under_way |= thread->index == index;
    return NULL;
}

struct error *state_read_collection(void *instance, struct collection *collection)
{
    struct hotspot *jvm = instance;
    struct collection_record record = {0};
    uint64_t begun = 0;
    bool has_ended = false;
    bool under_way;
    bool has_numbers = !error_consume(collections_begun(jvm, &begun));
    bool has_stop = watching_recall_stop(jvm, &record, &has_ended);
    if (!has_stop && (begun > 0 || !has_numbers)) {
        record.index = begun - 1;
        TRY(describe_latest(jvm, &record));
    }
    TRY(has_numbers ? is_under_way(jvm, record.index, &under_way)
                    : spaces_is_collecting(jvm, &under_way));
    // JDK 8's G1 reports the start of a pause before it says that it collects.
    if (has_stop && jvm->traits.numbers_tracers && !record.background.bits)
        under_way |= watching_is_in_pause(jvm);
    *collection = (struct collection){
        .index = cell_if(begun > 0, cell_unsigned(record.index)),
        .generation = record.generation,
        .reason = record.reason,
        .explanation = record.explanation,
        .in_progress = cell_bool(under_way && !has_ended),
        .details = {{"kind", record.kind, NULL},
                    {"background", record.background, NULL},
                    {"pause_us", record.pause_us, NULL}},
        .detail_count = 3,
    };
    return NULL;
}

// The counters keep only the latest pause. It is withheld while anything may be changing them.
struct error *state_each_finished(void *instance, record_visitor *visit, void *context)
{
    struct hotspot *jvm = instance;
    if (!spaces_are_known(jvm) || counter_read(jvm, CELL_COUNT, "sun.os.hrt.frequency").bits == 0)
        return error_create(ERROR_UNSUPPORTED,
                            "this JVM keeps no record of its collections to poll; without "
                            "perf_event_open, `set unsafe-breakpoints on` follows them");
    struct collection_record record = {0};
    uint64_t begun;
    uint64_t begun_since;
    bool has_cycle;
    bool under_way;
    TRY(collections_begun(jvm, &begun));
    TRY(is_under_way(jvm, begun - 1, &under_way));
    struct latest_pause pause = read_latest_pause(jvm, CONCURRENT_PAUSES);
    TRY(cycle_began_after(jvm, pause, &has_cycle));
    describe_pause(jvm, pause, &record);
    TRY(read_pause_cause(jvm, pause, &record));
    TRY(collections_begun(jvm, &begun_since));
    if (record.pause_us.kind == CELL_UNKNOWN || (under_way && !has_cycle) || begun_since != begun)
        return NULL;
    record.index = begun - 1 - has_cycle;
    return visit(context, &record);
}

static struct cell add_up(struct cell total, struct cell part)
{
    return part.kind == CELL_UNKNOWN
               ? total
               : (struct cell){.kind = part.kind, .bits = total.bits + part.bits};
}

static struct cell read_used(struct hotspot *jvm, unsigned generation, unsigned first_space)
{
    struct cell used = {0};
    for (unsigned space = first_space; space < MOST_SPACES; space++)
        used = add_up(used, counter_read(jvm, CELL_SIZE, "sun.gc.generation.%u.space.%u.used",
                                         generation, space));
    return used;
}

// Generational Shenandoah's counters have all of its heap as old, so only its regions can divide
// it.
struct error *state_each_generation(void *instance, generation_visitor *visit, void *context)
{
    struct hotspot *jvm = instance;
    for (unsigned number = YOUNG_PAUSES; number <= FULL_PAUSES; number++) {
        struct generation generation = {.name = number == YOUNG_PAUSES ? YOUNG : OLD};
        if (spaces_are_known(jvm)) {
            generation.collections =
                counter_read(jvm, CELL_COUNT, "sun.gc.collector.%u.invocations", number);
        } else if (jvm->collector != COLLECTOR_SHENANDOAH || !jvm->has_young_cycles) {
            generation.size = read_used(jvm, number, 0);
            generation.committed =
                counter_read(jvm, CELL_SIZE, "sun.gc.generation.%u.capacity", number);
            if (generation.size.kind == CELL_UNKNOWN && number == YOUNG_PAUSES)
                continue;
        }
        TRY(visit(context, &generation));
    }
    return NULL;
}

// A thread counts what it took from its buffer only when it gives that up.
static struct error *read_thread_allocated(struct hotspot *jvm, uint64_t thread, uint64_t *bytes)
{
    uint64_t buffer;
    uint64_t start;
    uint64_t top;
    uint64_t start_since;
    TRY(layout_get(&jvm->layout, JVM_THREAD_BUFFER, &buffer));
    TRY(layout_read_word(&jvm->layout, JVM_BUFFER_START, thread + buffer, &start));
    TRY(layout_read_word(&jvm->layout, JVM_BUFFER_TOP, thread + buffer, &top));
    TRY(layout_read_word(&jvm->layout, JVM_THREAD_ALLOCATED, thread, bytes));
    TRY(layout_read_word(&jvm->layout, JVM_BUFFER_START, thread + buffer, &start_since));
    *bytes += start && start == start_since && top > start ? top - start : 0;
    return NULL;
}

struct error *state_thread_allocated(void *instance, uint64_t id, uint64_t *bytes)
{
    struct hotspot *jvm = instance;
    TRY(thread_table_load(&jvm->threads, java_threads_list, jvm));
    uint64_t thread = thread_table_find(&jvm->threads, id);
    return thread ? read_thread_allocated(jvm, thread, bytes)
                  : error_create(ERROR_NOT_FOUND, "the JVM has no such thread");
}

static struct error *read_allocated(struct hotspot *jvm, struct cell *allocated)
{
    AUTO_VECTOR thread_records threads = {0};
    uint64_t total;
    TRY(layout_read_word(&jvm->layout, JVM_EXITED_ALLOCATED, 0, &total));
    TRY(java_threads_list(jvm, &threads));
    vector_each (thread, &threads) {
        uint64_t bytes;
        TRY(read_thread_allocated(jvm, thread->address, &bytes));
        total += bytes;
    }
    *allocated = cell_size(total);
    return NULL;
}

static void add_detail(struct meter *meter, const char *name, struct cell cell)
{
    if (cell.kind != CELL_UNKNOWN)
        meter->details[meter->detail_count++] = (struct named_cell){name, cell, NULL};
}

static void add_details(struct hotspot *jvm, struct meter *meter)
{
    static const char *const times[PAUSE_KINDS] = {"young_time_us", "full_time_us",
                                                   "concurrent_time_us"};
    add_detail(meter, "eden_size",
               counter_read(jvm, CELL_SIZE, "sun.gc.generation.0.space.0.used"));
    add_detail(meter, "survivor_size", read_used(jvm, YOUNG_PAUSES, 1));
    add_detail(meter, "metaspace_size", counter_read(jvm, CELL_SIZE, "sun.gc.metaspace.used"));
    add_detail(meter, "metaspace_committed",
               counter_read(jvm, CELL_SIZE, "sun.gc.metaspace.capacity"));
    add_detail(meter, "class_space_size",
               counter_read(jvm, CELL_SIZE, "sun.gc.compressedclassspace.used"));
    add_detail(meter, "concurrent_pauses",
               counter_read(jvm, CELL_COUNT, "sun.gc.collector.%u.invocations", CONCURRENT_PAUSES));
    for (unsigned kind = 0; kind < PAUSE_KINDS; kind++) {
        struct cell time = counter_microseconds(
            jvm, counter_read(jvm, CELL_COUNT, "sun.gc.collector.%u.time", kind));
        add_detail(meter, times[kind], time);
        // Shenandoah counts its concurrent work too.
        if (jvm->collector != COLLECTOR_SHENANDOAH)
            meter->paused_us = add_up(meter->paused_us, time);
    }
}

struct error *state_read_meter(void *instance, struct meter *meter)
{
    struct hotspot *jvm = instance;
    uint64_t begun;
    *meter = (struct meter){.counts_from_zero = true};
    if (!error_consume(collections_begun(jvm, &begun)))
        meter->collections = cell_count(begun);
    add_details(jvm, meter);
    return error_keep_fatal(read_allocated(jvm, &meter->allocated));
}
