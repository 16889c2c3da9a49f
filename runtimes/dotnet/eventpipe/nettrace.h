// This file reads nettrace, the format of EventPipe's streams and files, in its versions 4 and 5.
// It takes the bytes in pieces of any size, and gives the events in the order of their times. The
// bytes are untrusted. A zeroed reader is at the start of a stream.
#pragma once

#include "runtimes/dotnet/eventpipe/payload.h"

struct nettrace_type {
    const char *provider;
    const char *name; // The runtime's own events have an empty name.
    uint32_t id;
    uint32_t version;
    struct payload_schema schema;
};

struct nettrace_event {
    uint64_t time_ns; // The clock is the writer's own monotonic one.
    uint64_t order;   // This is the event's place in the stream.

    // An entry without a type is no event. It says that so many were lost before its time.
    const struct nettrace_type *type;
    uint64_t lost;

    uint64_t thread;
    struct bytes stack; // It has return addresses of eight bytes, the innermost first.
    struct bytes payload;
};

// A window is what the stream has between two sequence points. Only within one are events out of
// order, and its stacks are known only to its own events.
struct nettrace_window {
    VECTOR(struct nettrace_event) events;
    size_t given;        // The events before this one have been handed out.
    uint64_t settled_ns; // No event that is yet to be read is earlier.
    bool is_closed;
    struct map stacks;
    struct arena arena;
    uint64_t bytes;
};

struct nettrace_reader {
    struct text input;
    size_t consumed;
    uint64_t input_offset; // The input begins at this place in the stream.
    uint64_t ticks_per_second;
    bool has_ended; // The mark that ends the stream has been read.
    bool is_eager;  // Events are given as soon as they come, so only each thread's are in order.

    struct map types;
    struct arena type_arena;
    uint64_t type_bytes;
    struct map sequences; // This maps a thread to its latest event's number, plus one.
    uint64_t events_read;
    struct nettrace_window window;
};

void nettrace_reader_deinit(struct nettrace_reader *reader);

// This adds the stream's next bytes. Call it only when there is no event to be had.
struct error *nettrace_feed(struct nettrace_reader *reader, struct bytes bytes) MUST_CHECK;

// This gives the earliest event that has not been skipped, or NULL if more bytes are needed to know
// it or the stream has ended. The event lasts until the next call of this function.
struct error *nettrace_peek(struct nettrace_reader *reader, const struct nettrace_event **event)
    MUST_CHECK;
void nettrace_skip(struct nettrace_reader *reader);
