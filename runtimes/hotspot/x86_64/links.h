// This file finds the link from a frame of the JVM's code to its caller, at any instruction. It
// never guesses: where the code does not show the link, it fails with ERROR_NOT_FOUND.
#pragma once

#include "runtimes/hotspot/code/points.h"

// A parked frame has its Method in this register, as the interpreter has when it enters one.
enum {
    PARKED_METHOD = X86_64_RBX
};

struct frame_link {
    uint64_t return_address;
    uint64_t frame_pointer;
    bool lacks_frame_pointer;
    uint64_t top;           // The return address ends here.
    uint64_t stack_pointer; // This is the caller's, as it was before any arguments were moved.

    // An entry of the interpreter that has no frame keeps its caller's stack pointer in this
    // register while it calls a stub. It is 0 if it is unknown.
    uint64_t r13;

    // An interpreted frame has these two. The method is 0 where the interpreter runs without a
    // frame.
    uint64_t method;
    uint64_t bytecode;
};

struct error *link_find(struct hotspot *jvm, const struct code_point *point,
                        const struct physical_frame *frame, struct frame_link *link) MUST_CHECK;

// This reads the link of a frame that is whole, and whose return address ends at `top`.
struct error *link_read(struct hotspot *jvm, uint64_t top, struct frame_link *link) MUST_CHECK;

// This does the same for an interpreted frame.
struct error *link_read_interpreted(struct hotspot *jvm, uint64_t frame_pointer,
                                    struct frame_link *link) MUST_CHECK;

struct error *link_is_unknown(const struct physical_frame *frame);
