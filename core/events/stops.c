#include "core/events/stops.h"

#include "core/events/recorded_stack.h"
#include "core/trace/trigger.h"

void stop_log_deinit(struct stop_log *log)
{
    vector_deinit(&log->collections);
    vector_deinit(&log->pauses);
    arena_deinit(&log->arena);
}

struct logging {
    struct stop_log *log;
    bool wants_stacks;
};

static struct error *keep_text(struct stop_log *log, const char *text, const char **kept)
{
    *kept = text ? ALLOCATED(arena_string(&log->arena, text)) : NULL;
    return NULL;
}

static struct error *keep_record(struct stop_log *log, const struct collection_record *record,
                                 const struct collection_record **result)
{
    struct collection_record *kept = ALLOCATED(arena_copy(&log->arena, record, 1, sizeof(*kept)));
    struct cell *texts[] = {&kept->generation, &kept->reason, &kept->explanation, &kept->exhausted,
                            &kept->kind};
    array_each (text, texts)
        TRY(cell_keep(*text, &log->arena));
    kept->pause_us =
        cell_if(record->pause_us.kind != CELL_UNKNOWN, cell_unsigned(record->pause_us.bits));
    *result = kept;
    return NULL;
}

static struct error *add_stop(void *context, const struct observation *observation)
{
    const struct logging *logging = context;
    struct stop_log *log = logging->log;
    const struct occurrence *occurrence = &observation->occurrence;
    const struct event_frame *site = event_stack_site(occurrence->stack);
    struct stop stop = {.time_ns = occurrence->time_ns, .end_ns = occurrence_end(occurrence)};
    if (occurrence->thread) {
        stop.thread = *occurrence->thread;
        TRY(keep_text(log, stop.thread.name, &stop.thread.name));
    }
    TRY(keep_text(log, site ? site->source.function : NULL, &stop.function));
    if (logging->wants_stacks && site) {
        AUTO_TEXT struct text lines = {0};
        text_append_event_stack(&lines, occurrence->stack);
        stop.stack = ALLOCATED(text_keep(&lines, &log->arena));
    }
    if (observation->kind == OBSERVED_COLLECTION) {
        stop.is_for_collection = true;
        TRY(keep_record(log, observation->collection, &stop.collection));
        return vector_push(&log->collections, stop);
    }
    stop.is_for_collection = observation->is_for_collection;
    stop.stopping_ns = min_u64(observation_amount(observation), stop.end_ns - stop.time_ns);
    TRY(keep_text(log, observation->subject, &stop.reason));
    return vector_push(&log->pauses, stop);
}

// A collection that was one pause from its start to its end stands in where pauses were not
// recorded, or only the long ones.
static struct error *add_implied_pauses(struct stop_log *log)
{
    vector_each (collection, &log->collections) {
        struct cell pause_us = collection->collection->pause_us;
        uint64_t length_us = (collection->end_ns - collection->time_ns) / NS_PER_US;
        if (pause_us.kind == CELL_UNKNOWN || collection->collection->background.bits ||
            pause_us.bits < length_us - length_us / 10)
            continue;
        TRY(vector_push(&log->pauses, *collection));
    }
    return NULL;
}

static void merge_pauses(struct stop_log *log)
{
    size_t count = 0;
    vector_sort_by_key(&log->pauses);
    vector_each (pause, &log->pauses) {
        struct stop *last = count ? &log->pauses.items[count - 1] : NULL;
        if (!last || pause->time_ns >= last->end_ns) {
            log->pauses.items[count++] = *pause;
            continue;
        }
        last->end_ns = max_u64(last->end_ns, pause->end_ns);
        last->stopping_ns = max_u64(last->stopping_ns, pause->stopping_ns);
        last->is_for_collection |= pause->is_for_collection;
        last->reason = last->reason ? last->reason : pause->reason;
    }
    log->pauses.count = count;
}

// A pause is for the longest collection that began in it, or else for one that was under way.
static const struct stop *find_collection(const struct stop_log *log, const struct stop *pause)
{
    enum {
        MOST_BETWEEN = 64 // So many short collections may have run during a concurrent one.
    };
    const struct stop *found = NULL;
    size_t end = vector_count_keys_up_to(log->collections.items, log->collections.count,
                                         sizeof(*pause), pause->end_ns);
    for (size_t i = end; i > 0 && end - i < MOST_BETWEEN; i--) {
        const struct stop *each = &log->collections.items[i - 1];
        if (each->time_ns < pause->time_ns && found)
            break;
        if (each->end_ns >= pause->time_ns &&
            (!found || each->collection->pause_us.bits > found->collection->pause_us.bits))
            found = each;
    }
    return found;
}

static void join_pauses_to_collections(struct stop_log *log)
{
    vector_each (pause, &log->pauses) {
        struct stop *found =
            pause->is_for_collection ? (struct stop *)find_collection(log, pause) : NULL;
        if (!found)
            continue;
        pause->collection = found->collection;
        pause->function = pause->function ? pause->function : found->function;
        found->stopping_ns += pause->stopping_ns;
    }
}

struct error *stop_log_read(struct stop_log *log, const struct excerpt *excerpt, bool wants_stacks)
{
    struct logging logging = {log, wants_stacks};
    struct observation_query query = {OBSERVATION_BIT(OBSERVED_COLLECTION) |
                                          OBSERVATION_BIT(OBSERVED_PAUSE),
                                      true, add_stop, .context = &logging};
    while (log->generation_count < MOST_GENERATIONS &&
           excerpt->facts.generations[log->generation_count])
        log->generation_count++;
    TRY(excerpt_each_observation(excerpt, &query));
    vector_sort_by_key(&log->collections);
    TRY(add_implied_pauses(log));
    merge_pauses(log);
    join_pauses_to_collections(log);
    return NULL;
}

uint64_t stop_log_paused(const struct stop_log *log, uint64_t from_ns, uint64_t to_ns,
                         bool only_for_collections)
{
    const struct stop *pauses = log->pauses.items;
    size_t earlier = vector_count_keys_up_to(pauses, log->pauses.count, sizeof(*pauses), from_ns);
    uint64_t paused = 0;
    for (size_t i = earlier - (earlier > 0); i < log->pauses.count && pauses[i].time_ns < to_ns;
         i++) {
        if (pauses[i].end_ns > from_ns && (pauses[i].is_for_collection || !only_for_collections))
            paused += min_u64(pauses[i].end_ns, to_ns) - max_u64(pauses[i].time_ns, from_ns);
    }
    return paused;
}

struct cell stop_heap_before(const struct stop_log *log, const struct stop *collection)
{
    const struct collection_record *record = collection->collection;
    return collection_total(record->total_before, record->before, log->generation_count);
}

struct cell stop_heap_after(const struct stop_log *log, const struct stop *collection)
{
    const struct collection_record *record = collection->collection;
    return collection_total(record->total_after, record->after, log->generation_count);
}
