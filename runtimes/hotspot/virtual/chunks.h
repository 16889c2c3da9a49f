// This file reads the frames of a virtual thread that is not running, which the heap holds in
// StackChunk objects.
#pragma once

#include "runtimes/hotspot/stack_maps/frame_roots.h"

enum {
    FIRST_WITH_VIRTUAL_THREADS = 19,
    LINK_SIZE = 16, // A link is a frame pointer and a return address.
};

// A chunk's frames lie from `top`, the innermost, to `bottom`. Arguments follow until `end`.
struct chunk {
    uint64_t address;
    uint64_t start; // Its stack begins here.
    uint64_t top;
    uint64_t bottom;
    uint64_t end;
    uint64_t colour; // Generational ZGC keeps here how old the addresses in the frames are.
    uint64_t parent; // It has the frames that called these, and may be 0.
};

// The window then has all of the chunk.
struct error *chunk_read(struct hotspot *jvm, const struct heap_object *object,
                         struct window *window, struct chunk *chunk) MUST_CHECK;

// This checks that the object is a chunk. If the address is 0, so is the chunk's.
struct error *chunk_read_at(struct hotspot *jvm, uint64_t address, struct window *window,
                            struct chunk *chunk) MUST_CHECK;

// A collection compresses a chunk's references in place, if the heap's are compressed. This fails
// if the JVM's symbols do not say where that is noted.
struct error *chunk_is_compressed(struct hotspot *jvm, const struct chunk *chunk,
                                  bool *is_compressed) MUST_CHECK;

typedef struct error *chunk_frame_visitor(const struct frame_reader *reader,
                                          const struct code_site *site,
                                          const struct java_frame *frame);

// The innermost frame comes first.
struct error *chunk_each_frame(const struct frame_reader *reader, const struct chunk *chunk,
                               chunk_frame_visitor *visit) MUST_CHECK;
