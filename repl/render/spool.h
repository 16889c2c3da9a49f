// A spool is a queue in front of a pipe, a socket or a terminal, so that a process which coredig
// holds never waits for whoever reads there. A thread of its own passes the queue on. The queue is
// in memory at first, and then in a temporary file; both are bounded.
#pragma once

#include <stdio.h>

#include "core/base/error.h"

// A spool asks its owner these questions before it waits for the reader.
struct spool_owner {
    bool (*holds_process)(void *context);
    bool (*is_interrupted)(void *context);
    void *context;
};

struct spool;

// The spool takes the descriptor, even if this fails.
struct error *spool_create(int descriptor, const struct spool_owner *owner, struct spool **result)
    MUST_CHECK;

// The spool's thread opens the path, because opening a named pipe waits for its reader.
struct error *spool_create_for_path(const char *path, const struct spool_owner *owner,
                                    struct spool **result) MUST_CHECK;

// This lets go of the spool without waiting. What is queued is still passed on while coredig runs,
// and then the descriptor is closed.
void spool_close(struct spool *spool);

// This opens a stream that writes to the spool, and must be closed before it. A write waits for a
// slow reader, unless the owner holds a process or is interrupted, and fails with ENOBUFS if the
// queue is full. The result is NULL if memory ran out.
FILE *spool_open_stream(struct spool *spool);

// This says whether more may be queued. It waits for room only a second in all while a process is
// held. A writer that asks before each row is never cut off within one.
bool spool_await_room(struct spool *spool);

// This waits until all is passed on, and then gives true, or until the deadline has come.
bool spool_await_empty(struct spool *spool, uint64_t deadline_ns);

// This waits until all is passed on, unless the owner holds a process or is interrupted.
void spool_settle(struct spool *spool);

// This says whether the reader has fallen well behind.
bool spool_is_congested(struct spool *spool);

// This gives the errno of a write that failed after it was queued, or 0, and forgets it.
int spool_take_failure(struct spool *spool);

void spool_discard(struct spool *spool);

#define SPOOL_FULL_ADVICE                                                                          \
    "the reader fell too far behind, and the process must not wait for it; write to a file, or "   \
    "take a `snapshot` and read that"
