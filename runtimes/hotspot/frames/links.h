// This file finds the link from a frame of the JVM's code to its caller, at any instruction. It
// never guesses: where the code does not show the link, it fails with ERROR_NOT_FOUND.
#pragma once

#include "runtimes/hotspot/frames/emulator.h"

// A parked frame has its Method in the register of this number, which has no role in unwinding.
enum {
    PARKED_METHOD = 3
};

struct frame_link {
    uint64_t return_address;
    uint64_t frame_pointer;
    bool lacks_frame_pointer;
    uint64_t top;           // The frame ends here, with its return address if it has saved that.
    uint64_t stack_pointer; // This is the caller's, as it was before any arguments were moved.

    // These are the values of the processor's `kept_registers`, or 0 where they are unknown.
    uint64_t kept[MOST_KEPT_REGISTERS];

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

// The rest of this header serves each processor's `follow_code`.

struct link_search {
    struct hotspot *jvm;
    const struct code_point *point;
    const struct code_blob *blob;
    const struct physical_frame *frame;
    struct frame_link *link;
};

// This gives the kind of code that a call may return to at the address, or else CODE_NONE.
enum code_kind link_kind_returned_to(struct hotspot *jvm, uint64_t address);

// The code is about to go to the return address, and has freed the stack up to `top`.
enum verdict link_take_return(const struct link_search *search, const struct machine_state *state,
                              uint64_t address, uint64_t top);

// The state's frame pointer is that of an interpreted frame, which the way may have only just
// built.
enum verdict link_take_interpreted(const struct link_search *search,
                                   const struct machine_state *state);

// This judges a milestone of a compiled method at which that does not leave.
enum verdict link_judge_body(const struct link_search *search, enum milestone milestone,
                             const struct machine_state *state);

// An adapter that has made room for the interpreter's arguments tells it, in the register of this
// number, where the caller ends. This completes a link that was taken as a stub jumped on.
enum verdict link_pass_adapter(const struct link_search *search, const struct machine_state *state,
                               unsigned number);

static inline bool blob_wraps_native_method(const struct code_blob *blob)
{
    return blob->kind == CODE_COMPILED && string_starts_with(blob->name, "native");
}
