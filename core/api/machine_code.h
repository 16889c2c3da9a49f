// What can be learnt from machine code where there are no symbols: where functions begin and end,
// what they do, and which code and data refer to a text. That needs the module's own file.
#pragma once

#include "core/api/modules.h"

struct instruction {
    uint64_t address;
    unsigned size;
    char text[200];

    // Where it branches to, or the data that it addresses relative to itself; 0 if neither.
    uint64_t target;
    bool is_branch;
    bool is_call;
    bool is_jump; // one that is always taken
    bool is_return;

    // Of its operand in memory: the bytes accessed, which are none if only the address is taken,
    // and the offset from a base register.
    unsigned access_size;
    bool stores;
    int64_t displacement;

    const char *destination; // the name of the register that is its first operand; "" if none
};

struct disassembler;

struct error *disassembler_create(const struct arch *arch, struct disassembler **result) MUST_CHECK;

void disassembler_destroy(struct disassembler *disassembler);

static inline void disassembler_destroy_indirect(struct disassembler **disassembler)
{
    disassembler_destroy(*disassembler);
}

#define AUTO_DISASSEMBLER CLEANUP(disassembler_destroy_indirect)

// False if the code does not begin with a whole, valid instruction.
bool disassembler_decode(struct disassembler *disassembler, struct bytes code, uint64_t address,
                         struct instruction *instruction);

struct function_extent {
    uint64_t start;
    uint64_t end;
    uint64_t language_data; // the address of its LSDA; 0 if it has none
};

// From the call-frame information. Fails with ERROR_NOT_FOUND.
struct error *module_function_at(struct module *module, uint64_t address,
                                 struct function_extent *extent) MUST_CHECK;

typedef VECTOR(struct instruction) instructions;

// Those from the address to the end of its function, in the order of their addresses. The vector
// must be empty.
struct error *module_disassemble(struct module *module, uint64_t address, instructions *code)
    MUST_CHECK;

// The same, but for the function that it jumps to, if this one does little else.
struct error *module_disassemble_body(struct module *module, uint64_t address, instructions *code)
    MUST_CHECK;

// A constant pointer into the module, from its relocation if the dump leaves the page out.
struct error *module_read_pointer(struct module *module, uint64_t address, uint64_t *pointer)
    MUST_CHECK;

// The first instruction that takes the address of a constant string, and the first constant
// pointer to one. They fail with ERROR_NOT_FOUND.
struct error *module_find_code_using(struct module *module, const char *text, uint64_t *address)
    MUST_CHECK;

struct error *module_find_pointer_to(struct module *module, const char *text, uint64_t *address)
    MUST_CHECK;

// Visits the module's variables, as far as the target has them, a window at a time. Runs of
// zeros may be left out.
typedef struct error *window_visitor(void *context, const struct window *window);

struct error *module_each_data_window(struct module *module, window_visitor *visit, void *context)
    MUST_CHECK;
