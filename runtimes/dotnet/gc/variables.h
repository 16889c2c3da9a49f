// Reading the collector's table of variables, GcDacVars. For heaps.c and regions.c only.
#pragma once

#include "runtimes/dotnet/gc/gc.h"

// The error for a broken invariant, which completes "the collector's ...".
struct error *gc_broken(const char *what) MUST_CHECK __attribute__((returns_nonnull));

// One entry of an int32 array that the table points to; -1 for a member that this collector lacks.
struct error *gc_read_offset(struct dotnet_gc *gc, enum gc_row array, enum gc_row index,
                             int64_t *offset) MUST_CHECK;
