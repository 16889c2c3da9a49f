// A stream does not describe the runtime's own events, so their names and fields are known here, by
// id and version. They are spelt as TraceEvent and PerfView spell them.
#pragma once

#include "runtimes/dotnet/eventpipe/nettrace.h"
#include "runtimes/dotnet/eventpipe/providers.h"

// One of the runtime's provider is its id. Those of other providers follow.
enum known_event {
    EVENT_OTHER,
    EVENT_GC_START = 1,
    EVENT_GC_STOP = 2,
    EVENT_HEAP_STATS = 4,
    EVENT_RESTART_START = 7,
    EVENT_SUSPEND_STOP = 8,
    EVENT_SUSPEND_START = 9,
    EVENT_ALLOCATION_TICK = 10,
    EVENT_SURVIVING_RANGES = 21,
    EVENT_MOVED_RANGES = 22,
    EVENT_GC_TRIGGERED = 35,
    EVENT_TYPE_LOAD_START = 73,
    EVENT_TYPE_LOAD_STOP = 74,
    EVENT_EXCEPTION = 80,
    EVENT_CONTENTION_START = 81,
    EVENT_CONTENTION_STOP = 91,
    EVENT_METHOD_LOAD = 143,
    EVENT_METHOD_UNLOAD = 144,
    EVENT_RUNTIME = 187,
    EVENT_HEAP_HISTORY = 204,
    EVENT_GLOBAL_HISTORY = 205,
    EVENT_ASSEMBLY_LOAD_START = 290,
    EVENT_ASSEMBLY_LOAD_STOP = 291,
    EVENT_WAIT_START = 301,
    EVENT_WAIT_STOP = 302,
    EVENT_ALLOCATION_SAMPLED = 303,

    RUNDOWN_EVENTS = 512,
    EVENT_GC_SETTINGS = RUNDOWN_EVENTS + 10,
    EVENT_METHOD_AT_START = RUNDOWN_EVENTS + 143,
    EVENT_METHOD_AT_END = RUNDOWN_EVENTS + 144,
    EVENT_RUNDOWN_COMPLETE = RUNDOWN_EVENTS + 146,
    EVENT_RUNTIME_AT_END = RUNDOWN_EVENTS + 187,

    EVENT_SAMPLE = 2 * RUNDOWN_EVENTS,
    EVENT_PROCESS,
    EVENT_COUNTER,

    OWN_EVENTS,
    EVENT_OWN_PROVIDER = OWN_EVENTS + OWN_EVENT_PROVIDER,
    EVENT_OWN_THREAD = OWN_EVENTS + OWN_EVENT_THREAD,
    EVENT_OWN_USAGE = OWN_EVENTS + OWN_EVENT_USAGE,
    EVENT_OWN_CODE = OWN_EVENTS + OWN_EVENT_CODE,
    KNOWN_EVENTS,
};

static inline bool is_rundown_event(enum known_event known)
{
    return known >= RUNDOWN_EVENTS && known < EVENT_SAMPLE;
}

enum known_event known_event_of(const struct nettrace_type *type);

// This gives the name and the fields of such an event. The name is NULL if they are not known.
struct error *known_event_describe(enum known_event known, uint32_t version, struct arena *arena,
                                   const char **name, struct payload_schema *schema) MUST_CHECK;
