// These functions read the contents of nettrace's kinds of block into a reader.
#pragma once

#include "runtimes/dotnet/eventpipe/nettrace.h"

#define NETTRACE_SERIALIZER "!FastSerialization.1"

// These frame the objects of the versions before 6.
enum {
    TAG_NULL = 1,
    TAG_BEGIN = 5,
    TAG_END = 6,
    BLOCK_ALIGNMENT = 4,
};

// A compressed header has only what differs from the one before it, and its first byte says what
// that is.
enum {
    HAS_TYPE = 1 << 0,
    HAS_SEQUENCE = 1 << 1,
    HAS_THREAD = 1 << 2,
    HAS_STACK = 1 << 3,
    HAS_ACTIVITY = 1 << 4, // Version 6 has a list of labels in its place.
    HAS_RELATED_ACTIVITY = 1 << 5,
    IS_SORTED = 1 << 6, // No event after it in the stream is earlier.
    HAS_SIZE = 1 << 7,
};

enum {
    BLOCK_IS_COMPRESSED = 1,
    NETTRACE_ENTRY_COST = 64, // A map takes about so many bytes for each of its entries.
};

// This adds the type that a record describes, before version 6.
struct error *nettrace_add_type_v4(struct nettrace_reader *reader, struct bytes record) MUST_CHECK;
struct error *nettrace_read_types_v6(struct nettrace_reader *reader, struct cursor *block)
    MUST_CHECK;

struct error *nettrace_read_types(struct nettrace_reader *reader, struct cursor *block) MUST_CHECK;
struct error *nettrace_read_stacks(struct nettrace_reader *reader, struct cursor *block) MUST_CHECK;
struct error *nettrace_read_events(struct nettrace_reader *reader, struct cursor *block) MUST_CHECK;
struct error *nettrace_read_sequence_point(struct nettrace_reader *reader, struct cursor *block)
    MUST_CHECK;
struct error *nettrace_read_threads(struct nettrace_reader *reader, struct cursor *block)
    MUST_CHECK;
struct error *nettrace_read_ended_threads(struct nettrace_reader *reader, struct cursor *block)
    MUST_CHECK;

uint64_t nettrace_ticks_to_ns(const struct nettrace_reader *reader, uint64_t ticks);
struct error *nettrace_damaged(const char *how) MUST_CHECK;
