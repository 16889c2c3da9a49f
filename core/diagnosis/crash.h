// This file says why a process died, and describes any one exception in the same form.
#pragma once

#include "core/diagnosis/blame.h"

// This is one exception of a chain, or else the fault or the abort.
struct crash {
    struct program *program;
    const struct fatal_error *fatal;
    const char *reason;
    const char *thread_name;     // The name is NULL if the thread has none.
    struct signal_record signal; // This is the first signal that the process took, if any.
    const struct fault *fault;   // The fault is NULL unless this crash is about that signal.

    struct frame frame; // This is the frame to blame, and is zeroed if there is none.
    struct text source; // That frame's line is here, if its file is at hand.
    struct text stack;  // Each frame has a line.

    // Only a fault has these three.
    struct text arguments;
    struct text instruction;
    struct text registers;
};

typedef struct error *crash_visitor(void *context, const struct crash *crash);

// This visits the outermost exception first, and nothing if the process had not crashed.
struct error *program_each_crash(struct program *program, crash_visitor *visit, void *context,
                                 struct partial *partial) MUST_CHECK;

// This does the same for the exception at an address, and refuses any other object.
struct error *exception_each_in_chain(struct program *program, uint64_t address,
                                      crash_visitor *visit, void *context, struct partial *partial)
    MUST_CHECK;

// This looks only at what is quick to find. A process that runs has not crashed.
struct error *program_has_crashed(struct program *program, bool *has_crashed) MUST_CHECK;
