// This header offers what can be learnt from machine code where there are no symbols: where
// functions begin and end, what they do, and which code and data refer to a text. That needs the
// module's own file.
#pragma once

#include "core/api/modules.h"

struct instruction {
    uint64_t address;
    unsigned size;
    char text[200];

    // This is where the instruction branches to, or the data that it addresses relative to itself.
    // It is 0 if there is neither. Where an address takes several instructions to make, only
    // module_disassemble() finds it, and gives it to those that complete or use it.
    uint64_t target;
    bool is_base; // It only makes the address by which a later instruction accesses memory.
    bool is_branch;
    bool is_call;
    bool is_jump; // A jump is a branch that is always taken, and is no call.
    bool is_return;

    // These describe its operand in memory: the bytes accessed, which are none if only the address
    // is taken; whether a plain store writes there; and the offset from a base register.
    unsigned access_size;
    bool stores;
    int64_t displacement;

    // This names the register that is its first operand, or is "". A store has none.
    const char *destination;
    bool has_vector_operand;
};

struct disassembler;

struct error *disassembler_create(const struct arch *arch, struct disassembler **result) MUST_CHECK;

void disassembler_destroy(struct disassembler *disassembler);

static inline void disassembler_destroy_indirect(struct disassembler **disassembler)
{
    disassembler_destroy(*disassembler);
}

#define AUTO_DISASSEMBLER CLEANUP(disassembler_destroy_indirect)

// This says whether the destination is that register, in its whole width.
bool instruction_sets(const struct target *target, const struct instruction *instruction,
                      unsigned number);

// The result is false if the code does not begin with a whole, valid instruction.
bool disassembler_decode(struct disassembler *disassembler, struct bytes code, uint64_t address,
                         struct instruction *instruction);

struct function_extent {
    uint64_t start;
    uint64_t end;

    // This is the address of its LSDA, or 0 if it has none. In a PE image, it is the address of
    // what follows its unwind data and their handler.
    uint64_t language_data;
};

// This finds the function in the call-frame information, or fails with ERROR_NOT_FOUND.
struct error *module_function_at(struct module *module, uint64_t address,
                                 struct function_extent *extent) MUST_CHECK;

typedef VECTOR(struct instruction) instructions;

// This appends the instructions from the address to the end of its function, in the order of their
// addresses. The vector must be empty.
struct error *module_disassemble(struct module *module, uint64_t address, instructions *code)
    MUST_CHECK;

// This does the same, but if the function does little more than jump to another, it gives that
// one's instructions.
struct error *module_disassemble_body(struct module *module, uint64_t address, instructions *code)
    MUST_CHECK;

// This reads a constant pointer into the module. It uses the pointer's relocation if the dump
// leaves the page out.
struct error *module_read_pointer(struct module *module, uint64_t address, uint64_t *pointer)
    MUST_CHECK;

// These two find the first instruction that takes the address of a constant string, and the first
// constant pointer to that string. They fail with ERROR_NOT_FOUND if there is none.
struct error *module_find_code_using(struct module *module, const char *text, uint64_t *address)
    MUST_CHECK;

struct error *module_find_pointer_to(struct module *module, const char *text, uint64_t *address)
    MUST_CHECK;

typedef struct error *window_visitor(void *context, const struct window *window);

// This visits the module's variables, as far as the target has them, a window at a time. Runs of
// zeros may be left out.
struct error *module_each_data_window(struct module *module, window_visitor *visit, void *context)
    MUST_CHECK;
