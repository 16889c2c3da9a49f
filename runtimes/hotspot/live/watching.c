#include "runtimes/hotspot/live/watching.h"

#include "runtimes/hotspot/heap/causes.h"
#include "runtimes/hotspot/heap/marking.h"
#include "runtimes/hotspot/heap/rows.h"
#include "runtimes/hotspot/heap/spaces.h"
#include "runtimes/hotspot/heap/tracers.h"
#include "runtimes/hotspot/live/g1_allocator.h"
#include "runtimes/hotspot/live/rows.h"
#include "runtimes/hotspot/live/state.h"
#include "runtimes/hotspot/vm/classes.h"
#include "runtimes/hotspot/vm/configuration.h"
#include "runtimes/hotspot/vm/counters.h"
#include "runtimes/hotspot/vm/threads.h"

enum {
    SORT_YOUNG = 1,
    SORT_BACKGROUND = 2,
    SORTS = 4,
    FIRST_WITHOUT_VAIN_ATTEMPTS = 25,
    BEFORE = 0, // This is a value of GCWhen::Type.
};

// This is a GCHeapSummary, and what G1's adds.
struct heap_summary {
    uint64_t methods;
    uint64_t start;
    uint64_t committed_end;
    uint64_t reserved_end;
    uint64_t used;
    uint64_t eden_used;
    uint64_t eden_capacity;
    uint64_t survivors_used;
};

struct watching {
    enum probe_purpose purpose;
    uint64_t awaited; // It is the index of the collection whose end is wanted.
    bool awaited_has_ended;
    uint64_t unloaded_classes;

    // This has the latest collection of each sort: blocking or not, young or not. One with no kind
    // is an empty place.
    struct collection_record begun[SORTS];

    struct collection_record stop;
    bool stop_is_end;
    uint64_t begun_at_stop; // It is 0 if there has been no stop.
};

bool watching_is_in_pause(struct hotspot *jvm)
{
    uint64_t operation;
    return !error_consume(layout_read_word(&jvm->layout, JVM_OPERATION, 0, &operation)) &&
           operation;
}

bool watching_recall_stop(struct hotspot *jvm, struct collection_record *record, bool *has_ended)
{
    const struct watching *watching = jvm->watching;
    uint64_t begun;
    if (!watching || !watching->begun_at_stop || error_consume(collections_begun(jvm, &begun)))
        return false;
    // Before G1's pause ends, it may have started a cycle.
    bool may_have_cycle =
        jvm->collector == COLLECTOR_G1 && watching->stop_is_end && watching_is_in_pause(jvm);
    if (begun > watching->begun_at_stop + may_have_cycle)
        return false;
    *record = watching->stop;
    *has_ended = watching->stop_is_end;
    return true;
}

static struct error *add_probe(struct hotspot *jvm, size_t row, struct collection_probes *probes)
{
    struct probe *probe = &probes->probes[probes->count++];
    *probe = (struct probe){.kind = PROBE_EXECUTE};
    return error_wrap(layout_get(&jvm->layout, row, &probe->address),
                      "following collections needs the symbols of libjvm.so");
}

struct error *watching_choose_probes(void *instance, enum probe_purpose purpose,
                                     struct collection_probes *probes)
{
    struct hotspot *jvm = instance;
    *probes = (struct collection_probes){0};
    if (jvm->version < FIRST_MODERN_JDK && !spaces_are_known(jvm))
        return error_create(ERROR_UNSUPPORTED,
                            "the collections of %s cannot be followed on JDK %u; `counters` shows "
                            "their number and their time",
                            jvm->collector ? collector_name(jvm->collector) : "this collector",
                            jvm->version);
    if (jvm->collector == COLLECTOR_G1 && !jvm_has_row(jvm, JVM_G1_PAUSE_TYPE))
        return error_create(ERROR_UNSUPPORTED,
                            "G1's collections cannot be followed on JDK %s; `counters` shows their "
                            "number and their time",
                            jvm->full_version);
    TRY(add_probe(jvm, JVM_HEAP_SUMMARY, probes));
    if (purpose != PROBES_TO_START)
        TRY(add_probe(jvm, JVM_PAUSE_END, probes));
    if (purpose == PROBES_TO_TRACE)
        TRY(add_probe(jvm, JVM_PAUSE_BEGIN, probes));
    if (purpose == PROBES_TO_TRACE && jvm->collector == COLLECTOR_SERIAL &&
        jvm->version < FIRST_WITHOUT_VAIN_ATTEMPTS)
        TRY(add_probe(jvm, JVM_SERIAL_ATTEMPT, probes));

    // What a hit needs is looked up now, and not while a thread waits.
    struct collection current = {0};
    struct symbol symbol;
    uint64_t address;
    TRY(layout_get(&jvm->layout, JVM_OPERATION, &address));
    TRY(error_keep_fatal(layout_get(&jvm->layout, JVM_SERIAL_ATTEMPT, &address)));
    TRY(error_keep_fatal(layout_get(&jvm->layout, JVM_PAUSE_BEGIN, &address)));
    TRY(module_symbol_at(jvm->module, probes->probes[0].address, &symbol));
    TRY(cause_set_by_number(jvm, 0, &(struct collection_record){0}));
    TRY(state_read_collection(jvm, &current));
    if (jvm->collector == COLLECTOR_G1)
        TRY(error_keep_fatal(g1_allocator_measure(jvm, &address)));
    if (!jvm->watching)
        jvm->watching = ALLOCATED(calloc(1, sizeof(*jvm->watching)));
    jvm->watching->purpose = purpose;
    jvm->watching->awaited = current.index.bits;
    jvm->watching->awaited_has_ended = false;
    return NULL;
}

// The result is NULL unless the collection is one of the latest.
static struct collection_record *find_begun(struct watching *watching, uint64_t index)
{
    array_each (record, watching->begun) {
        if (record->kind.kind != CELL_UNKNOWN && record->index == index)
            return record;
    }
    return NULL;
}

// A background collection outlasts any number of others, so only one of its like displaces it.
static void keep_begun(struct watching *watching, const struct collection_record *record)
{
    bool is_young =
        record->generation.kind == CELL_TEXT && string_equal(record->generation.text, YOUNG);
    size_t sort = (record->background.bits ? SORT_BACKGROUND : 0) | (is_young ? SORT_YOUNG : 0);
    watching->begun[sort] = *record;
}

static struct error *find_index(struct hotspot *jvm, uint64_t address, uint64_t id,
                                struct cell *index)
{
    AUTO_VECTOR collecting_threads threads = {0};
    TRY(collecting_threads_list(jvm, &threads));
    vector_each (thread, &threads) {
        if (thread->address && (thread->address == address || thread->id == id))
            *index = cell_unsigned(thread->index);
    }
    return NULL;
}

// The summary leaves out the regions that are being filled, which -Xlog:gc counts.
static struct error *read_g1_sizes(struct hotspot *jvm, const struct heap_summary *summary,
                                   struct cell *total, struct cell *generations)
{
    uint64_t filling;
    TRY(g1_allocator_measure(jvm, &filling));
    uint64_t young = min_u64(summary->eden_used + summary->survivors_used, summary->used);
    *total = cell_size(summary->used + filling);
    generations[0] = cell_size(young + filling);
    generations[1] = cell_size(summary->used - young);
    return NULL;
}

static struct error *read_sizes(struct hotspot *jvm, uint64_t address, struct cell *total,
                                struct cell *generations)
{
    struct heap_summary summary;
    TRY(target_read(jvm->target, address, sizeof(summary), &summary));
    if (jvm->collector == COLLECTOR_G1)
        return error_keep_fatal(read_g1_sizes(jvm, &summary, total, generations));
    *total = cell_size(summary.used);
    return spaces_are_known(jvm) ? spaces_measure(jvm, &generations[0], &generations[1]) : NULL;
}

static struct error *note_stop(struct hotspot *jvm, const struct collection_record *record,
                               bool is_end)
{
    jvm->watching->stop = *record;
    jvm->watching->stop_is_end = is_end;
    return collections_begun(jvm, &jvm->watching->begun_at_stop);
}

static struct error *read_beginning(struct hotspot *jvm, uint64_t summary,
                                    struct probe_reading *reading)
{
    struct collection_record *record = &reading->record;
    // G1's cycle has no cause of its own: it has that of the pause that started it.
    const struct collection_record *previous = find_begun(jvm->watching, record->index - 1);
    if (record->reason.kind == CELL_UNKNOWN && previous) {
        record->reason = previous->reason;
        record->explanation = previous->explanation;
    }
    TRY(read_sizes(jvm, summary, &record->total_before, record->before));
    keep_begun(jvm->watching, record);
    reading->kind = READING_BEGAN;
    reading->begins_outside_pause = record->background.bits;
    return jvm->watching->purpose == PROBES_TO_START ? note_stop(jvm, record, false) : NULL;
}

static void forget_unloaded_classes(struct hotspot *jvm)
{
    struct cell unloaded = counter_read(jvm, CELL_COUNT, "java.cls.unloadedClasses");
    if (unloaded.kind == CELL_UNKNOWN || unloaded.bits != jvm->watching->unloaded_classes)
        classes_forget(jvm);
    jvm->watching->unloaded_classes = unloaded.bits;
}

static struct error *read_ending(struct hotspot *jvm, uint64_t tracer, uint64_t summary,
                                 struct probe_reading *reading)
{
    struct watching *watching = jvm->watching;
    struct collection_record *record = &reading->record;
    const struct collection_record *begun = find_begun(watching, record->index);
    if (begun)
        *record = *begun;
    TRY(read_sizes(jvm, summary, &record->total_after, record->after));
    uint64_t pause = UINT64_MAX;
    uint64_t mixed;
    TRY(layout_get(&jvm->layout, JVM_G1_MIXED_PAUSE, &mixed));
    if (jvm->collector == COLLECTOR_G1 && !record->background.bits &&
        string_equal(record->generation.text, YOUNG))
        TRY(layout_read(&jvm->layout, JVM_G1_PAUSE_TYPE, tracer, sizeof(uint32_t), &pause));
    if (pause == mixed)
        record->kind = cell_text("mixed");
    forget_unloaded_classes(jvm);
    if (watching->purpose == PROBES_TO_TRACE)
        reading->kind = READING_ENDED;
    if (watching->purpose != PROBES_TO_END || record->index != watching->awaited)
        return NULL;
    // The heap is at rest again only when the pause ends.
    bool is_paused = !record->background.bits && spaces_are_known(jvm);
    watching->awaited_has_ended = true;
    reading->kind = is_paused ? READING_NOTHING : READING_ENDED;
    return note_stop(jvm, record, true);
}

static struct error *read_summary(struct hotspot *jvm, const struct thread *thread,
                                  struct probe_reading *reading)
{
    struct cell index = {0};
    struct tracer_state state;
    if (jvm->traits.numbers_tracers) {
        TRY(tracer_read(jvm, jvm_argument(jvm, thread, 0), &state));
        index = cell_if(state.number != UINT32_MAX, cell_unsigned(state.number));
    } else {
        TRY(find_index(jvm, 0, thread->own_id, &index));
    }
    reading->record.index = index.bits;
    TRY(tracer_describe(jvm, jvm_argument(jvm, thread, 0), &reading->record));
    if (index.kind == CELL_UNKNOWN || reading->record.kind.kind == CELL_UNKNOWN)
        return NULL;
    if ((uint32_t)jvm_argument(jvm, thread, 1) == BEFORE)
        return read_beginning(jvm, jvm_argument(jvm, thread, 2), reading);
    return read_ending(jvm, jvm_argument(jvm, thread, 0), jvm_argument(jvm, thread, 2), reading);
}

// Serial numbers a young collection before it decides whether the old generation has room for one,
// and reports nothing if it has not.
static struct error *read_attempt(struct hotspot *jvm, struct probe_reading *reading)
{
    struct collection_record *record = &reading->record;
    AUTO_TEXT struct text cause = {0};
    *record = (struct collection_record){
        .kind = cell_text("young"), .generation = cell_text(YOUNG), .background = cell_bool(false)};
    TRY(collections_begun(jvm, &record->index));
    // JDK 8 has yet to number it.
    record->index -= !jvm->traits.numbers_tracers;
    counter_append_text(jvm, "sun.gc.cause", &cause);
    TRY(cause_set_by_name(jvm, text_string(&cause), record));
    reading->kind = READING_BEGAN;
    return spaces_measure(jvm, &record->before[0], &record->before[1]);
}

// Shenandoah's kinds differ only in the pauses that they ask for.
static void note_operation(struct watching *watching, const struct probe_reading *reading)
{
    struct collection_record *record = find_begun(watching, reading->owner.bits);
    bool is_full = string_equal(reading->operation, "ShenandoahFullGC");
    if (record && (is_full || string_equal(reading->operation, "ShenandoahDegeneratedGC"))) {
        record->kind = cell_text(is_full ? "full" : "degenerated");
        record->background = cell_bool(false);
    }
}

static struct error *read_requester(struct hotspot *jvm, uint64_t address, struct thread *requester)
{
    const char *class;
    TRY(native_class_of(jvm, address, &class));
    // The threads of the JVM's services are Java threads too, but none has a frame to show.
    if (!string_equal(class, "JavaThread") && !string_equal(class, "AttachListenerThread"))
        return NULL;
    TRY(jvm_thread_read_id(jvm, address, &requester->own_id));
    requester->id = running_thread_shown_id(jvm->target, requester->own_id);
    return java_thread_last_frame(jvm, address, &requester->registers);
}

static struct error *find_numbered_cycle(struct hotspot *jvm, struct cell *index)
{
    uint64_t tracer;
    struct tracer_state state;
    TRY(marking_find_tracer(jvm, &tracer));
    TRY(tracer_read(jvm, tracer, &state));
    *index = cell_if(state.number != UINT32_MAX, cell_unsigned(state.number));
    return NULL;
}

static struct error *read_operation(struct hotspot *jvm, struct probe_reading *reading)
{
    uint64_t operation;
    uint64_t caller;
    const char *class;
    TRY(layout_read_word(&jvm->layout, JVM_OPERATION, 0, &operation));
    TRY(native_class_of(jvm, operation, &class));
    reading->operation = string_starts_with(class, "VM_") ? class + strlen("VM_") : class;
    TRY(layout_read_word(&jvm->layout, JVM_OPERATION_CALLER, operation, &caller));
    TRY(read_requester(jvm, caller, &reading->requester));
    if (!reading->requester.id)
        TRY(find_index(jvm, caller, 0, &reading->owner));
    if (jvm->traits.numbers_tracers && string_equal(reading->operation, "CGC_Operation"))
        TRY(find_numbered_cycle(jvm, &reading->owner));
    if (reading->owner.kind != CELL_UNKNOWN)
        note_operation(jvm->watching, reading);
    return NULL;
}

static bool is_at(struct hotspot *jvm, const struct probe *probe, size_t row)
{
    uint64_t address;
    return !error_consume(layout_get(&jvm->layout, row, &address)) && address == probe->address;
}

struct error *watching_read_probe(void *instance, const struct probe *probe,
                                  const struct thread *thread, struct probe_reading *reading)
{
    struct hotspot *jvm = instance;
    if (is_at(jvm, probe, JVM_HEAP_SUMMARY))
        return read_summary(jvm, thread, reading);
    if (is_at(jvm, probe, JVM_SERIAL_ATTEMPT))
        return read_attempt(jvm, reading);
    if (is_at(jvm, probe, JVM_PAUSE_BEGIN)) {
        reading->kind = READING_SUSPENDING;
        reading->operation = "unknown";
        return error_keep_fatal(read_operation(jvm, reading));
    }
    if (jvm->watching->purpose == PROBES_TO_TRACE)
        reading->kind = READING_RESUMED;
    else if (jvm->watching->awaited_has_ended)
        reading->kind = READING_ENDED;
    return NULL;
}
