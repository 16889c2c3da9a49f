// This file visits the references of one Java frame, on a thread's stack or in a virtual thread's
// chunk. The maps are kept until the process runs. Their formats are not published in full, so
// callers read only those of known versions.
#pragma once

#include "runtimes/hotspot/stack_maps/oop_maps.h"

// This is what is known of the code at an address.
struct code_site {
    struct code_blob blob;
    bool is_deoptimised; // The frame keeps the address that has its map.
    bool has_map;
    struct oop_map map;
};

struct java_frame {
    uint64_t address;
    uint64_t stack_pointer;      // It is as it was before a callee moved any arguments.
    uint64_t frame_pointer;      // Compiled code may use that register for a reference.
    uint64_t frame_pointer_slot; // It says where that was saved, and is 0 if unknown.
    bool calls_java;             // Its callee has taken over the arguments.

    // A stub that this frame called may have saved its registers. The map is NULL if it called
    // none.
    const struct oop_map *stub_map;
    uint64_t stub_stack_pointer;
};

// An object may be 0, and a slot too. The method lives as long as the instance, and may be NULL.
typedef struct error *frame_slot_visitor(void *context, uint64_t object, uint64_t slot,
                                         const char *method);

struct frame_reader {
    struct hotspot *jvm;
    frame_slot_visitor *visit;
    void *context;
    bool is_compressed;          // A collection has compressed all references in place.
    const struct window *window; // It has some of the frames, and may be NULL.
};

void stack_maps_forget(struct hotspot *jvm);

struct error *code_site_find(struct hotspot *jvm, uint64_t address, const struct code_site **result)
    MUST_CHECK;

struct error *frame_read_word(const struct frame_reader *reader, uint64_t address, uint64_t *word)
    MUST_CHECK;

// This reads a part of an interpreted frame that is an address on the stack.
struct error *frame_read_address(const struct frame_reader *reader, uint64_t frame_pointer,
                                 enum frame_part which, uint64_t *address) MUST_CHECK;

// This fails if the frame has no map, and may have visited some of its references by then.
struct error *frame_each_reference(const struct frame_reader *reader, const struct code_site *site,
                                   const struct java_frame *frame) MUST_CHECK;
