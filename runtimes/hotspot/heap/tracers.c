#include "runtimes/hotspot/heap/tracers.h"

#include "runtimes/common/list_guard.h"
#include "runtimes/hotspot/heap/causes.h"
#include "runtimes/hotspot/heap/marking.h"
#include "runtimes/hotspot/heap/rows.h"
#include "runtimes/hotspot/heap/spaces.h"
#include "runtimes/hotspot/vm/threads.h"

#define METHODS_PREFIX "vtable for "

static const struct {
    const char *tracer;
    const char *kind;
    const char *generation; // It is NULL if it depends on the collector's mode.
} kinds[] = {
    {"DefNewTracer", "young", YOUNG},    {"ParallelScavengeTracer", "young", YOUNG},
    {"G1NewTracer", "young", YOUNG},     {"SerialOldTracer", "full", OLD},
    {"ParallelOldTracer", "full", OLD},  {"G1FullGCTracer", "full", OLD},
    {"G1OldTracer", "concurrent", OLD},  {"ZTracer", "concurrent", OLD},
    {"XTracer", "concurrent", OLD},      {"ZMinorTracer", "concurrent", YOUNG},
    {"ZMajorTracer", "concurrent", OLD}, {"ShenandoahTracer", "concurrent", NULL},
};

struct error *native_class_of(struct hotspot *jvm, uint64_t object, const char **name)
{
    uint64_t methods;
    struct symbol symbol;
    TRY(target_read_word(jvm->target, object, &methods));
    TRY(module_symbol_at(jvm->module, methods, &symbol));
    if (!string_starts_with(symbol.name, METHODS_PREFIX))
        return error_create(ERROR_NOT_FOUND, "one of the JVM's objects has no class");
    *name = symbol.name + strlen(METHODS_PREFIX);
    return NULL;
}

struct error *tracer_read(struct hotspot *jvm, uint64_t tracer, struct tracer_state *state)
{
    uint64_t cause;
    *state = (struct tracer_state){0};
    if (jvm->traits.numbers_tracers)
        TRY(layout_read(&jvm->layout, JVM_TRACER_NUMBER, tracer, sizeof(uint32_t), &state->number));
    TRY(layout_read(&jvm->layout, JVM_TRACER_CAUSE, tracer, sizeof(uint32_t), &cause));
    state->cause = (uint32_t)cause;
    return layout_read_word(&jvm->layout, JVM_TRACER_BEGAN, tracer, &state->began);
}

struct cell cycle_generation(struct hotspot *jvm)
{
    return cell_if(!jvm->has_young_cycles, cell_text(OLD));
}

struct error *tracer_describe(struct hotspot *jvm, uint64_t tracer,
                              struct collection_record *record)
{
    const char *class;
    struct tracer_state state;
    TRY(native_class_of(jvm, tracer, &class));
    TRY(tracer_read(jvm, tracer, &state));
    array_each (known, kinds) {
        if (!string_equal(known->tracer, class))
            continue;
        record->kind = cell_text(known->kind);
        record->background = cell_bool(string_equal(known->kind, "concurrent"));
        record->generation =
            known->generation ? cell_text(known->generation) : cycle_generation(jvm);
    }
    return cause_set_by_number(jvm, state.cause, record);
}

struct error *collections_begun(struct hotspot *jvm, uint64_t *count)
{
    return layout_read(&jvm->layout, JVM_NEXT_COLLECTION, 0, sizeof(uint32_t), count);
}

// Of the threads that run no Java, only these have no place for a collection's number.
static bool is_unnamed_thread(struct hotspot *jvm, uint64_t address)
{
    const char *class;
    return error_consume(native_class_of(jvm, address, &class)) ||
           string_equal(class, "WatcherThread") || string_starts_with(class, "Jfr") ||
           string_equal(class, "AsyncLogWriter");
}

// JDK 8's threads have no number, so these stand for the pause and the cycle that are under way.
static struct error *list_by_tracers(struct hotspot *jvm, uint64_t begun,
                                     collecting_threads *threads)
{
    bool is_paused;
    uint64_t tracer;
    struct tracer_state cycle = {.number = UINT32_MAX};
    if (jvm->collector == COLLECTOR_G1) {
        TRY(marking_find_tracer(jvm, &tracer));
        TRY(tracer_read(jvm, tracer, &cycle));
    }
    if (cycle.number < begun)
        TRY(vector_push(threads, (struct collecting_thread){.index = cycle.number}));
    TRY(spaces_is_collecting(jvm, &is_paused));
    return is_paused ? vector_push(threads, (struct collecting_thread){.index = begun - 1}) : NULL;
}

// The link to the next comes right after a Thread's members.
struct error *collecting_threads_list(struct hotspot *jvm, collecting_threads *threads)
{
    uint64_t address;
    uint64_t begun;
    TRY(collections_begun(jvm, &begun));
    if (jvm->traits.numbers_tracers)
        return list_by_tracers(jvm, begun, threads);
    TRY(layout_read_word(&jvm->layout, JVM_OWN_THREADS, 0, &address));
    struct list_guard guard = {.items = "the JVM's own threads"};
    while (address) {
        TRY(list_guard_step(&guard, address));
        struct collecting_thread thread = {.address = address};
        uint64_t place;
        TRY(jvm_find_member(jvm, address, JVM_NAMED_THREAD_PROCESSED, JVM_NAMED_THREAD_COLLECTION,
                            &place));
        TRY(target_read_unsigned(jvm->target, place, sizeof(uint32_t), &thread.index));
        if (thread.index < begun && !is_unnamed_thread(jvm, address)) {
            TRY(jvm_thread_read_id(jvm, address, &thread.id));
            TRY(vector_push(threads, thread));
        }
        TRY(layout_read_word(&jvm->layout, JVM_THREAD_SIZE, address, &address));
    }
    return NULL;
}
