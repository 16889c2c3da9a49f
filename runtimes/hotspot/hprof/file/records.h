// This file reads the outer records of an HPROF file: its names, its stacks, and where its segments
// are. The bytes are untrusted.
#pragma once

#include "runtimes/hotspot/hprof/file/format.h"

// docs/heap-dumps.md lists these.
enum {
    HPROF_MOST_CLASSES = (1 << 22) - 1,
    HPROF_DEEPEST_CLASS = 1 << 8,
    HPROF_MOST_STRINGS = 1 << 25,
    HPROF_LONGEST_NAME = 1 << 16,
    HPROF_MOST_FRAMES = 1 << 20, // This bounds one stack.
};

// A place is where the record that has a key goes on, after that key.
struct hprof_place {
    uint64_t key;
    uint64_t offset;
};

typedef VECTOR(struct hprof_place) hprof_places;

// A zeroed record is empty.
struct hprof_records {
    struct bytes file;
    unsigned id_size;
    struct map strings;   // By id, it has where each string's record has its length.
    struct map names;     // By the id of a class, it has where its record has the id of its name.
    hprof_places serials; // These three are in the order of their keys. This is of the classes.
    hprof_places frames;
    hprof_places traces;
    VECTOR(struct address_range) segments; // They are ranges of the file, in its order.
    struct partial omission;
};

bool hprof_matches(struct bytes start);

struct error *hprof_records_init(struct hprof_records *records, struct program *program,
                                 struct bytes file) MUST_CHECK;
void hprof_records_deinit(struct hprof_records *records);

// The result is empty if no string has the id.
struct bytes hprof_string(const struct hprof_records *records, uint64_t id);
struct bytes hprof_class_name(const struct hprof_records *records, uint64_t class);

// This gives the ids of a stack's frames, the innermost first. It is empty for an unknown serial.
struct bytes hprof_trace(const struct hprof_records *records, uint64_t serial);

struct hprof_frame {
    uint64_t method; // These three are ids. The first two are those of strings.
    uint64_t file;
    uint64_t class;
    int32_t line; // It is not positive if there is none.
};

struct error *hprof_find_frame(const struct hprof_records *records, uint64_t id,
                               struct hprof_frame *frame) MUST_CHECK;
