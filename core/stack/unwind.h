// A thread's physical frames, from call-frame information and the runtime's help. It never guesses:
// a stack that cannot be followed to its end is partial.
#pragma once

#include "core/program/program.h"

enum {
    MOST_FRAMES = 1 << 20
};

struct physical_frame {
    struct registers registers;
    uint64_t address;

    // The address is where a call returns to, so the call itself is the byte before it.
    bool is_return_address;
    bool is_signal_trampoline;
    uint64_t signal_context; // of a trampoline: where the kernel saved it; 0 if unknown
    uint64_t frame_address;  // as call-frame rules have it; 0 if its caller is unknown

    // These two are as in struct caller.
    bool has_mounted;
    uint64_t parked_callees;

    // A parked frame lies in the heap. Those that have the same address and place read alike.
    bool is_parked;
    uint64_t place;
};

// A frame as the `stack_roots` of struct runtime gets it.
struct mapped_frame {
    struct physical_frame frame;
    bool is_covered; // The plugin has listed all of its references.
};

// Innermost first.
struct error *unwind(struct program *program, const struct thread *thread,
                     physical_frame_visitor *visit, void *context, struct partial *partial)
    MUST_CHECK;
