// A struct arch has what differs between processors, and between their calling conventions.
#pragma once

#include "core/api/target.h"
#include "core/base/bytes.h"

enum {
    MOST_KERNEL_SLOTS = 64,
    MOST_VECTOR_BYTES = 512,
};

struct arch_register {
    const char *name;
    unsigned number;
    unsigned kernel_slot; // This is its index in the kernel's user_regs_struct.
    const char *parts[4]; // These are the names of its narrower forms.
};

struct arch {
    const char *name;
    uint16_t machine;

    const struct arch_register *registers; // They are in the order that people expect.
    size_t register_count;
    size_t kernel_slots;
    unsigned unwound_registers; // Registers with numbers below this have call-frame rules.
    uint64_t callee_saved;
    const unsigned *arguments; // These registers have a call's first integer arguments.
    size_t argument_count;
    unsigned red_zone; // A function may use this many bytes below the stack pointer.
    unsigned pc;
    unsigned sp;
    unsigned frame_pointer;
    unsigned thread_pointer;
    unsigned result; // This register has the result of a function or a system call.

    // These are the registers that a perf sample is asked for, and their numbers in the order of
    // its bits.
    uint64_t perf_register_mask;
    const unsigned *perf_registers;

    // Only the low word of each vector register is kept, which is all that a scalar takes.
    unsigned first_vector;
    unsigned vector_count;
    unsigned first_vector_in_dwarf;
    size_t vectors_offset; // The vectors begin here in the kernel's user_fpregs_struct.
    size_t vector_size;

    uint32_t relative_relocation; // A relocation of this type adds a module's bias to a constant.

    int capstone_arch;
    int capstone_mode;
    unsigned longest_instruction;

    // This says whether the code includes the system call that makes a thread.
    bool (*has_clone_call)(struct bytes code);

    // This is Linux's thread_system_wait(), and is NULL for another system's convention.
    enum system_wait (*find_system_wait)(const struct registers *registers, uint64_t *argument);
};

extern const struct arch arch_x86_64;
extern const struct arch arch_x86_64_windows;

// The result is NULL for a processor that is not supported.
const struct arch *arch_find(uint16_t machine);

const struct arch *arch_of_host(void);

// This also knows "pc", "sp" and "fp". The result is NULL if there is no such register.
const struct arch_register *arch_find_register(const struct arch *arch, const char *name);

// This finds the register that has this name, or has a narrower form of this name. The result is
// NULL if there is none.
const struct arch_register *arch_containing_register(const struct arch *arch, const char *name);

// The result is MOST_REGISTERS for a register that is not kept.
uint64_t arch_register_of_dwarf(const struct arch *arch, uint64_t number);

// This reads the vector registers from as much of a user_fpregs_struct as there is.
void registers_add_vectors(const struct arch *arch, struct bytes saved,
                           struct registers *registers);

// This reads a user_regs_struct of arch->kernel_slots words.
void registers_from_kernel(const struct arch *arch, const void *slots, struct registers *registers);

void registers_to_kernel(const struct arch *arch, const struct registers *registers,
                         uint64_t *slots);
