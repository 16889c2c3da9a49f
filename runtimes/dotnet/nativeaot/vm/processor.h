// This table has what differs between the processors that the compiler writes code for.
#pragma once

#include "runtimes/dotnet/nativeaot/vm/instance.h"

enum {
    MOST_CONTEXT_WORDS = 16
};

struct aot_processor {
    // These are the registers in the words of a PAL_LIMITED_CONTEXT. MOST_REGISTERS stands for a
    // word that the stub for faults does not fill in.
    unsigned context_registers[MOST_CONTEXT_WORDS];
    size_t context_words;

    // This says whether a call ends at the address, which lies beyond the start of its function.
    struct error *(*follows_call)(struct module *module, uint64_t start, uint64_t address,
                                  bool *follows);

    // This finds RhGetCrashInfoBuffer by its instructions. The result is 0 if it is not there.
    uint64_t (*find_crash_getter)(const struct module_section *code);

    // A structure's method is reached through a stub, which adds 8 to `this` and then jumps. This
    // moves the address of such a stub on to the method.
    struct error *(*skip_unboxing)(struct nativeaot *aot, uint64_t *address);

    // This steps out of the program's frames that have no call-frame rules, or wrong ones.
    struct error *(*unwind)(struct nativeaot *aot, const struct physical_frame *frame,
                            struct caller *caller, bool *stepped);
};

extern const struct aot_processor aot_on_x86_64, aot_on_arm64;
