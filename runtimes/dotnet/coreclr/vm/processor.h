// A struct clr_processor has what CoreCLR does differently on each processor. The offsets that
// differ are in its layout.
#pragma once

#include "core/plugin.h"

struct coreclr;

// A HelperMethodFrame and a SoftwareExceptionFrame point to each register that a call preserves.
struct saved_register {
    unsigned number;
    unsigned place;    // This is the index of its pointer in a SoftwareExceptionFrame.
    size_t helper_row; // This has the offset in a HelperMethodFrame, or is 0 for that same place.
};

struct clr_processor {
    const char *name;
    unsigned oldest_version; // An older .NET is refused.
    unsigned newest_known;

    // This reads an entry of a table of runtime functions, which begins with the function's start.
    // A fragment continues the function before it, which was too long for one entry.
    size_t entry_size;
    struct error *(*read_function)(struct pe_memory memory, uint64_t base, uint64_t entry,
                                   struct runtime_function *function, bool *is_fragment);

    // In ReadyToRun code, the GC info follows the unwind data of a method's body.
    struct error *(*find_gc_info)(struct pe_memory memory, uint64_t unwind_data, uint64_t *gc_info);

    // Code that takes over a running loop is entered by no call, and inherits its frame.
    struct error *(*continues_a_loop)(struct pe_memory memory, uint64_t base,
                                      struct runtime_function function, bool *continues);

    // This steps out of a frame. The function's end is 0 for code that has made none.
    struct error *(*find_caller)(struct coreclr *clr, uint64_t base,
                                 struct runtime_function function,
                                 const struct physical_frame *frame, struct caller *caller);

    // A precode stands for a method whose code may be missing or replaced. This gives that method,
    // which stays 0 if the code is no precode.
    struct error *(*read_precode)(struct coreclr *clr, uint64_t address, uint64_t *method);

    // The kernel puts the address of a signal's trampoline just before the signal's context.
    bool pushes_trampoline;

    const struct saved_register *saved_registers;
    size_t saved_register_count;
    size_t helper_mark_size; // This is the size of the member at CLR_HELPER_IS_FILLED.

    // In debug info, this base stands for the stack pointer as the prologue left it.
    unsigned ambient_stack_pointer;
    unsigned first_vector; // This is the first vector register's number in struct registers.
};

extern const struct clr_processor clr_on_x86_64;
extern const struct clr_processor clr_on_arm64;
