// This table has what differs by processor in the collector's compiled code.
#pragma once

#include "runtimes/dotnet/gc/gc.h"

struct gc_idioms {
    // The first two say whether an instruction writes any part of the register of a function's
    // result, or of a call's fifth argument.
    bool (*sets_result)(const struct instruction *instruction);
    bool (*sets_fifth_argument)(const struct instruction *instruction);
    bool (*stores_result)(const struct instruction *instruction);

    // An instruction whose destination begins so converts a variable to floating point, and is not
    // counted among the accesses. It is NULL if a variable is loaded first, like any other.
    const char *converting_register;

    // Of the two totals of allocated bytes, that of small objects is read first.
    bool reads_small_total_first;

    // allocations.c knows how the code calls for a tick, and where its frames keep the type.
    bool has_known_ticks;

    // The probes of collections have been made to work. They read what a watched store has written.
    bool has_probes;
};

extern const struct gc_idioms gc_idioms_x86_64, gc_idioms_arm64;

static inline const struct gc_idioms *gc_idioms_of(const struct dotnet_gc *gc)
{
    static const struct gc_idioms *const tables[] = {
        [TARGET_X86_64] = &gc_idioms_x86_64, [TARGET_ARM64] = &gc_idioms_arm64};
    return tables[target_processor(gc->target)];
}

static inline MUST_CHECK struct error *gc_require_probes(const struct dotnet_gc *gc)
{
    return gc_idioms_of(gc)->has_probes
               ? NULL
               : error_create(ERROR_UNSUPPORTED,
                              "coredig can stop in .NET's collections only on x86-64; `counters` "
                              "counts them, and `gc` shows the last");
}
