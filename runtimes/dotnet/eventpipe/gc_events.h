// This file turns the collector's events, in the order of their times, into news of objects. The
// stream does not describe these events, so their fields are known here by id and version.
#pragma once

#include "runtimes/dotnet/eventpipe/event_session.h"
#include "runtimes/dotnet/eventpipe/nettrace.h"
#include "runtimes/dotnet/eventpipe/providers.h"

// A zeroed state has seen no event.
struct gc_events {
    uint64_t collections; // So many are over, as far as they move objects. It is 0 at first.
    uint64_t latest;      // This is the number of the latest one to begin.

    // These describe the collection whose survivors are being listed.
    bool is_blocking;
    bool is_flawed;
    bool is_told;
    unsigned oldest_condemned;
    address_ranges condemned;
    object_moves survivors;
};

void gc_events_deinit(struct gc_events *events);

struct event_provider gc_events_provider(unsigned runtime_version);

// This gives the bytes that an object of the event AllocationSampled stands for.
uint64_t sampled_object_weight(uint64_t object_size);

// Most events are no news, and leave that as it is.
struct error *gc_events_read(struct gc_events *events, const struct nettrace_event *event,
                             struct object_news *news) MUST_CHECK;
