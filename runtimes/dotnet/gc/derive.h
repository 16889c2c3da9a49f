// This file finds the collector's variables without its symbols. The runtime calls the collector
// through a versioned interface, IGCHeap, whose small methods each name a few variables; the
// budgets are told by their shape.
#pragma once

#include "runtimes/dotnet/gc/gc.h"

// These are slots of IGCHeap's vtable. Releases only add to its end.
enum gc_method {
    GC_GET_MEMORY_INFO = 12,
    GC_GET_LATENCY_MODE = 14,
    GC_GET_TOTAL_ALLOCATED_BYTES = 27,
    GC_GET_CONDEMNED_GENERATION = 37,
    GC_IS_IN_PROGRESS = 38,
    GC_GET_COUNT = 39,
    GC_SET_IN_PROGRESS = 45,
    GC_ALLOCATE = 53,
    GC_GET_TOTAL_PAUSE = 79,
    GC_ENUMERATE_CONFIGURATION = 80,
    GC_REFRESH_MEMORY_LIMIT = 82,
};

struct error *gc_disassemble_method(struct dotnet_gc *gc, enum gc_method method, instructions *code)
    MUST_CHECK;

// This is the `derive` of the collector's layout. A row whose evidence is not as expected stays
// unknown.
struct error *gc_derive_row(void *context, size_t row) MUST_CHECK;

// This finds the table of budgets, which is the part of gc_derive_row() that needs no code.
struct error *gc_search_budgets(struct dotnet_gc *gc) MUST_CHECK;
