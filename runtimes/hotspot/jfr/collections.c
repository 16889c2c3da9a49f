// A collection and a pause are each told by several events, which may lie in different chunks. They
// are gathered from the whole recording, and joined in the end.

#include "runtimes/hotspot/heap/causes.h"
#include "runtimes/hotspot/heap/spaces.h"
#include "runtimes/hotspot/jfr/observer.h"

static const struct sort {
    const char *collector;
    const char *kind;
    const char *generation; // It is NULL if the name does not tell.
} sorts[] = {
    {"DefNew", "young", YOUNG},
    {"ParNew", "young", YOUNG},
    {"ParallelScavenge", "young", YOUNG},
    {"G1New", "young", YOUNG},
    {"SerialOld", "full", OLD},
    {"ParallelOld", "full", OLD},
    {"G1Full", "full", OLD},
    {"G1Old", "concurrent", OLD},
    {"ConcurrentMarkSweep", "concurrent", OLD},
    {"Z", "concurrent", OLD},
    {"ZGC Minor", "concurrent", YOUNG},
    {"ZGC Major", "concurrent", OLD},
    {"Shenandoah", "concurrent", NULL},
};

// The result is NULL for a collector that coredig does not know.
static const struct sort *find_sort(struct jfr_reader *reader, const struct jfr_record *event)
{
    const char *name = jfr_text(reader, event, M_name) ?: "";
    array_each (sort, sorts) {
        if (string_equal(sort->collector, name))
            return sort;
    }
    return NULL;
}

static bool is_concurrent(const struct sort *sort)
{
    return string_equal(sort->kind, "concurrent");
}

// Each is a size in bytes plus one, or 0 if it is unknown.
struct sizes {
    uint64_t total;
    uint64_t young;
};

struct gathered {
    uint64_t start_ns; // It is 0 until the collection's own event has come.
    uint64_t duration_ns;
    uint64_t pause_ns;
    uint64_t index;
    const struct sort *sort;
    const char *cause;
    bool is_mixed;
    struct sizes before;
    struct sizes after;
};

struct gathering {
    const struct jfr_observer *observer;
    struct arena arena;
    struct map by_index;
    VECTOR(struct gathered *) list;
    uint64_t origin_ns; // The JVM's clock began then.
};

static void gathering_deinit(struct gathering *gathering)
{
    vector_deinit(&gathering->list);
    map_deinit(&gathering->by_index);
    arena_deinit(&gathering->arena);
}

// Recordings of several JVMs may be joined in one file, and each numbers its collections from 0.
static struct error *note_clock(void *context, const struct jfr_chunk *chunk, bool *visited)
{
    (void)visited;
    struct gathering *gathering = context;
    uint64_t origin_ns = jfr_ticks_to_time(&chunk->clock, 0);
    if (max_u64(origin_ns, gathering->origin_ns) - min_u64(origin_ns, gathering->origin_ns) >
        NS_PER_SECOND / 4)
        map_deinit(&gathering->by_index);
    gathering->origin_ns = origin_ns;
    return NULL;
}

static uint64_t space_used(struct jfr_reader *reader, const struct jfr_record *event,
                           enum jfr_member member)
{
    struct jfr_record space;
    return jfr_follow(reader, event, member, &space) ? jfr_amount(&space, M_used) : 0;
}

static void note_sizes(struct gathered *collection, struct jfr_reader *reader,
                       const struct jfr_record *event)
{
    struct sizes *sizes = jfr_text_matches(reader, event, M_when, "Before GC") ? &collection->before
                                                                               : &collection->after;
    if (event->class->role == ROLE_HEAP_SUMMARY)
        sizes->total = jfr_amount(event, M_heapUsed) + 1;
    else if (event->class->role == ROLE_G1_SUMMARY)
        sizes->young =
            jfr_amount(event, M_edenUsedSize) + jfr_amount(event, M_survivorUsedSize) + 1;
    else
        sizes->young =
            space_used(reader, event, M_edenSpace) + space_used(reader, event, M_fromSpace) + 1;
}

static struct error *gather(void *context, struct jfr_reader *reader,
                            const struct jfr_record *event)
{
    struct gathering *gathering = context;
    uint64_t index = jfr_number(event, M_gcId);
    if (reader->chunk->schema->is_profilers)
        return NULL; // async-profiler has numbers of its own.
    struct gathered *collection = map_get(&gathering->by_index, index);
    if (!collection) {
        collection = ALLOCATED(arena_new(&gathering->arena, struct gathered, 1));
        collection->index = index;
        TRY(map_put(&gathering->by_index, index, collection));
        TRY(vector_push(&gathering->list, collection));
    }
    if (event->class->role == ROLE_G1_COLLECTION) {
        collection->is_mixed = jfr_text_matches(reader, event, M_type, "Mixed");
    } else if (event->class->role == ROLE_COLLECTION) {
        collection->start_ns = jfr_time(reader, event, M_startTime);
        collection->duration_ns = jfr_span(reader, event, M_duration);
        collection->pause_ns = jfr_span(reader, event, M_sumOfPauses);
        collection->sort = find_sort(reader, event);
        if (!jfr_text_matches(reader, event, M_cause, "No GC"))
            return jfr_intern(gathering->observer->recording, jfr_text(reader, event, M_cause),
                              &collection->cause);
    } else {
        note_sizes(collection, reader, event);
    }
    return NULL;
}

static void set_sizes(struct sizes sizes, struct cell *total, struct cell *generations)
{
    *total = cell_if(sizes.total, cell_size(sizes.total - 1));
    if (!sizes.total || !sizes.young)
        return;
    uint64_t young = min_u64(sizes.young, sizes.total) - 1;
    generations[0] = cell_size(young);
    generations[1] = cell_size(total->bits - young);
}

static struct error *give_collection(const struct jfr_observer *observer,
                                     const struct gathered *collection)
{
    const struct sort *sort = collection->sort;
    struct collection_record record = {
        .index = collection->index,
        .reason = cell_text(collection->cause),
        .explanation = cell_text(collection->cause ? cause_explanation(collection->cause) : NULL),
        .pause_us = cell_count((collection->pause_ns + NS_PER_US / 2) / NS_PER_US)};
    if (sort) {
        record.kind = cell_text(collection->is_mixed ? "mixed" : sort->kind);
        record.generation = cell_text(sort->generation);
        record.background = cell_bool(is_concurrent(sort));
    }
    set_sizes(collection->before, &record.total_before, record.before);
    set_sizes(collection->after, &record.total_after, record.after);
    return jfr_give(
        observer,
        &(struct observation){.kind = OBSERVED_COLLECTION,
                              .occurrence = {.time_ns = collection->start_ns,
                                             .duration_ns = cell_count(collection->duration_ns)},
                              .collection = &record});
}

struct error *jfr_observe_collections(const struct jfr_observer *observer)
{
    CLEANUP(gathering_deinit) struct gathering gathering = {.observer = observer};
    struct jfr_walk walk = {.roles = jfr_observed_roles(OBSERVED_COLLECTION),
                            .begin_chunk = note_clock,
                            .visit = gather,
                            .context = &gathering};
    TRY(jfr_walk(observer->recording, &walk, observer->partial));
    vector_each (collection, &gathering.list) {
        if ((*collection)->start_ns)
            TRY(give_collection(observer, *collection));
    }
    return NULL;
}

// A pause has up to five events: the threads are stopped, an operation runs, a collection runs in
// that with its pause, and the threads are resumed. Each has a threshold of its own.
struct stretch {
    uint64_t start_ns;
    uint64_t end_ns;
    uint64_t safepoint;   // It is 0 if it is unknown.
    uint64_t stopping_ns; // The threads took so long to stop.
    const char *operation;
    bool is_for_collection;
};

struct pausing {
    const struct jfr_observer *observer;
    VECTOR(struct stretch) stretches;
};

static void pausing_deinit(struct pausing *pausing)
{
    vector_deinit(&pausing->stretches);
}

static struct error *note_stretch(void *context, struct jfr_reader *reader,
                                  const struct jfr_record *event)
{
    struct pausing *pausing = context;
    enum jfr_role role = event->class->role;
    const struct sort *sort = role == ROLE_COLLECTION ? find_sort(reader, event) : NULL;
    if ((role == ROLE_OPERATION && !jfr_number(event, M_safepoint)) ||
        (role == ROLE_COLLECTION && (!sort || is_concurrent(sort))))
        return NULL;
    uint64_t start_ns = jfr_time(reader, event, M_startTime);
    uint64_t duration_ns = jfr_span(reader, event, M_duration);
    struct stretch stretch = {.start_ns = start_ns,
                              .end_ns = start_ns + duration_ns,
                              .safepoint = jfr_number(event, M_safepointId),
                              .stopping_ns = role == ROLE_SAFEPOINT_BEGIN ? duration_ns : 0,
                              .is_for_collection = sort || role == ROLE_COLLECTOR_PAUSE};
    TRY(jfr_intern(pausing->observer->recording, jfr_text(reader, event, M_operation),
                   &stretch.operation));
    return vector_push(&pausing->stretches, stretch);
}

// A collection's events have no safepoint's id. One that comes right after the threads have stopped
// is what they were stopped for.
static bool continues(const struct stretch *pause, const struct stretch *next)
{
    if (next->start_ns < pause->end_ns)
        return true;
    if (next->safepoint && pause->safepoint)
        return next->safepoint == pause->safepoint &&
               next->start_ns - pause->end_ns < NS_PER_SECOND;
    bool has_only_stopped = pause->stopping_ns == pause->end_ns - pause->start_ns;
    return has_only_stopped && next->is_for_collection &&
           next->start_ns - pause->end_ns < NS_PER_MS;
}

static struct error *give_pause(const struct jfr_observer *observer, const struct stretch *pause)
{
    return jfr_give(observer,
                    &(struct observation){
                        .kind = OBSERVED_PAUSE,
                        .occurrence = {.time_ns = pause->start_ns,
                                       .duration_ns = cell_count(pause->end_ns - pause->start_ns)},
                        .subject = pause->operation
                                       ?: pause->is_for_collection ? "collection"
                                                                   : NULL,
                        .amount = (double)pause->stopping_ns,
                        .is_for_collection = pause->is_for_collection});
}

struct error *jfr_observe_pauses(const struct jfr_observer *observer)
{
    CLEANUP(pausing_deinit) struct pausing pausing = {.observer = observer};
    struct jfr_walk walk = {
        .roles = jfr_observed_roles(OBSERVED_PAUSE), .visit = note_stretch, .context = &pausing};
    TRY(jfr_walk(observer->recording, &walk, observer->partial));
    vector_sort_by_key(&pausing.stretches);
    for (size_t next = 0; next < pausing.stretches.count;) {
        struct stretch pause = pausing.stretches.items[next++];
        for (; next < pausing.stretches.count && continues(&pause, &pausing.stretches.items[next]);
             next++) {
            const struct stretch *part = &pausing.stretches.items[next];
            pause.end_ns = max_u64(pause.end_ns, part->end_ns);
            pause.stopping_ns = max_u64(pause.stopping_ns, part->stopping_ns);
            pause.safepoint = pause.safepoint ?: part->safepoint;
            pause.operation = pause.operation ?: part->operation;
            pause.is_for_collection |= part->is_for_collection;
        }
        TRY(give_pause(observer, &pause));
    }
    return NULL;
}
