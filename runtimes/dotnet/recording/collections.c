// This file puts collections and pauses together from their events. One pause may begin a
// background collection and then hold a whole blocking one, and more may follow before the
// background one ends. As in the runtime's own figures, a pause lasts from the request to suspend
// until the threads begin to be restarted.

#include "runtimes/dotnet/gc/gc.h"
#include "runtimes/dotnet/recording/observer.h"

#define SHORTEST_SAMPLERS_PAUSE_NS NS_PER_MS

enum {
    TYPE_BACKGROUND = 1,
    COMPACTED = 2, // This is one of the global mechanisms.

    // A heap's history ends with a record for each generation, whose first word is its earlier
    // size.
    HISTORY_COUNT_OFFSET = 82,
    GENERATION_WORDS = 10,
};

enum {
    PAUSED_FOR_OTHER,
    PAUSED_FOR_GC,
    PAUSED_TO_PREPARE_GC = 6,
};

void collection_state_deinit(struct collection_state *state)
{
    text_deinit(&state->blocking.stack);
    text_deinit(&state->background.stack);
    text_deinit(&state->trigger_stack);
}

static struct error *emit_collection(struct observer *observer, struct open_collection *open)
{
    struct collection_state *state = &observer->collections;
    uint64_t began_ns = open->began_ns;
    if (!began_ns || !open->ended_ns)
        return NULL;
    open->began_ns = 0;
    state->latest_ended = state->latest_ended == open ? NULL : state->latest_ended;
    open->record.pause_us =
        cell_if(open->pause_ns, cell_integer((int64_t)(open->pause_ns / NS_PER_US)));
    return observer_emit(observer,
                         (struct observation){OBSERVED_COLLECTION,
                                              occurrence_between(began_ns, open->ended_ns),
                                              .collection = &open->record},
                         open->trigger, text_bytes(&open->stack));
}

static bool is_collectors_pause(const struct collection_state *state)
{
    return state->pause_began_ns &&
           (state->pause_reason == PAUSED_FOR_GC || state->pause_reason == PAUSED_TO_PREPARE_GC);
}

// This gives the pause so far to the collection that it has served.
static void claim_pause(struct collection_state *state, uint64_t until_ns)
{
    struct open_collection *open = state->blocking.began_ns ? &state->blocking : &state->background;
    if (!is_collectors_pause(state) || !open->began_ns || until_ns < state->unclaimed_ns ||
        (open->ended_ns && open->ended_ns < state->pause_began_ns))
        return;
    open->pause_ns += until_ns - state->unclaimed_ns;
    state->unclaimed_ns = until_ns;
    if (open->ended_ns)
        open->ended_ns = until_ns;
}

static struct error *end_pause(struct observer *observer, uint64_t time_ns)
{
    static const char *const reasons[] = {
        "other",    "collection", "unloading",  "code pitching",
        "shutdown", "debugger",   "collection", "debugger",
    };
    struct collection_state *state = &observer->collections;
    struct observation pause = {
        OBSERVED_PAUSE, occurrence_between(state->pause_began_ns, time_ns),
        .subject = state->pause_reason < ARRAY_SIZE(reasons) ? reasons[state->pause_reason] : NULL,
        .is_for_collection = is_collectors_pause(state)};
    bool is_samplers =
        state->pause_reason == PAUSED_FOR_OTHER && observer->recording->counts[EVENT_SAMPLE];
    claim_pause(state, time_ns);
    state->paused_ns += pause.is_for_collection ? pause.occurrence.duration_ns.bits : 0;
    state->pause_began_ns = 0;
    state->resumed_ns = time_ns;
    if (state->pause_reason != PAUSED_FOR_OTHER)
        TRY(emit_collection(observer, &state->background));
    state->trigger = state->pause_reason == PAUSED_FOR_GC ? NULL : state->trigger;
    TRY(emit_collection(observer, &state->blocking));
    if (is_samplers && pause.occurrence.duration_ns.bits < SHORTEST_SAMPLERS_PAUSE_NS)
        return NULL;
    pause.subject = is_samplers ? "sampling" : pause.subject;
    return observer_emit(observer, pause, NULL, (struct bytes){0});
}

// A thread announces a suspension before it has its turn.
static struct error *begin_pause(struct observer *observer)
{
    struct collection_state *state = &observer->collections;
    struct observed_thread *thread;
    TRY(observer_thread(observer, &thread));
    if (!thread->suspension.time_ns)
        return NULL;
    state->pause_began_ns = max_u64(thread->suspension.time_ns, state->resumed_ns);
    state->unclaimed_ns = state->pause_began_ns;
    state->pause_reason = thread->suspension.detail;
    thread->suspension.time_ns = 0;
    return NULL;
}

static struct error *begin_collection(struct observer *observer)
{
    struct collection_state *state = &observer->collections;
    const struct payload_values *values = &observer->values;
    uint64_t now_ns = observer->event->time_ns;
    bool is_background = payload_number(values, "Type") == TYPE_BACKGROUND;
    struct open_collection *open = is_background ? &state->background : &state->blocking;
    if (state->blocking.began_ns ||
        (is_collectors_pause(state) && state->background.began_ns >= state->pause_began_ns))
        claim_pause(state, now_ns);
    TRY(emit_collection(observer, &state->blocking));
    TRY(emit_collection(observer, open));
    struct gc_reason reason = gc_reason_of(payload_number(values, "Reason"));
    *open = (struct open_collection){
        .record = {.index = payload_number(values, "Count"),
                   .generation = cell_text(gc_generation_name(payload_number(values, "Depth"))),
                   .reason = cell_text(reason.name),
                   .explanation = cell_text(reason.explanation),
                   .background = cell_bool(is_background)},
        .began_ns = is_collectors_pause(state) ? state->unclaimed_ns : now_ns,
        .trigger = state->trigger,
        .stack = open->stack};
    text_replace_bytes(&open->stack,
                       state->trigger ? text_bytes(&state->trigger_stack) : (struct bytes){0});
    return text_check(&open->stack);
}

static void end_collection(struct observer *observer)
{
    struct collection_state *state = &observer->collections;
    uint64_t index = payload_number(&observer->values, "Count");
    struct open_collection *open =
        state->blocking.record.index == index ? &state->blocking : &state->background;
    state->latest_ended = open->began_ns && open->record.index == index ? open : NULL;
    if (!state->latest_ended)
        return;
    open->ended_ns = observer->event->time_ns;
    // A background collection whose thread does not start in time is carried out on the spot.
    if (is_collectors_pause(state) && open->began_ns >= state->pause_began_ns)
        open->record.background = cell_bool(false);
}

// A collection's history may come after its end, so a background one is kept until the next pause.
static struct open_collection *in_hand(struct collection_state *state)
{
    return state->blocking.began_ns ? &state->blocking : &state->background;
}

// Older runtimes leave out the later size of a generation that was not collected, so only the
// earlier one is taken from here.
static void take_heap_history(struct open_collection *open, struct bytes payload)
{
    struct cursor cursor = cursor_at(payload, HISTORY_COUNT_OFFSET);
    uint64_t count = min_u64(cursor_unsigned(&cursor, sizeof(uint32_t)), GC_GENERATIONS);
    for (uint64_t i = 0; i < count; i++) {
        const uint8_t *words = cursor_take(&cursor, GENERATION_WORDS * sizeof(uint64_t));
        if (words)
            open->record.before[i] = cell_size(open->record.before[i].bits + load_u64(words));
    }
}

static void take_global_history(struct open_collection *open, const struct payload_values *values)
{
    uint64_t load = payload_number(values, "MemoryPressure");
    open->record.compacting = cell_bool(payload_number(values, "GlobalMechanisms") & COMPACTED);
    open->record.memory_load = cell_if(load > 0, cell_integer((int64_t)load));
}

static void take_stats(struct observer *observer)
{
    static const char *const columns[] = {"GenerationSize0", "GenerationSize1", "GenerationSize2",
                                          "GenerationSize3", "GenerationSize4"};
    struct collection_state *state = &observer->collections;
    struct open_collection *open = state->latest_ended;
    for (size_t i = 0; open && i < ARRAY_SIZE(columns); i++)
        open->record.after[i] = payload_cell(&observer->values, columns[i]);
}

static struct error *take_fields(struct observer *observer, enum known_event known)
{
    struct collection_state *state = &observer->collections;
    struct observed_thread *thread;
    TRY(observer_decode(observer));
    switch (known) {
    case EVENT_SUSPEND_START:
        TRY(observer_thread(observer, &thread));
        thread->suspension.time_ns = observer->event->time_ns;
        thread->suspension.detail = payload_number(&observer->values, "Reason");
        return NULL;
    case EVENT_GC_START:
        return begin_collection(observer);
    case EVENT_GC_STOP:
        end_collection(observer);
        return NULL;
    case EVENT_GLOBAL_HISTORY:
        take_global_history(in_hand(state), &observer->values);
        return NULL;
    default:
        take_stats(observer);
        return NULL;
    }
}

// What was under way at a loss cannot be told, since its end or some of its heaps may be missing.
struct error *observe_collections(struct observer *observer)
{
    struct collection_state *state = &observer->collections;
    enum known_event known = observed_kind(observer);
    if (!observer->event->type)
        state->pause_began_ns = state->blocking.began_ns = state->background.began_ns = 0;
    switch (known) {
    case EVENT_SUSPEND_STOP:
        return begin_pause(observer);
    case EVENT_RESTART_START:
        return state->pause_began_ns ? end_pause(observer, observer->event->time_ns) : NULL;
    case EVENT_GC_TRIGGERED:
        text_replace_bytes(&state->trigger_stack, observer->event->raw->stack);
        return observer_thread(observer, &state->trigger);
    case EVENT_HEAP_HISTORY:
        take_heap_history(in_hand(state), observer->event->raw->payload);
        return NULL;
    case EVENT_SUSPEND_START:
    case EVENT_GC_START:
    case EVENT_GC_STOP:
    case EVENT_GLOBAL_HISTORY:
    case EVENT_HEAP_STATS:
        return take_fields(observer, known);
    default:
        return NULL;
    }
}

// A pause that has not ended has lasted until the end of the recording.
struct error *finish_collections(struct observer *observer)
{
    struct collection_state *state = &observer->collections;
    if (state->pause_began_ns)
        TRY(end_pause(observer, observer->recording->facts.end_ns));
    TRY(emit_collection(observer, &state->blocking));
    return emit_collection(observer, &state->background);
}
