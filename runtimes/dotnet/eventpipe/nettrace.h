// This file reads nettrace, the format of EventPipe's streams and files, in its versions 4 to 6.
// It takes the bytes in pieces of any size, and gives the events in the order of their times. The
// bytes are untrusted. A zeroed reader is at the start of a stream.
#pragma once

#include "runtimes/dotnet/eventpipe/payload.h"

#define NETTRACE_MAGIC "Nettrace"
#define NETTRACE_VERSION_UNKNOWN UINT32_MAX

enum {
    NETTRACE_ACTIVITY_SIZE = 16,
    NETTRACE_DEEPEST_STACK = 100, // The runtime leaves out the frames beyond these.
};

// A member is 0 if it is unknown.
struct nettrace_header {
    uint64_t time_ns;  // The stream began at this time, by the events' clock.
    uint64_t epoch_ns; // This is the same moment since the epoch, to a millisecond.
    uint64_t pid;
    uint64_t processors;
    uint64_t sampling_period_ns;
};

// Version 6 describes its threads, which may be of several processes.
struct nettrace_thread {
    uint64_t id;
    uint64_t pid;
    const char *name; // The name is NULL if it is unknown.
};

// A type lasts as long as its reader.
struct nettrace_type {
    size_t ordinal; // This is its place among the reader's `described`.
    const char *provider;
    const char *name; // The runtime's own events have an empty name.
    uint32_t id;
    uint32_t version;
    struct payload_schema schema;
    struct bytes description; // Before version 6, this is all that the stream has after its key.
};

struct nettrace_event {
    uint64_t time_ns; // The clock is the writer's own monotonic one.
    uint64_t order;   // This is the event's place in the stream.

    // An entry without a type is no event. It says that so many were lost before its time.
    const struct nettrace_type *type;
    uint64_t lost;

    uint64_t thread;
    const struct nettrace_thread *described_thread; // It is NULL before version 6.
    uint32_t processor;

    // Unless it is NULL, this has the id of an activity and then that of a related one.
    const uint8_t *activities;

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
    unsigned version;      // Version 5 calls itself 4.
    uint64_t ticks_per_second;
    struct nettrace_header header;
    bool has_ended; // The mark that ends the stream has been read.
    bool is_eager;  // Events are given as soon as they come, so only each thread's are in order.

    VECTOR(const struct nettrace_type *) described;
    struct map types;
    struct map threads;
    struct arena type_arena; // It has the threads too.
    uint64_t type_bytes;
    struct map sequences; // This maps a thread to its latest event's number, plus one.
    uint64_t events_read;
    uint64_t latest_ns;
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

// This ends a stream that is cut off or damaged, so that all that was read of it can be had.
void nettrace_cut_off(struct nettrace_reader *reader);
