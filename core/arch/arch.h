// What differs between processors, chosen by the ELF header's e_machine.
#pragma once

#include "core/base/bytes.h"

enum {
    MOST_REGISTERS = 40,
    MOST_KERNEL_SLOTS = 64,
    MOST_VECTOR_BYTES = 512,
};

// Indexed by DWARF register number; registers that DWARF does not unwind follow those that it does.
struct registers {
    uint64_t values[MOST_REGISTERS];
    uint64_t known;
};

struct arch_register {
    const char *name;
    unsigned number;
    unsigned kernel_slot; // its index in the kernel's user_regs_struct
    const char *parts[4]; // the names of its narrower forms
};

// What a thread that is in a system call may be waiting for.
enum system_wait {
    SYSTEM_WAIT_NONE,
    SYSTEM_WAIT_FUTEX, // It waits for another thread, at the address in its first argument.
    SYSTEM_WAIT_TIME,
    SYSTEM_WAIT_IO,
    SYSTEM_WAIT_CHILD,
    SYSTEM_WAIT_SIGNAL,
};

struct arch {
    const char *name;
    uint16_t machine;

    const struct arch_register *registers; // in the order that people expect
    size_t register_count;
    size_t kernel_slots;
    unsigned unwound_registers; // numbers below this have call-frame rules
    uint64_t callee_saved;
    unsigned pc;
    unsigned sp;
    unsigned frame_pointer;
    unsigned thread_pointer;
    unsigned result; // of a function or a system call

    // The registers that a perf sample is asked for, and their numbers in the order of its bits.
    uint64_t perf_register_mask;
    const unsigned *perf_registers;

    // Only the low word of each vector register is kept: what a scalar takes.
    unsigned first_vector;
    unsigned vector_count;
    unsigned first_vector_in_dwarf;
    size_t vectors_offset; // in the kernel's user_fpregs_struct
    size_t vector_size;

    uint32_t relative_relocation; // the type of those that add a module's bias to a constant

    int capstone_arch;
    int capstone_mode;
    unsigned longest_instruction;

    // Whether the code includes the system call that makes a thread.
    bool (*has_clone_call)(struct bytes code);

    // Tells a stopped thread's system call from its registers, and gives the first argument.
    enum system_wait (*find_system_wait)(const struct registers *registers, uint64_t *argument);
};

// NULL for a processor that is not supported.
const struct arch *arch_find(uint16_t machine);

const struct arch *arch_of_host(void);

// Also knows "pc", "sp" and "fp". NULL if there is no such register.
const struct arch_register *arch_find_register(const struct arch *arch, const char *name);

// The one that has this name, or a part of this name. NULL if there is none.
const struct arch_register *arch_containing_register(const struct arch *arch, const char *name);

// MOST_REGISTERS for one that is not kept.
uint64_t arch_register_of_dwarf(const struct arch *arch, uint64_t number);

// From as much of a user_fpregs_struct as there is.
void registers_add_vectors(const struct arch *arch, struct bytes saved,
                           struct registers *registers);

// Reads a user_regs_struct of arch->kernel_slots words.
void registers_from_kernel(const struct arch *arch, const void *slots, struct registers *registers);

void registers_to_kernel(const struct arch *arch, const struct registers *registers,
                         uint64_t *slots);

static inline bool registers_have(const struct registers *registers, uint64_t number)
{
    return number < MOST_REGISTERS && (registers->known >> number & 1);
}

static inline void registers_set(struct registers *registers, unsigned number, uint64_t value)
{
    registers->values[number] = value;
    registers->known |= UINT64_C(1) << number;
}
