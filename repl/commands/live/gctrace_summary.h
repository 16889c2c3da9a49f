// The secondary tables of `gctrace` say that it has begun, and sum up what it saw.
#pragma once

#include "core/trace/collections.h"
#include "repl/language/command.h"

// A bucket counts the collections that have one reason, one generation or one triggering function.
struct trace_bucket {
    size_t aspect;
    const char *key;
    uint64_t count;
    VECTOR(uint64_t) pauses;
};

// A zeroed summary is empty.
struct trace_summary {
    VECTOR(struct trace_bucket) buckets;
};

void trace_summary_deinit(struct trace_summary *summary);

struct error *trace_summary_announce(struct call *call, const char *method) MUST_CHECK;

// The texts must outlive the summary; the function may be NULL.
struct error *trace_summary_add(struct trace_summary *summary,
                                const struct observed_collection *collection, const char *function)
    MUST_CHECK;
struct error *trace_summary_emit(struct trace_summary *summary, struct call *call,
                                 struct cell missed) MUST_CHECK;
