// Hits wait here, each with a copy of its stack, until it is known whether they are worth
// unwinding. A zeroed queue is empty.
#pragma once

#include "core/profile/allocation/hit_weights.h"
#include "core/profile/recording/sampled_threads.h"

struct weighed_hit {
    struct allocation allocation;
    struct hit_weight weight;
    double hits; // It stands for so many hits, and so many bytes.
    double bytes;
};

struct waiting_hit {
    struct waiting_hit *next;
    struct perf_record record;
    struct weighed_hit weighed;
    struct sampled_thread *thread; // This is a copy, since the thread may end.
};

struct waiting_hits {
    struct waiting_hit *oldest;
    struct waiting_hit *newest;
    size_t size;
};

void waiting_hits_deinit(struct waiting_hits *queue);

struct error *waiting_hits_add(struct waiting_hits *queue, const struct perf_record *record,
                               const struct sampled_thread *thread,
                               const struct weighed_hit *weighed) MUST_CHECK;

// This says whether the oldest can wait no longer: the queue is full, or the code on its stack may
// soon be gone.
bool waiting_hits_are_overdue(const struct waiting_hits *queue);

void waiting_hits_drop_oldest(struct waiting_hits *queue);
