// The compiler writes an ELF file for Linux and a PE file for Windows. This table has what differs
// between the two.
#pragma once

#include "runtimes/dotnet/nativeaot/vm/instance.h"

// A symbol of the compiler's has the mangled name of a class between these two.
struct symbol_form {
    const char *prefix;
    const char *suffix;
};

// This is a function's own part of its unwind data. It begins with a byte of flags.
struct function_data {
    uint64_t start;
    uint64_t address;
};

enum function_flag {
    FUNCTION_KIND_MASK = 0x3,
    FUNCTION_IS_BODY = 0,
    FUNCTION_IS_HANDLER = 1,
    FUNCTION_HAS_CLAUSES = 0x4,
    FUNCTION_HAS_ASSOCIATED_DATA = 0x10,
};

struct aot_system {
    const char *constants_section;
    const char *program_suffixes[2]; // The compiler adds one of these to the assembly's name.

    struct symbol_form method_table;
    struct symbol_form plain_statics;
    struct symbol_form static_holder;
    struct symbol_form thread_static_index;

    // The debug file describes the statics of each class as structures, and not as its members.
    bool has_static_structures;

    // A stub that throws keeps its ExInfo this far above its stack pointer.
    uint64_t dispatch_offset;

    // The program's own unwind data lead out of every frame, even the one that throws for a fault.
    bool describes_every_frame;

    // The owner of a mutex is known only to the kernel.
    bool has_kernel_mutexes;

    struct error *(*find_module_header)(struct nativeaot *aot, uint64_t *address);
    struct error *(*find_managed_code)(struct nativeaot *aot, struct address_range *code);

    // This replaces the data of a funclet with those of its method's body.
    struct error *(*find_body)(struct nativeaot *aot, struct function_data *data);
};

extern const struct aot_system aot_on_linux, aot_on_windows;
