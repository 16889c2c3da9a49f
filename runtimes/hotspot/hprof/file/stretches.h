// This file reads all of an HPROF file's segments once, on all processors. It counts the objects,
// collects the roots, and notes where each stretch of adjacent objects is.
#pragma once

#include "runtimes/hotspot/hprof/file/segments.h"
#include "runtimes/hotspot/hprof/file/sizes.h"

// A stretch's objects follow each other both in the file and in the heap. Most dumpers write a
// region at a time, so there are few. One that traces the heap leaves a stretch for each object.
struct stretch {
    uint64_t address;
    uint64_t offset : 48; // It is 0 for a java.lang.Class that has only its class's record.
    uint64_t mark_count : 16;
    uint32_t span;       // The last object begins so far after the first.
    uint32_t first_mark; // Where the offset is 0, this is that class's number instead.
    uint32_t last_class;

    // This counts the last object's elements, or an instance's bytes beyond its class's size.
    uint32_t last_length;
};

// A mark says where one of a stretch's objects is, from the stretch's start.
struct stretch_mark {
    uint32_t address;
    uint32_t offset;
};

struct hprof_tally {
    uint64_t count;
    uint64_t array_bytes;
    struct hprof_room room;
};

// A zeroed record is empty.
struct hprof_stretches {
    VECTOR(struct stretch) all; // They are in no order.
    VECTOR(struct stretch_mark) marks;
    VECTOR(struct hprof_root) roots;
    VECTOR(uint64_t) class_value_maps; // These are the ids of ClassValue's maps.
    struct hprof_tally *tallies;       // Each class has one, at its number.
    uint64_t id_bits;                  // This has every bit that any object's id has.
    struct partial omission;
};

// Each class must have its least size. If the layout is a guess, each object is a stretch.
struct error *hprof_stretches_init(struct hprof_stretches *stretches, struct program *program,
                                   const struct hprof_records *records,
                                   const struct hprof_classes *classes,
                                   const struct hprof_layout *layout) MUST_CHECK;
void hprof_stretches_deinit(struct hprof_stretches *stretches);
