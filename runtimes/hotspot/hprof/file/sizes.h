// HPROF has no sizes of objects. This file infers how the JVM laid them out, from the distances
// between their addresses.
#pragma once

#include "runtimes/hotspot/hprof/file/classes.h"

struct hprof_layout {
    unsigned header_size;
    unsigned reference_size;
    unsigned alignment;
    bool pads_arrays; // All elements begin at a multiple of eight, as before JDK 23.

    // The ids fit no layout, so they are no addresses, and the layout is the usual one.
    bool is_guess;
};

// This tries each layout on a sample of the file's objects.
struct error *hprof_infer_layout(const struct hprof_records *records,
                                 const struct hprof_classes *classes, struct hprof_layout *layout)
    MUST_CHECK;

// This gives where an array's elements begin, or the least size that an instance can have.
uint32_t hprof_least_size(const struct hprof_layout *layout, const struct hprof_class *class);

static inline unsigned hprof_smallest_object(const struct hprof_layout *layout)
{
    return (unsigned)align_up(layout->header_size, layout->alignment);
}

// This says how much room a class's instances had, up to the next object.
struct hprof_room {
    uint32_t least;   // It is UINT32_MAX if no instance has been seen.
    bool is_repeated; // More than one had just that much.
};

static inline void hprof_note_room(struct hprof_room *room, struct hprof_room seen)
{
    if (LIKELY(seen.least == room->least))
        room->is_repeated = true;
    else if (seen.least < room->least)
        *room = seen;
}

// This gives the size of an instance, with any padding and any fields that the file leaves out. In
// a dense heap nearly every object is followed at once by another.
uint32_t hprof_measure(const struct hprof_layout *layout, const struct hprof_class *class,
                       struct hprof_room room, bool is_dense);
