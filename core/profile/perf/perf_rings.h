// The kernel writes a set's records to a ring for each processor. A thread of this file's own
// empties a ring that is half full, so that none is lost while the reader is busy, as with loading
// symbols.
#pragma once

#include <linux/perf_event.h>

#include "core/base/text.h"
#include "core/base/vector.h"

struct perf_rings;

struct error *perf_rings_create(struct perf_rings **result) MUST_CHECK;
void perf_rings_destroy(struct perf_rings *rings);

// The result is the event that owns a processor's ring, or -1 if the processor is offline.
int perf_rings_descriptor(const struct perf_rings *rings, size_t processor);
size_t perf_rings_count(const struct perf_rings *rings);

// The result is the bytes of records that each ring can hold.
size_t perf_rings_size(const struct perf_rings *rings);

// Every event that writes to the rings must have these, and no other field before its period.
#define PERF_COMMON_FIELDS                                                                         \
    (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_STREAM_ID)

struct perf_batch_entry {
    uint64_t time_ns;
    size_t offset;
    size_t size; // The unused room of a sample's stack is left out of the record.
};

struct perf_batch {
    struct text records;
    VECTOR(struct perf_batch_entry) entries; // They are in the order of their times.
    uint64_t until_ns;                       // No record from before this time is still to come.
};

void perf_batch_deinit(struct perf_batch *batch);

// This replaces the batch's contents with the records that have come since the last call.
struct error *perf_rings_collect(struct perf_rings *rings, struct perf_batch *batch) MUST_CHECK;

// A tap sees each record once, in no order, before it is collected. It is called on whichever
// thread collects or feeds it, and on one at a time. It may be NULL.
typedef struct error *perf_tap(void *context, struct bytes record);
void perf_rings_tap(struct perf_rings *rings, perf_tap *tap, void *context);

// Any thread may call this, to show the tap all that has come.
struct error *perf_rings_feed_tap(struct perf_rings *rings) MUST_CHECK;

// This asks the scheduler to run the calling thread soon after it wakes, in short turns, so that a
// busy machine does not keep it from the rings. Linux before 6.12 ignores it.
void thread_wake_promptly(void);

// The error says why the kernel refused to open an event, and gives the remedy.
struct error *perf_explain_failure(int failure) MUST_CHECK;
