// The signal that began a crash, found through the handlers that ran after it.
#pragma once

#include "core/stack/frames.h"

struct fault {
    const struct thread *thread; // NULL if the process had not crashed
    struct signal_record signal;

    // The frame to blame: the one that faulted, or that made the C library abort. Its position is
    // among the named frames.
    uint64_t position;
    struct registers registers;

    bool is_hardware; // the processor raised it, at that frame's instruction
    bool is_abort;    // the process raised it itself
    bool is_stack_overflow;
    bool has_address;
    const char *lies_in; // what is at the address, as "null" or "read-only"; NULL if unknown
};

struct error *program_find_fault(struct program *program, struct fault *fault) MUST_CHECK;

// As "SEGV_MAPERR"; NULL if unknown.
const char *fault_code_name(const struct fault *fault);

// The instruction that faulted, and the registers that it names, as "rax = 0x18, edx = 0x7".
struct error *fault_describe_instruction(struct program *program, const struct fault *fault,
                                         struct text *instruction, struct text *registers)
    MUST_CHECK;

// What glibc printed before it aborted; nothing if it did not.
struct error *fault_append_abort_message(struct program *program, struct text *text) MUST_CHECK;
