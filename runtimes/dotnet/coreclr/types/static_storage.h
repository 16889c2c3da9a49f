// Where a class's statics are: from .NET 9 on with the class itself, and before that with its
// module.
#pragma once

#include "runtimes/dotnet/coreclr/vm/method_table.h"

// What the fields' offsets count from; 0 until the runtime has made room for them. A structure is
// boxed, so it counts as a reference.
struct static_bases {
    uint64_t references;
    uint64_t primitives;
};

struct error *clr_static_bases(struct coreclr *clr, const struct clr_table *table,
                               struct static_bases *bases) MUST_CHECK;

// These are the bases for one of the runtime's Threads, and a class that is not collectible.
struct error *clr_thread_static_bases(struct coreclr *clr, const struct clr_table *table,
                                      uint64_t thread, struct static_bases *bases) MUST_CHECK;

// The slot that holds the array above all of a thread's statics; 0 if only handles hold them.
struct error *clr_thread_static_root(struct coreclr *clr, uint64_t thread, uint64_t *slot)
    MUST_CHECK;
