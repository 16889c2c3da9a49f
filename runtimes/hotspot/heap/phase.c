#include "runtimes/hotspot/heap/phase.h"

#include "runtimes/hotspot/heap/rows.h"
#include "runtimes/hotspot/vm/counters.h"
#include "runtimes/hotspot/vm/threads.h"

enum {
    LARGEST_TIMER = 128,
    MOST_PHASE_WORDS = 1024,
};

// This is a GrowableArray.
struct growable_array {
    uint32_t count;
    uint32_t capacity;
    uint64_t items;
};

struct sign {
    const char *prefix;
    enum pause_phase phase;
};

// The innermost function that is listed decides, by its first row. A function that calls those of
// the phases has the worst phase, in case the compiler has inlined that one.
static const struct sign functions[] = {
    {"G1FullCollector::prepare_collection", PHASE_MARKING},
    {"G1FullCollector::phase1", PHASE_MARKING},
    {"G1FullCollector::phase2", PHASE_PLANNING},
    {"G1FullCollector::phase3", PHASE_RELINKING},
    {"G1FullCollector::", PHASE_COMPACTING},
    {"G1MarkSweep::", PHASE_COMPACTING},
    {"G1YoungCollector::evacuate_", PHASE_EVACUATING},
    {"G1YoungCollector::process_discovered_references", PHASE_EVACUATING},
    {"G1YoungCollector::", PHASE_YOUNG},
    {"G1CollectedHeap::evacuate_", PHASE_EVACUATING},
    {"G1CollectedHeap::process_discovered_references", PHASE_EVACUATING},
    {"G1CollectedHeap::do_collection_pause_at_safepoint", PHASE_YOUNG},
    {"G1ConcurrentMark::remark", PHASE_STILL},
    {"G1ConcurrentMark::cleanup", PHASE_STILL},

    {"PSParallelCompact::pre_compact", PHASE_MARKING},
    {"PSParallelCompact::marking_phase", PHASE_MARKING},
    {"PSParallelCompact::summary_phase", PHASE_PLANNING},
    {"PSParallelCompact::forward_to_new_addr", PHASE_PLANNING},
    {"PSParallelCompact::adjust_", PHASE_RELINKING},
    {"PSParallelCompact::invoke", PHASE_COMPACTING},
    {"PSMarkSweep::", PHASE_COMPACTING},
    {"PSScavenge::clean_up_failed_promotion", PHASE_YOUNG},
    {"PSScavenge::invoke", PHASE_EVACUATING},

    {"GenMarkSweep::mark_sweep_phase1", PHASE_MARKING},
    {"GenMarkSweep::mark_sweep_phase2", PHASE_PLANNING},
    {"GenMarkSweep::mark_sweep_phase3", PHASE_RELINKING},
    {"GenMarkSweep::invoke_at_safepoint", PHASE_COMPACTING},
    {"GenCollectedHeap::prepare_for_compaction", PHASE_PLANNING},
    {"SerialFullGC::phase1_mark", PHASE_MARKING},
    {"SerialFullGC::invoke_at_safepoint", PHASE_COMPACTING},
    {"DefNewGeneration::remove_forwarding_pointers", PHASE_YOUNG},
    {"DefNewGeneration::collect", PHASE_EVACUATING},
    {"GenCollectedHeap::do_collection", PHASE_STILL},
    {"SerialHeap::do_young_collection", PHASE_STILL},
    {"SerialHeap::do_full_collection", PHASE_STILL},
};

// Serial's later phases are inlined, but its timer lists the titles of those that have begun.
static const struct sign titles[] = {
    {"Phase 2: Compute", PHASE_PLANNING},
    {"Phase 3: Adjust", PHASE_RELINKING},
    {"Phase 4: Move", PHASE_COMPACTING},
};

struct phase_search {
    struct hotspot *jvm;
    enum pause_phase phase;
};

static enum pause_phase look_up(const struct sign *signs, size_t count, const char *text)
{
    for (size_t i = 0; i < count; i++) {
        if (string_starts_with(text, signs[i].prefix))
            return signs[i].phase;
    }
    return PHASE_UNKNOWN;
}

// Of the words of a phase's record, only its title points into the JVM.
static enum pause_phase read_latest_title(struct hotspot *jvm, struct growable_array phases)
{
    enum pause_phase latest = PHASE_UNKNOWN;
    for (uint64_t i = 0; phases.count > 0; i++) {
        uint64_t word;
        char text[sizeof("Phase 2: Compute")] = "";
        if (i == MOST_PHASE_WORDS ||
            error_consume(target_read_word(jvm->target, phases.items + i * sizeof(word), &word)))
            return PHASE_UNKNOWN;
        if (!module_contains(jvm->module, word))
            continue;
        target_read_some(jvm->target, word, sizeof(text) - 1, text);
        enum pause_phase phase = look_up(titles, ARRAY_SIZE(titles), text);
        latest = phase > latest ? phase : latest;
        phases.count--;
    }
    return latest;
}

static enum pause_phase find_timed_phase(struct hotspot *jvm)
{
    uint64_t timer;
    uint64_t words[LARGEST_TIMER / sizeof(uint64_t)];
    if (error_consume(layout_read_word(&jvm->layout, JVM_SERIAL_FULL_TIMER, 0, &timer)) ||
        error_consume(target_read(jvm->target, timer, sizeof(words), words)))
        return PHASE_COMPACTING;
    array_each (word, words) {
        struct growable_array phases;
        if (error_consume(target_read(jvm->target, *word, sizeof(phases), &phases)) ||
            phases.count > phases.capacity || phases.capacity > MOST_PHASE_WORDS)
            continue;
        enum pause_phase phase = read_latest_title(jvm, phases);
        if (phase != PHASE_UNKNOWN)
            return phase;
    }
    return PHASE_COMPACTING;
}

static struct error *check_frame(void *context, const struct physical_frame *frame)
{
    struct phase_search *search = context;
    struct hotspot *jvm = search->jvm;
    uint64_t inside = frame->address - frame->is_return_address;
    struct symbol symbol;
    if (!module_contains(jvm->module, inside) ||
        error_consume(module_symbol_at(jvm->module, inside, &symbol)))
        return NULL;
    search->phase = look_up(functions, ARRAY_SIZE(functions), symbol.name);
    if (search->phase == PHASE_COMPACTING && jvm->collector == COLLECTOR_SERIAL)
        search->phase = find_timed_phase(jvm);
    return search->phase == PHASE_UNKNOWN ? NULL : error_stop();
}

// Without symbols, jstat's counters still tell a full collection from the others.
static enum pause_phase guess_by_counters(struct hotspot *jvm)
{
    static const enum pause_phase by_collector[] = {PHASE_YOUNG, PHASE_UNKNOWN, PHASE_STILL};
    for (unsigned number = 0; number < ARRAY_SIZE(by_collector); number++) {
        if (counter_read(jvm, CELL_COUNT, "sun.gc.collector.%u.lastEntryTime", number).bits >
            counter_read(jvm, CELL_COUNT, "sun.gc.collector.%u.lastExitTime", number).bits)
            return by_collector[number];
    }
    return PHASE_UNKNOWN;
}

// A worker's stack may have such a function too, as a part of its phase; the worst phase counts.
struct error *pause_find_phase(struct hotspot *jvm, enum pause_phase *phase)
{
    *phase = PHASE_UNKNOWN;
    TRY(thread_table_load(&jvm->threads, java_threads_list, jvm));
    vector_each (thread, target_threads(jvm->target)) {
        struct phase_search search = {jvm, PHASE_UNKNOWN};
        struct partial unread = {0};
        if (thread_table_find(&jvm->threads, thread->own_id))
            continue;
        TRY(error_keep_fatal(error_ignore(
            stack_unwind(jvm->program, thread, check_frame, &search, &unread), ERROR_STOP)));
        *phase = search.phase > *phase ? search.phase : *phase;
    }
    if (*phase == PHASE_UNKNOWN)
        *phase = guess_by_counters(jvm);
    return NULL;
}
