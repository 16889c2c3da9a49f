// This file writes version 4 of nettrace, with a clock that counts nanoseconds.
#pragma once

#include "runtimes/dotnet/recorder/segment.h"

struct trace_file {
    int descriptor;
    uint64_t size;
};

struct error *trace_file_begin(struct trace_file *file, const struct nettrace_header *header)
    MUST_CHECK;

// The description is as in struct nettrace_type, and the key is not 0.
struct error *trace_file_add_type(struct trace_file *file, uint32_t key, struct bytes description)
    MUST_CHECK;

struct error *trace_file_add_segment(struct trace_file *file, const struct segment_summary *summary,
                                     struct bytes stacks, struct bytes events) MUST_CHECK;

// This adds a segment that is still in memory, and restarts it.
struct error *trace_file_take_segment(struct trace_file *file, struct segment *segment) MUST_CHECK;

struct error *trace_file_end(struct trace_file *file) MUST_CHECK;
