// These helpers read the collector's table of variables, GcDacVars. Only heaps.c and regions.c use
// them.
#pragma once

#include "runtimes/dotnet/gc/gc.h"

// This makes the error for a broken invariant. `what` completes the words "the collector's".
struct error *gc_broken(const char *what) MUST_CHECK __attribute__((returns_nonnull));

// This reads one entry of an int32 array that the table points to. The offset is -1 for a member
// that this collector lacks.
struct error *gc_read_offset(struct dotnet_gc *gc, enum gc_row array, enum gc_row index,
                             int64_t *offset) MUST_CHECK;
