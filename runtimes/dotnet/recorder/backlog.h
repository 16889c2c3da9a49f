// A backlog keeps the latest events within an age and a size. The newest segment is in memory, and
// the others go round and round in a temporary file. Whole segments are dropped, each of an eighth
// of either bound at most.
#pragma once

#include "runtimes/dotnet/recorder/trace_file.h"

#define SMALLEST_BACKLOG MIB

struct stored_segment {
    struct segment_summary summary;
    uint64_t offset; // This goes on rising, and wraps around only as the file is used.
    uint64_t stacks_size;
    uint64_t events_size;
};

struct backlog {
    int file;
    uint64_t max_size;
    uint64_t max_age_ns; // With 0, there is no such bound.

    VECTOR(struct stored_segment) stored;
    struct segment newest;
    uint64_t next_offset;
    uint64_t dropped_until_ns; // Events up to this time have been dropped.
    int write_failure;         // This is the errno of the latest write that has failed, or 0.
};

// Deinit the backlog even if this fails.
struct error *backlog_init(struct backlog *backlog, uint64_t max_size, uint64_t max_age_ns)
    MUST_CHECK;
void backlog_deinit(struct backlog *backlog);

struct error *backlog_add(struct backlog *backlog, uint32_t key, const struct nettrace_event *event)
    MUST_CHECK;
void backlog_expire(struct backlog *backlog, uint64_t now_ns);

uint64_t backlog_size(const struct backlog *backlog);
uint64_t backlog_lost(const struct backlog *backlog);

struct error *backlog_write(const struct backlog *backlog, struct trace_file *file) MUST_CHECK;
