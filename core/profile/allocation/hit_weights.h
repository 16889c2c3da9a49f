// A hit of a probe stands for its own object, and for some of those that were allocated without a
// hit. This file says for how many bytes, from the hits before it. A zeroed table is empty.
#pragma once

#include "core/profile/allocation/rhythms.h"
#include "core/profile/allocation/thread_meters.h"
#include "core/profile/perf/perf_records.h"
#include "core/program/program.h"

struct allocating_history {
    uint64_t thread;
    uint64_t began_ns;      // It is 0 if the thread is older than the profile.
    uint64_t known_ns;      // The thread began, or last got a buffer, at this time.
    uint64_t buffer_size;   // It is 0 if no buffer has been seen.
    uint64_t buffer_number; // The next buffer is this one of the thread's life, or 0 if unknown.
    double claimed;         // Objects beside the buffer have been given this share of it.

    // In the window that began at this time, hits have held the thread up for so long.
    uint64_t window_ns;
    uint64_t stalled_ns;
    uint64_t window_span_ns; // The thread has had so much of that window.
    bool is_new;             // It had begun just before.

    double windowed_bytes; // window_errors.c keeps these two.
    double doubtful_bytes;
    struct rhythm rhythm;

    struct thread_meter meter;
};

struct tick_history {
    uint64_t counter;
    uint64_t bytes;
    uint64_t size;
    unsigned repeats; // So many ticks in a row have had an object of that size.
};

enum {
    REMEMBERED_THREADS = 4096,
    REMEMBERED_COUNTERS = 509,
};

// Two that fall in one place displace each other, which only makes their hits less well known.
struct hit_weights {
    struct allocating_history threads[REMEMBERED_THREADS];
    struct tick_history counters[REMEMBERED_COUNTERS];
};

struct hit_weight {
    double bytes;
    double missed;    // These bytes are known to be of other objects, which cannot be seen.
    bool is_exact;    // The bytes are the object's own.
    bool is_numbered; // The buffer's number has been allowed for.
};

struct allocating_history *hit_weights_thread(struct hit_weights *weights, uint64_t thread);
void hit_weights_begin_thread(struct hit_weights *weights, const struct perf_record *beginning);

// Every hit is weighed, in order. The thread's probes have been armed since `armed_ns`.
struct hit_weight hit_weights_weigh(struct hit_weights *weights, const struct perf_record *hit,
                                    const struct allocation *allocation, uint64_t armed_ns);

// The result is by how much a new buffer's number multiplies the bytes that its hit stands for.
double buffer_number_factor(uint64_t number);
