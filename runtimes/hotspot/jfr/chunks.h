// A recording is chunks, end to end or each in a file. A chunk is a header and then records: its
// events, its metadata, and checkpoints, which have the constants that events refer to.
#pragma once

#include "runtimes/hotspot/jfr/encoding.h"
#include "runtimes/hotspot/jfr/schema.h"

enum {
    JFR_HEADER_SIZE = 68,

    // Any other id of a record is that of an event's class.
    RECORD_METADATA = 0,
    RECORD_CHECKPOINT = 1,
};

struct jfr_clock {
    uint64_t start_ns;
    uint64_t start_ticks;
    double ns_per_tick; // It is 0 if the header does not give it.
};

struct jfr_chunk {
    uint64_t start_ns; // Chunks are sorted by this key.
    uint64_t end_ns;
    struct jfr_clock clock;
    struct bytes bytes; // They begin with the header.
    uint64_t metadata;  // These two are offsets of the last such records, or 0.
    uint64_t checkpoint;
    bool is_whole;

    struct jfr_schema *schema; // It is NULL until the chunk is described, and if that fails.
    bool is_described;

    // The first walk through the chunk sets these.
    uint64_t roles; // Its events have these roles.
    bool is_flawless;

    // Most events are samples, so the others that have a role are listed, unless they are many too.
    VECTOR(uint32_t) rare_events;
    bool has_rare_events;
};

struct jfr_chunks {
    VECTOR(struct jfr_chunk) list;
    VECTOR(struct jfr_schema *) schemas; // Chunks with the same metadata share one.
    struct map schemas_by_hash;
    struct partial damage;
};

bool jfr_matches(struct bytes start);

// This reads the headers of all chunks in the target's files.
struct error *jfr_chunks_init(struct jfr_chunks *chunks, const struct target *target) MUST_CHECK;
void jfr_chunks_deinit(struct jfr_chunks *chunks);

// This finds the chunk's schema, after those of the chunks before it. A chunk that stays without
// one is noted as damage.
struct error *jfr_chunks_describe(struct jfr_chunks *chunks, struct jfr_chunk *chunk) MUST_CHECK;

struct jfr_record_head {
    uint64_t id;
    size_t body; // These two are offsets in the chunk.
    size_t end;
};

// The result is false unless a record begins at the offset, and ends within the chunk.
static inline __attribute__((always_inline)) bool
jfr_chunk_record(const struct jfr_chunk *chunk, size_t offset, struct jfr_record_head *head)
{
    // A sample's size and id take a byte each.
    if (offset + VARINT_MORE <= chunk->bytes.size && offset < chunk->bytes.size) {
        const uint8_t *start = chunk->bytes.data + offset;
        if ((start[0] | start[1]) < VARINT_MORE) {
            *head = (struct jfr_record_head){start[1], offset + 2, offset + start[0]};
            return head->body <= head->end;
        }
    }
    struct cursor cursor = cursor_at(chunk->bytes, offset);
    if (cursor.overrun)
        return false;
    uint64_t size = jfr_integer(&cursor);
    head->id = jfr_integer(&cursor);
    head->body = cursor.offset;
    head->end = offset + size;
    return !cursor.overrun && size <= chunk->bytes.size - offset && head->body <= head->end;
}

// These two saturate, since the ticks may be anything.
static inline int64_t jfr_ticks_to_ns(const struct jfr_clock *clock, int64_t ticks)
{
    double ns = (double)ticks * clock->ns_per_tick;
    return ns >= 0x1p62 ? INT64_C(1) << 62 : ns <= -0x1p62 ? -(INT64_C(1) << 62) : (int64_t)ns;
}

static inline uint64_t jfr_ticks_to_time(const struct jfr_clock *clock, uint64_t ticks)
{
    int64_t since = jfr_ticks_to_ns(clock, (int64_t)(ticks - clock->start_ticks));
    return since < -(int64_t)clock->start_ns ? 0 : clock->start_ns + (uint64_t)since;
}
