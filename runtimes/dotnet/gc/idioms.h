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

    // The comparison of a count with the limit of a tick, 100 KiB, ends so.
    const char *tick_limit;

    // A function saves its caller's registers in so many words below its frame's link, or above it.
    unsigned saved_below;
    unsigned saved_above;
};

extern const struct gc_idioms gc_idioms_x86_64, gc_idioms_arm64;

static inline const struct gc_idioms *gc_idioms_of(const struct dotnet_gc *gc)
{
    static const struct gc_idioms *const tables[] = {
        [TARGET_X86_64] = &gc_idioms_x86_64, [TARGET_ARM64] = &gc_idioms_arm64};
    return tables[target_processor(gc->target)];
}
