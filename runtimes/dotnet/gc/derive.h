// This file finds the collector's variables without its symbols. The runtime calls the collector
// through a versioned interface, IGCHeap, whose small methods each name a few variables; the
// budgets are told by their shape.
#pragma once

#include "runtimes/dotnet/gc/gc.h"

// In these two, `method` is the row of a slot of IGCHeap's vtable.
struct error *gc_find_method(struct dotnet_gc *gc, enum gc_row method, uint64_t *start) MUST_CHECK;
struct error *gc_disassemble_method(struct dotnet_gc *gc, enum gc_row method, instructions *code)
    MUST_CHECK;

// This says whether the instruction writes the whole register of a call's argument.
bool gc_loads_argument(const struct dotnet_gc *gc, const struct instruction *instruction,
                       unsigned position);

// This is the `derive` of the collector's layout. A row whose evidence is not as expected stays
// unknown.
struct error *gc_derive_row(void *context, size_t row) MUST_CHECK;

// This finds GcDacVars among a runtime's variables.
struct error *gc_search_variables(struct module *module, uint64_t *table) MUST_CHECK;

// This finds the table of budgets, which is the part of gc_derive_row() that needs no code.
struct error *gc_search_budgets(struct dotnet_gc *gc) MUST_CHECK;
