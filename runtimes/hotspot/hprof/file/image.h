// An image shows the objects of an HPROF file as memory, so that all which reads a heap can read
// them. Each has its own address and size, but the image lays its fields out itself. Only what is
// asked for is made, straight from the file.
#pragma once

#include "runtimes/hotspot/hprof/file/index.h"

// An object begins with two 32-bit words. The first has its class's number, and above that the
// unused bytes that follow the object, in eights. The second is its length, as in struct stretch.
enum {
    IMAGE_HEADER_SIZE = 8,
    IMAGE_LENGTH_OFFSET = 4,
    IMAGE_NUMBER_BITS = 22,
    IMAGE_GAP_UNIT = 8,
};

// A move takes one of an instance's values, in the file's order, to its place.
struct image_move {
    uint32_t offset : 24;
    uint32_t code : 8;
};

struct image_class {
    const struct image_move *moves; // They are NULL for a class that has no instances.
    uint32_t move_count;
    uint64_t statics; // Its statics' offsets count from this address.
};

// A zeroed image is empty.
struct hprof_image {
    const struct hprof_index *index;
    VECTOR(struct address_range) regions; // Within a region, each object leads to the next.
    struct image_class *classes;          // Each is at its class's number.
    struct text statics;                  // These bytes are at HPROF_HEAP_END.

    // A java.lang.Class that has only its class's record shows this field, which may be NULL. An
    // export of a core has its other references too.
    const struct hprof_field *loader_field;
    bool has_class_fields;
    struct arena arena;
};

// This sets the offsets of the index's fields.
struct error *hprof_image_init(struct hprof_image *image, struct hprof_index *index) MUST_CHECK;
void hprof_image_deinit(struct hprof_image *image);

// This is a `memory_supplier`, whose context is an image.
struct error *hprof_image_window(void *context, uint64_t size, struct window *window) MUST_CHECK;

// The result is NULL unless a class's java.lang.Class is at the address.
struct hprof_class *hprof_class_at(const struct hprof_index *index, uint64_t address);
