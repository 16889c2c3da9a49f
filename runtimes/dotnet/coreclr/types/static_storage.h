// This file finds where a class's statics are: from .NET 9 on with the class itself, and before
// that with its module.
#pragma once

#include "runtimes/dotnet/coreclr/vm/method_table.h"

// The fields' offsets count from these bases, which are 0 until the runtime has made room for the
// fields. A structure is boxed, so it counts as a reference.
struct static_bases {
    uint64_t references;
    uint64_t primitives;
};

struct error *clr_static_bases(struct coreclr *clr, const struct clr_table *table,
                               struct static_bases *bases) MUST_CHECK;

// These are the bases for one of the runtime's Threads, and a class that is not collectible.
struct error *clr_thread_static_bases(struct coreclr *clr, const struct clr_table *table,
                                      uint64_t thread, struct static_bases *bases) MUST_CHECK;

// This finds the slot of the array that leads to all of a thread's statics. The slot is 0 if only
// handles hold them.
struct error *clr_thread_static_root(struct coreclr *clr, uint64_t thread, uint64_t *slot)
    MUST_CHECK;
