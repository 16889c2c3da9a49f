// A collector leaves an object's new address in the header of its old copy. The VM thread is
// stopped where those headers are complete, and have yet to be overwritten.

#include "runtimes/hotspot/live/following.h"

#include "runtimes/hotspot/hangs/rows.h"
#include "runtimes/hotspot/heap/marking.h"
#include "runtimes/hotspot/heap/memory.h"
#include "runtimes/hotspot/heap/rows.h"
#include "runtimes/hotspot/heap/spaces.h"
#include "runtimes/hotspot/live/parallel_compaction.h"
#include "runtimes/hotspot/live/rows.h"
#include "runtimes/hotspot/vm/configuration.h"
#include "runtimes/hotspot/vm/threads.h"

enum {
    MARKED = 3, // A marked or forwarded object has these bits in its header.
    SELF_FORWARDED = 4,
    FIRST_WITH_PACKED_HEADERS = 25, // That version also has the bit above.
    MOST_REGIONS = 1 << 24,
};

struct following;
typedef struct error *stop_reader(struct hotspot *jvm, const struct following *following,
                                  const struct object_stop *stop);

struct following {
    stop_reader *readers[MOST_COLLECTION_PROBES];
    struct address_range heap;
    uint64_t packed_mask; // It is 0 unless a full collection packs addresses into fewer bits.
    uint64_t packed_base;
    struct parallel_compaction parallel;
};

static void read_headers(struct hotspot *jvm, const struct object_stop *stop)
{
    memcpy(stop->words, stop->addresses, stop->count * sizeof(*stop->words));
    target_gather(jvm->target, stop->words, stop->count, sizeof(uint64_t));
}

static bool is_marked(uint64_t header)
{
    return (header & MARKED) == MARKED;
}

// What seems to lead out of the heap is no header, but part of a filler over a dead object.
static uint64_t within_heap(const struct following *following, uint64_t address)
{
    return address >= following->heap.start && address < following->heap.end ? address
                                                                             : OBJECT_DEAD;
}

// An object whose word is not 0 was condemned, and is dead unless it was evacuated or had to stay.
static void follow_condemned(struct hotspot *jvm, const struct following *following,
                             const struct object_stop *stop)
{
    uint64_t stays = jvm->version >= FIRST_WITH_PACKED_HEADERS ? SELF_FORWARDED : 0;
    // An address is aligned, so its lowest bit can say meanwhile that the object was condemned.
    for (size_t i = 0; i < stop->count; i++)
        stop->addresses[i] |= stop->words[i] != 0;
    target_gather(jvm->target, stop->words, stop->count, sizeof(uint64_t));
    for (size_t i = 0; i < stop->count; i++) {
        uint64_t header = stop->words[i];
        if (!(stop->addresses[i] & 1) || (header & stays))
            stop->addresses[i] &= ~UINT64_C(1);
        else
            stop->addresses[i] =
                is_marked(header) ? within_heap(following, header - MARKED) : OBJECT_DEAD;
    }
}

static struct error *read_scavenged(struct hotspot *jvm, const struct following *following,
                                    const struct object_stop *stop)
{
    struct address_range young;
    TRY(spaces_find_young(jvm, &young));
    for (size_t i = 0; i < stop->count; i++) {
        uint64_t address = stop->addresses[i];
        stop->words[i] = address >= young.start && address < young.end ? address : 0;
    }
    follow_condemned(jvm, following, stop);
    return NULL;
}

// G1 has freed the regions that it evacuated, or in which it found nothing alive.
static struct error *read_freed(struct hotspot *jvm, const struct following *following,
                                const struct object_stop *stop)
{
    uint64_t table;
    uint64_t records;
    uint64_t count;
    uint64_t shift;
    uint64_t type;
    uint64_t free_tag;
    TRY(spaces_find_g1_table(jvm, &table));
    TRY(layout_read_word(&jvm->layout, JVM_G1_TABLE_BASE, table, &records));
    TRY(layout_read_word(&jvm->layout, JVM_G1_TABLE_LENGTH, table, &count));
    TRY(layout_read(&jvm->layout, JVM_G1_TABLE_SHIFT, table, sizeof(uint32_t), &shift));
    TRY(layout_get(&jvm->layout, JVM_G1_TYPE, &type));
    TRY(layout_get(&jvm->layout, JVM_G1_FREE, &free_tag));
    if (count > MOST_REGIONS || shift >= 64 ||
        count << shift < following->heap.end - following->heap.start)
        return error_create(ERROR_CORRUPT, "G1's regions do not cover its heap");
    AUTO_FREE uint64_t *regions = ALLOCATED(calloc(2 * count, sizeof(*regions)));
    uint64_t *tags = regions + count;
    TRY(target_read(jvm->target, records, count * sizeof(*regions), regions));
    for (size_t i = 0; i < stop->count; i++) {
        stop->words[i] = (stop->addresses[i] - following->heap.start) >> shift;
        tags[stop->words[i]] = regions[stop->words[i]] + type;
    }
    target_gather(jvm->target, tags, count, sizeof(uint32_t));
    for (size_t i = 0; i < stop->count; i++)
        stop->words[i] = tags[stop->words[i]] == free_tag ? stop->addresses[i] : 0;
    follow_condemned(jvm, following, stop);
    return NULL;
}

// Some regions will be kept, and the objects that did leave them are about to be overwritten.
static struct error *read_failed(struct hotspot *jvm, const struct following *following,
                                 const struct object_stop *stop)
{
    read_headers(jvm, stop);
    for (size_t i = 0; i < stop->count; i++) {
        if (is_marked(stop->words[i]))
            stop->addresses[i] = within_heap(following, stop->words[i] - MARKED);
    }
    return NULL;
}

static struct error *read_marked(struct hotspot *jvm, const struct following *following,
                                 const struct object_stop *stop)
{
    (void)following;
    read_headers(jvm, stop);
    for (size_t i = 0; i < stop->count; i++) {
        if (!is_marked(stop->words[i]))
            stop->addresses[i] = OBJECT_DEAD;
    }
    return NULL;
}

// A full collection has planned its compaction. An object that stays has an ordinary header.
static struct error *read_planned(struct hotspot *jvm, const struct following *following,
                                  const struct object_stop *stop)
{
    read_headers(jvm, stop);
    for (size_t i = 0; i < stop->count; i++) {
        uint64_t header = stop->words[i];
        uint64_t words = (header & following->packed_mask) >> __builtin_popcount(MARKED);
        if (is_marked(header))
            stop->addresses[i] = within_heap(
                following, following->packed_mask ? following->packed_base + words * sizeof(header)
                                                  : header - MARKED);
    }
    return NULL;
}

static void drop_unmarked(struct hotspot *jvm, uint64_t bitmap, uint64_t covered,
                          const struct object_stop *stop)
{
    for (size_t i = 0; i < stop->count; i++)
        stop->words[i] = bitmap + (stop->addresses[i] - covered) / jvm->format.alignment / CHAR_BIT;
    target_gather(jvm->target, stop->words, stop->count, 1);
    for (size_t i = 0; i < stop->count; i++) {
        uint64_t bit = (stop->addresses[i] - covered) / jvm->format.alignment % CHAR_BIT;
        if (!(stop->words[i] >> bit & 1))
            stop->addresses[i] = OBJECT_DEAD;
    }
}

// Of JDK 17's two bitmaps, a full collection marks the next one.
static struct error *read_g1_planned(struct hotspot *jvm, const struct following *following,
                                     const struct object_stop *stop)
{
    struct address_range bitmaps[MOST_BITMAPS] = {0};
    TRY(marking_find_bitmaps(jvm, bitmaps));
    uint64_t bitmap = bitmaps[1].start ? bitmaps[1].start : bitmaps[0].start;
    if (!bitmap)
        return error_create(ERROR_CORRUPT, "G1's marks are not where they should be");
    drop_unmarked(jvm, bitmap, following->heap.start, stop);
    return read_planned(jvm, following, stop);
}

static struct error *read_parallel_planned(struct hotspot *jvm, const struct following *following,
                                           const struct object_stop *stop)
{
    drop_unmarked(jvm, following->parallel.beginnings, following->heap.start, stop);
    return following->packed_mask ? read_planned(jvm, following, stop)
                                  : parallel_compaction_follow(jvm, &following->parallel, stop);
}

#define G1_CLEANUP(TASK) "G1PostEvacuateCollectionSetCleanupTask1::" TASK "::worker_cost"

// A stop holds for the versions from `since` to `until`, or for all if they are 0. Each is
// reached while the JVM still says that it collects, so that a heap at rest has been followed.
static const struct stop {
    enum jvm_collector collector;
    const char *function;
    stop_reader *read;
    unsigned since;
    unsigned until;
} stops[] = {
    {COLLECTOR_G1, "G1Policy::record_collection_pause_end", read_freed, 11, 17},
    {COLLECTOR_G1, "CollectedHeap::trace_heap_after_gc", read_freed, 21, 27},
    {COLLECTOR_G1, "G1Policy::record_concurrent_mark_remark_end", read_freed, 0, 0},
    {COLLECTOR_G1, "G1FullCollector::phase3_adjust_pointers", read_g1_planned, 0, 0},
    {COLLECTOR_G1, "G1CollectedHeap::restore_after_evac_failure", read_failed, 11, 11},
    {COLLECTOR_G1, G1_CLEANUP("RemoveSelfForwardPtrsTask"), read_failed, 17, 17},
    {COLLECTOR_G1, G1_CLEANUP("RestoreRetainedRegionsTask"), read_failed, 21, 21},
    {COLLECTOR_G1, G1_CLEANUP("RestoreEvacFailureRegionsTask"), read_failed, 25, 27},
    {COLLECTOR_PARALLEL, "PSPromotionManager::post_scavenge", read_scavenged, 0, 0},
    {COLLECTOR_PARALLEL, "PSParallelCompact::adjust_roots", read_parallel_planned, 11, 21},
    {COLLECTOR_PARALLEL, "PSParallelCompact::adjust_pointers", read_parallel_planned, 25, 27},
    {COLLECTOR_SERIAL, "YoungGCTracer::report_tenuring_threshold", read_scavenged, 0, 0},
    {COLLECTOR_SERIAL, "GCTracer::report_object_count_after_gc", read_marked, 0, 0},
    {COLLECTOR_SERIAL, "GenMarkSweep::mark_sweep_phase3", read_planned, 11, 21},
    {COLLECTOR_SERIAL, "PreservedMarks::adjust_during_full_gc", read_planned, 25, 27},
};

static struct error *add_stops(struct hotspot *jvm, struct following *following,
                               struct collection_probes *probes)
{
    array_each (stop, stops) {
        struct symbol symbol;
        if (stop->collector != jvm->collector ||
            (stop->since && (jvm->version < stop->since || jvm->version > stop->until)))
            continue;
        TRY(module_find_symbol(jvm->module, stop->function, &symbol));
        following->readers[probes->count] = stop->read;
        probes->probes[probes->count++] = (struct probe){symbol.address, PROBE_EXECUTE, 0};
    }
    return NULL;
}

static struct error *read_packing(struct hotspot *jvm, struct following *following)
{
    uint64_t bits;
    TRY(layout_read(&jvm->layout, JVM_FORWARDING_BITS, 0, sizeof(uint32_t), &bits));
    following->packed_mask = bits < 64 ? (UINT64_C(1) << bits) - 1 : UINT64_MAX;
    return layout_read_word(&jvm->layout, JVM_FORWARDING_BASE, 0, &following->packed_base);
}

static struct error *read_constants(struct hotspot *jvm, struct following *following)
{
    TRY(memory_find_heap(jvm, &following->heap));
    if (jvm->version >= FIRST_WITH_PACKED_HEADERS)
        TRY(read_packing(jvm, following));
    if (jvm->collector == COLLECTOR_G1)
        return marking_find_bitmaps(jvm, (struct address_range[MOST_BITMAPS]){0});
    return jvm->collector == COLLECTOR_PARALLEL
               ? parallel_compaction_init(jvm, following->heap.start, &following->parallel)
               : NULL;
}

struct error *following_choose_probes(void *instance, struct survivor_probes *probes)
{
    struct hotspot *jvm = instance;
    const char *name = collector_name(jvm->collector);
    if (!spaces_are_known(jvm))
        return error_create(ERROR_UNSUPPORTED,
                            "--live follows objects under G1, Parallel and Serial, but not under "
                            "%s; `profile alloc` works without it",
                            name ? name : "this collector");
    // JDK 8 would need more stops than there are probes for G1, and has a second full collector
    // for Parallel.
    if (!jvm_is_known_version(jvm) || jvm->version == 8)
        return error_create(ERROR_UNSUPPORTED,
                            "--live does not know how JDK %u moves objects; `profile alloc` works "
                            "without it",
                            jvm->version);
    struct following *following = probes->state = ALLOCATED(calloc(1, sizeof(*following)));
    uint64_t thread;
    probes->object_register = target_argument_register(jvm->target, 1);
    TRY(error_wrap(add_stops(jvm, following, &probes->stops),
                   "following objects needs the symbols of libjvm.so"));
    TRY(layout_read_word(&jvm->layout, JVM_VM_THREAD, 0, &thread));
    if (!thread)
        return error_create(ERROR_REFUSED, "the JVM has not started yet; try again once it has");
    TRY(jvm_thread_read_id(jvm, thread, &probes->thread));
    return read_constants(jvm, following);
}

struct error *following_read_stop(void *instance, void *state, const struct object_stop *stop)
{
    const struct following *following = state;
    for (size_t i = 0; i < stop->count; i++) {
        if (within_heap(following, stop->addresses[i]) == OBJECT_DEAD)
            return error_create(ERROR_CORRUPT, "a sampled object is outside the heap");
    }
    return following->readers[stop->slot](instance, following, stop);
}
