// This file pairs the events with which a thread begins and ends a wait or a load.

#include "runtimes/dotnet/recording/observer.h"

enum {
    WAIT_OF_MONITOR = 1, // This is a source of a wait.
};

static struct error *begin(struct observer *observer, struct beginning *beginning, uint64_t detail)
{
    beginning->time_ns = observer->event->time_ns;
    beginning->detail = detail;
    text_replace_bytes(&beginning->stack, observer->event->raw->stack);
    return text_check(&beginning->stack);
}

// A lock such as SemaphoreSlim has no events of its own, and shows only in the stack of a wait.
static struct error *end_wait(struct observer *observer, struct observed_thread *thread,
                              struct beginning *wait, uint64_t time_ns)
{
    struct observation observation = {
        OBSERVED_LOCK_WAIT, occurrence_between(wait->time_ns, time_ns), .subject = "monitor"};
    struct named_stack *named = &observer->named;
    if (!wait->time_ns)
        return NULL;
    uint64_t unnamed = named->unnamed;
    TRY(method_map_name(&observer->recording->code, text_bytes(&wait->stack), wait->time_ns,
                        named));
    named->unnamed = unnamed;
    wait->time_ns = 0;
    if (named->lock) {
        observation.subject = named->lock;
    } else if (wait == &thread->wait) {
        observation.kind = OBSERVED_OTHER_WAIT;
        observation.subject = named->wait
                                  ?: wait->detail == WAIT_OF_MONITOR ? "condition"
                                                                     : "event";
    }
    return observer_emit(observer, observation, thread, text_bytes(&wait->stack));
}

// The end says how long the wait was, which serves if it began before the recording.
static struct error *end_contention(struct observer *observer, struct observed_thread *thread)
{
    uint64_t now_ns = observer->event->time_ns;
    if (!thread->contention.time_ns) {
        TRY(observer_decode(observer));
        struct cell length = payload_cell(&observer->values, "DurationNs");
        text_truncate(&thread->contention.stack, 0);
        if (length.kind == CELL_REAL && length.real > 0 && length.real < (double)now_ns)
            thread->contention.time_ns = now_ns - (uint64_t)length.real;
    }
    return end_wait(observer, thread, &thread->contention, now_ns);
}

// Only the outermost load counts, so that no time counts twice.
static struct error *end_load(struct observer *observer, struct observed_thread *thread)
{
    const struct payload_values *values = &observer->values;
    if (!thread->load.time_ns || --thread->load.detail > 0)
        return NULL;
    TRY(observer_decode(observer));
    struct observation load = {OBSERVED_CLASS_LOAD,
                               occurrence_between(thread->load.time_ns, observer->event->time_ns),
                               payload_text(values, "AssemblyName")
                                   ?: observer_spell(observer, payload_text(values, "TypeName")),
                               .detail = payload_text(values, "AssemblyLoadContext")};
    thread->load.time_ns = 0;
    return observer_emit(observer, load, thread, text_bytes(&thread->load.stack));
}

static void forget_beginnings(struct observer *observer)
{
    size_t place = 0;
    for (struct observed_thread *thread; (thread = map_next(&observer->threads, &place));)
        thread->contention.time_ns = thread->wait.time_ns = thread->load.time_ns = 0;
}

static bool begins_or_ends(enum known_event known)
{
    return known == EVENT_CONTENTION_START || known == EVENT_CONTENTION_STOP ||
           known == EVENT_WAIT_START || known == EVENT_WAIT_STOP ||
           known == EVENT_TYPE_LOAD_START || known == EVENT_TYPE_LOAD_STOP ||
           known == EVENT_ASSEMBLY_LOAD_START || known == EVENT_ASSEMBLY_LOAD_STOP;
}

struct error *observe_waits(struct observer *observer)
{
    enum known_event known = observed_kind(observer);
    struct observed_thread *thread;
    if (!observer->event->type)
        forget_beginnings(observer);
    if (!begins_or_ends(known))
        return NULL;
    TRY(observer_thread(observer, &thread));
    switch (known) {
    case EVENT_CONTENTION_START:
        return begin(observer, &thread->contention, 0);
    case EVENT_CONTENTION_STOP:
        return end_contention(observer, thread);
    case EVENT_WAIT_START:
        // A contended lock waits on a handle of its own.
        TRY(observer_decode(observer));
        return thread->contention.time_ns ? NULL
                                          : begin(observer, &thread->wait,
                                                  payload_number(&observer->values, "WaitSource"));
    case EVENT_WAIT_STOP:
        return end_wait(observer, thread, &thread->wait, observer->event->time_ns);
    case EVENT_TYPE_LOAD_START:
    case EVENT_ASSEMBLY_LOAD_START:
        if (!thread->load.time_ns)
            return begin(observer, &thread->load, 1);
        thread->load.detail++;
        return NULL;
    default:
        return end_load(observer, thread);
    }
}

// A wait that has not ended, as in a deadlock, has lasted until the end of the recording.
struct error *finish_waits(struct observer *observer)
{
    uint64_t end_ns = observer->recording->facts.end_ns;
    size_t place = 0;
    for (struct observed_thread *thread; (thread = map_next(&observer->threads, &place));) {
        TRY(end_wait(observer, thread, &thread->contention, end_ns));
        TRY(end_wait(observer, thread, &thread->wait, end_ns));
    }
    return NULL;
}
