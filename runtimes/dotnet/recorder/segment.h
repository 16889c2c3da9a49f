// A segment is a run of events, in the order of their times, encoded as version 4 of nettrace. It
// has its own stacks and numbers its events afresh, so a file can be made of any that follow each
// other. A zeroed segment is empty.
#pragma once

#include "runtimes/dotnet/eventpipe/nettrace.h"

struct segment_summary {
    uint64_t first_ns;
    uint64_t last_ns;
    uint32_t writer;  // The events are given out as written by a thread of this id.
    uint32_t numbers; // They and the lost ones among them have taken so many numbers.
    uint32_t stack_count;
    uint32_t lost;
};

struct segment {
    struct segment_summary summary;
    struct text stacks;
    struct text events;
    struct map stack_places;
    struct arena arena;

    // The next header leaves out what it shares with this one.
    struct {
        uint64_t type, thread, stack, time_ns, size;
        uint32_t number, processor;
        uint8_t activities[2 * NETTRACE_ACTIVITY_SIZE];
    } previous;
};

void segment_deinit(struct segment *segment);

// This empties the segment, and gives it the next writer.
void segment_restart(struct segment *segment);

static inline uint64_t segment_size(const struct segment *segment)
{
    return segment->stacks.length + segment->events.length;
}

// The key stands for the event's type, which is not looked at.
struct error *segment_add(struct segment *segment, uint32_t key, const struct nettrace_event *event)
    MUST_CHECK;
void segment_add_loss(struct segment *segment, uint64_t time_ns, uint64_t lost);

void text_append_varint(struct text *text, uint64_t number);
