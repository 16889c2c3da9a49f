// This file keeps the threads of a process that is being sampled, from the records of their
// beginnings, names and ends. A zeroed table is empty.
#pragma once

#include "core/base/map.h"
#include "core/profile/perf/perf_records.h"
#include "core/program/program.h"

struct sampled_thread {
    uint64_t id;
    uint64_t own_id;
    char name[16]; // The kernel keeps this much of a name.
    bool has_ended;

    // These two are the recorder's, and count only if `is_labelled` is set. A new name clears that.
    bool is_labelled;
    bool is_wanted;
    uint32_t label;

    // A source has `thread_state_size` bytes here, zeroed at first.
    _Alignas(uint64_t) uint8_t state[];
};

struct sampled_threads {
    uint64_t pid;
    size_t state_size;
    bool has_own_ids;                    // The process is in another pid namespace.
    VECTOR(struct sampled_thread *) all; // Some may have ended.
    size_t living;
    struct map by_id;
};

// The process must be paused.
struct error *sampled_threads_init(struct sampled_threads *threads, const struct target *paused,
                                   size_t state_size) MUST_CHECK;
void sampled_threads_deinit(struct sampled_threads *threads);

// The result is NULL if there is no such thread, or if it has ended.
struct sampled_thread *sampled_threads_find(const struct sampled_threads *threads, uint64_t id);

// This finds the thread of a record, and adds one that is new. It follows a change of name.
struct error *sampled_threads_follow(struct sampled_threads *threads,
                                     const struct perf_record *record,
                                     struct sampled_thread **result) MUST_CHECK;

// The thread's memory is freed by the next sweep.
void sampled_threads_end(struct sampled_threads *threads, struct sampled_thread *thread);
struct error *sampled_threads_sweep(struct sampled_threads *threads) MUST_CHECK;
