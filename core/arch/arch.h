// A struct arch has what differs between processors, and between their calling conventions.
#pragma once

#include "core/api/code.h"
#include "core/api/machine_code.h"
#include "core/base/bytes.h"

enum {
    MOST_KERNEL_SLOTS = 64,
    MOST_VECTOR_BYTES = 528,
};

struct arch_register {
    const char *name;
    unsigned number;
    unsigned kernel_slot; // This is its index in the kernel's user_regs_struct, or lies beyond it.
    const char *parts[4]; // These are the names of its narrower forms.
};

struct code_step;
struct cs_insn;
struct frame_state;

// This gives the constant pointer at an address of a module, or 0 if there is none.
typedef uint64_t constant_reader(void *context, uint64_t address);

// These are the processor's instructions, and the idioms that compilers use.
struct instruction_set {
    int capstone_arch;
    int capstone_mode;
    unsigned shortest;
    unsigned longest;

    // This fills in what capstone's groups do not tell.
    void (*describe)(size_t handle, const struct cs_insn *decoded, struct instruction *instruction);

    // This gives their targets to a function's instructions whose addresses take several to make.
    // `bytes` begins at the first. It is NULL if the processor needs only one.
    struct error *(*resolve_addresses)(instructions *code, struct bytes bytes,
                                       constant_reader *read, void *context);

    // This finds the first instruction that takes the wanted address. The result is 0 if none does.
    uint64_t (*find_use)(struct bytes code, uint64_t start, uint64_t wanted);

    // These two tell where a function ends that has no call-frame information. The first says
    // whether the last instruction is a jump to another function. The second says whether an
    // instruction is padding, or begins a function.
    bool (*ends_with_tail_call)(const instructions *code, const struct instruction *next);
    bool (*lies_between_functions)(const struct instruction *instruction);

    // This does to the state what the first instruction would, but for calling, and says where it
    // leads. It leaves both as they are if there is no instruction.
    void (*apply)(struct disassembler *disassembler, struct bytes code, uint64_t address,
                  struct frame_state *state, struct code_step *step);

    // This works a frame pointer out from the stack pointer, by the prologue of the function at
    // `start`. It serves a thread whose other registers are unknown. The result is false if the
    // function sets up no frame pointer, or changes the stack in a way that cannot be followed. It
    // may be NULL.
    bool (*find_frame_pointer)(struct target *target, uint64_t start,
                               const struct registers *registers, uint64_t *frame_pointer);
};

// These are Linux's own conventions on the processor.
struct kernel_interface {
    unsigned call_number; // This register has the number of a system call, as it begins.

    // A core has the thread pointer in a note of this type. It is 0 if that is a kernel slot.
    uint32_t thread_pointer_note;

    // The C library's control block ends at the thread pointer, and the thread's variables follow.
    // Otherwise it begins there.
    bool is_block_below;

    // A handler returns to this code. The ucontext_t then lies so far above the stack pointer.
    struct bytes trampoline;
    unsigned context_offset;
    unsigned signal_frame_size; // The kernel needs about so much of a stack to call a handler.

    // These two are signal_frame_read() and thread_system_wait().
    struct error *(*read_signal_frame)(struct target *target, uint64_t context,
                                       struct signal_frame *frame);
    enum system_wait (*find_wait)(struct target *target, const struct registers *registers,
                                  uint64_t *argument);

    // This says whether the frame is in the C library's `clone`, on the side of the new thread,
    // which has no caller. `has_rule` says whether call-frame rules claim that it has one.
    bool (*is_thread_start)(struct target *target, const struct physical_frame *frame,
                            bool has_rule);
};

struct landings {
    uint64_t made; // The access has been made when the thread is here.

    // An access that is retried fails whenever it is stopped, so it must not be watched meanwhile.
    // The loop may also give up, and leave by this address, unless that is 0.
    bool is_retried;
    uint64_t given_up;
};

// These are for a processor that stops before any probed instruction, a watched access too, and
// passes it only by a single step.
struct probe_stepping {
    // This says whether a stopped thread is set to make such a step.
    bool (*is_pending)(const struct registers *registers);

    bool (*can_step)(struct target *target, uint64_t address);

    // This says where a thread may arrive after the access at the address.
    struct landings (*find_landings)(struct target *target, uint64_t address);
};

struct arch {
    const char *name;
    uint16_t machine;
    enum target_processor processor;
    const struct instruction_set *instructions;
    const struct kernel_interface *kernel;       // It is NULL for another system's convention.
    const struct probe_stepping *probe_stepping; // It is NULL if the processor needs no help.

    const struct arch_register *registers; // They are in the order that people expect.
    size_t register_count;
    size_t kernel_slots;
    unsigned unwound_registers; // Registers with numbers below this have call-frame rules.
    uint64_t callee_saved;
    const unsigned *arguments; // These registers have a call's first integer arguments.
    size_t argument_count;
    unsigned red_zone; // A function may use this many bytes below the stack pointer.
    union {
        struct register_roles roles;
        struct {
            unsigned pc, sp, frame_pointer, result, link;
        };
    };
    unsigned thread_pointer;
    uint64_t signature_bits; // A return address in memory may be signed in these bits.

    // These are the registers that a perf sample is asked for, and their numbers in the order of
    // its bits.
    uint64_t perf_register_mask;
    const unsigned *perf_registers;

    // Only the low word of each vector register is kept, which is all that a scalar takes.
    unsigned first_vector;
    unsigned vector_count;
    unsigned first_vector_in_dwarf;
    uint64_t saved_vectors; // Call-frame rules restore these, but a runtime's own steps do not.
    size_t vectors_offset;  // The vectors begin here in the kernel's user_fpregs_struct.
    size_t vector_size;

    uint32_t relative_relocation; // A relocation of this type adds a module's bias to a constant.
};

extern const struct arch arch_x86_64;
extern const struct arch arch_x86_64_windows;
extern const struct arch arch_arm64;

// The result is NULL for a processor that is not supported.
const struct arch *arch_find(uint16_t machine);

const struct arch *arch_of_host(void);

// This also knows "pc", "sp", "fp" and "lr". The result is NULL if there is no such register.
const struct arch_register *arch_find_register(const struct arch *arch, const char *name);

// This finds the register that has this name, or has a narrower form of this name. The result is
// NULL if there is none.
const struct arch_register *arch_containing_register(const struct arch *arch, const char *name);

// The result is MOST_REGISTERS for a register that is not kept.
uint64_t arch_register_of_dwarf(const struct arch *arch, uint64_t number);

// This moves the return address, if it is known, from the link register to the program counter.
void registers_return(const struct arch *arch, struct registers *registers);

// This says whether the code at the address is that to which a signal's handler returns.
bool is_signal_trampoline(struct target *target, uint64_t address);

// This reads the vector registers from as much of a user_fpregs_struct as there is.
void registers_add_vectors(const struct arch *arch, struct bytes saved,
                           struct registers *registers);

// This reads a user_regs_struct of arch->kernel_slots words.
void registers_from_kernel(const struct arch *arch, const void *slots, struct registers *registers);

void registers_to_kernel(const struct arch *arch, const struct registers *registers,
                         uint64_t *slots);
