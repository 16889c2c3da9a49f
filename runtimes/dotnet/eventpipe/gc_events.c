#include "runtimes/dotnet/eventpipe/gc_events.h"

#include <math.h>

#define MEAN_SAMPLING_DISTANCE (100.0 * KIB)

enum {
    EVENT_GC_START = 1,
    EVENT_GC_END = 2,
    EVENT_RESTART_BEGIN = 7,
    EVENT_ALLOCATION_TICK = 10,
    EVENT_SURVIVING_RANGES = 21,
    EVENT_MOVED_RANGES = 22,
    EVENT_GENERATION_RANGE = 23,
    EVENT_ALLOCATION_SAMPLED = 303,
};

enum {
    KIND_BACKGROUND = 1,
    OLDEST_GENERATION =
        2, // Large and pinned objects have higher numbers, and are collected with it.
    FIRST_TICK_WITH_ADDRESS = 3,
    MOST_RANGES = 1 << 24,
};

void gc_events_deinit(struct gc_events *events)
{
    vector_deinit(&events->condemned);
    vector_deinit(&events->survivors);
}

// .NET 10 samples at random distances. Before it there is only a tick for every 100 KB.
struct event_provider gc_events_provider(unsigned runtime_version)
{
    uint64_t keywords = KEYWORD_GC | KEYWORD_SURVIVAL;
    if (runtime_version < 10)
        return (struct event_provider){RUNTIME_PROVIDER, keywords, EVENT_LEVEL_VERBOSE, NULL};
    return (struct event_provider){RUNTIME_PROVIDER, keywords | KEYWORD_ALLOCATION_SAMPLING,
                                   EVENT_LEVEL_INFORMATIONAL, NULL};
}

static uint64_t take_u32(struct cursor *payload)
{
    return cursor_unsigned(payload, sizeof(uint32_t));
}

static uint64_t take_u64(struct cursor *payload)
{
    return cursor_unsigned(payload, sizeof(uint64_t));
}

static void read_tick(struct cursor *payload, struct reported_allocation *allocation)
{
    // The amount in 32 bits, the kind of heap and the runtime's instance come first.
    cursor_take(payload, 2 * sizeof(uint32_t) + sizeof(uint16_t));
    allocation->weight = take_u64(payload);
    allocation->type = take_u64(payload);
    nettrace_take_string(payload);
    take_u32(payload); // This is the number of the heap.
    allocation->address = take_u64(payload);
}

// An object stands for its size over its chance of being sampled.
uint64_t sampled_object_weight(uint64_t object_size)
{
    double size = (double)max_u64(min_u64(object_size, INT64_MAX), 1);
    return (uint64_t)(size / -expm1(-size / MEAN_SAMPLING_DISTANCE));
}

static void read_sampled(struct cursor *payload, struct reported_allocation *allocation)
{
    cursor_take(payload, sizeof(uint32_t) + sizeof(uint16_t));
    allocation->type = take_u64(payload);
    nettrace_take_string(payload);
    allocation->address = take_u64(payload);
    allocation->weight = sampled_object_weight(take_u64(payload));
}

static void forget_collection(struct gc_events *events)
{
    events->condemned.count = events->survivors.count = 0;
    events->is_blocking = events->is_flawed = events->is_told = false;
}

static void tell_of_collection(struct gc_events *events, struct object_news *news)
{
    news->kind = events->is_flawed ? NEWS_LOSS : NEWS_COLLECTION;
    news->condemned = &events->condemned;
    news->survivors = &events->survivors;
    events->is_told = true;
}

static void begin_collection(struct gc_events *events, struct cursor *payload,
                             struct object_news *news)
{
    uint64_t number = take_u32(payload);
    uint64_t generation = take_u32(payload);
    take_u32(payload); // This is the reason.
    bool is_background = take_u32(payload) == KIND_BACKGROUND;
    if (events->is_blocking || (events->latest && number > events->latest + 1))
        news->kind = NEWS_LOSS;
    forget_collection(events);
    events->is_blocking = !is_background;
    events->oldest_condemned = generation < OLDEST_GENERATION ? (unsigned)generation : UINT8_MAX;
    events->latest = max_u64(events->latest, number);
    if (is_background)
        events->collections = events->latest;
}

// The generations are listed again after the survivors, as they have become.
static struct error *read_generation(struct gc_events *events, struct cursor *payload)
{
    uint64_t generation = cursor_unsigned(payload, 1);
    uint64_t start = take_u64(payload);
    take_u64(payload); // So much is in use, but threads may have allocated beyond it.
    struct address_range range = {start, start + take_u64(payload)};
    if (!events->is_blocking || events->survivors.count || generation > events->oldest_condemned)
        return NULL;
    events->is_flawed |= events->condemned.count == MOST_RANGES;
    return events->is_flawed ? NULL : vector_push(&events->condemned, range);
}

static struct error *read_survivors(struct gc_events *events, struct cursor *payload, bool move)
{
    take_u32(payload); // This numbers the event among those of its collection.
    uint64_t count = take_u32(payload);
    cursor_take(payload, sizeof(uint16_t));
    events->is_flawed |= count > MOST_RANGES - events->survivors.count;
    for (; count > 0 && !payload->overrun && !events->is_flawed; count--) {
        uint64_t start = take_u64(payload);
        uint64_t new_start = move ? take_u64(payload) : start;
        struct object_move range = {{start, start + take_u64(payload)}, new_start};
        TRY(vector_push(&events->survivors, range));
    }
    return NULL;
}

// A background collection ends with a pause of its own, in which it lists all objects that are left
// in any generation. Other collections may have come and gone since it began.
static struct error *end_pause(struct gc_events *events, struct object_news *news)
{
    if (events->is_blocking || events->survivors.count == 0)
        return NULL;
    tell_of_collection(events, news);
    return vector_push(&events->condemned, (struct address_range){0, UINT64_MAX});
}

static struct error *read_event(struct gc_events *events, const struct nettrace_event *event,
                                struct cursor *payload, struct object_news *news)
{
    switch (event->type->id) {
    case EVENT_ALLOCATION_TICK:
    case EVENT_ALLOCATION_SAMPLED:
        news->kind = NEWS_ALLOCATION;
        news->allocation = (struct reported_allocation){
            .thread = event->thread,
            .stack = event->stack,
            .is_cut_short = event->stack.size >= NETTRACE_DEEPEST_STACK * sizeof(uint64_t)};
        if (event->type->id == EVENT_ALLOCATION_SAMPLED)
            read_sampled(payload, &news->allocation);
        else if (event->type->version >= FIRST_TICK_WITH_ADDRESS)
            read_tick(payload, &news->allocation);
        else
            news->kind = NEWS_NOTHING;
        return NULL;
    case EVENT_GC_START:
        begin_collection(events, payload, news);
        return NULL;
    case EVENT_GENERATION_RANGE:
        return read_generation(events, payload);
    case EVENT_SURVIVING_RANGES:
    case EVENT_MOVED_RANGES:
        return read_survivors(events, payload, event->type->id == EVENT_MOVED_RANGES);
    case EVENT_GC_END:
        if (events->is_blocking && take_u32(payload) == events->latest) {
            tell_of_collection(events, news);
            events->collections = events->latest;
        }
        return NULL;
    case EVENT_RESTART_BEGIN:
        return end_pause(events, news);
    default:
        return NULL;
    }
}

struct error *gc_events_read(struct gc_events *events, const struct nettrace_event *event,
                             struct object_news *news)
{
    struct cursor payload = cursor_at(event->payload, 0);
    if (events->is_told)
        forget_collection(events);
    if (!event->type) {
        news->kind = NEWS_LOSS;
        news->lost = event->lost;
        return NULL;
    }
    if (string_equal(event->type->provider, RUNTIME_PROVIDER))
        TRY(read_event(events, event, &payload, news));
    return payload.overrun
               ? error_create(ERROR_CORRUPT, "the runtime's event %u is cut off", event->type->id)
               : NULL;
}
