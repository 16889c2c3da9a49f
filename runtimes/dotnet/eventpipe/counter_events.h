// This file turns the events of EventCounters and of Meters into readings of named counters. It
// knows nothing of where the events come from. A zeroed decoder has seen none.
#pragma once

#include "runtimes/dotnet/eventpipe/nettrace.h"
#include "runtimes/dotnet/eventpipe/payload.h"

#define METERS_PROVIDER "System.Diagnostics.Metrics"

struct counter_decoder {
    struct payload_values values; // These are the fields of the latest event that was taken.
    struct map instruments;
    struct arena arena;
    uint64_t bytes;
};

void counter_decoder_deinit(struct counter_decoder *decoder);

// This says whether the events of a type are about counters.
bool is_counter_event(const struct nettrace_type *type);

// This takes such an event, and visits its reading if it has one. The reading has the event's time.
// What the runtime says that it has left out is added to the partial.
struct error *counter_decoder_take(struct counter_decoder *decoder,
                                   const struct nettrace_event *event, counter_visitor *visit,
                                   void *context, struct partial *partial) MUST_CHECK;
