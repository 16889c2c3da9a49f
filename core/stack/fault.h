// This file finds the signal that began a crash, by unwinding the handlers that ran after it.
#pragma once

#include "core/stack/frames.h"

struct fault {
    const struct thread *thread; // It is NULL if the process had not crashed.
    struct signal_record signal;

    // These two describe the frame to blame: the one that faulted, or that made the C library
    // abort. The position is its index among the named frames.
    uint64_t position;
    struct registers registers;

    bool is_hardware; // The processor raised the signal, at that frame's instruction.
    bool is_abort;    // The process raised the signal itself.
    bool is_stack_overflow;
    bool has_address;

    // This says what is at the address, such as "null" or "read-only". It is NULL if that is
    // unknown.
    const char *lies_in;
};

struct error *program_find_fault(struct program *program, struct fault *fault) MUST_CHECK;

// This appends the instruction that faulted, and the values of the registers that it names, such as
// "rax = 0x18, edx = 0x7".
struct error *fault_describe_instruction(struct program *program, const struct fault *fault,
                                         struct text *instruction, struct text *registers)
    MUST_CHECK;

// This appends what glibc printed before it aborted, or nothing if it did not.
struct error *fault_append_abort_message(struct program *program, struct text *text) MUST_CHECK;
