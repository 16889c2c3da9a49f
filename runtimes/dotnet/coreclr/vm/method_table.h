// This file reads the runtime's records of a type: its MethodTable, and the EEClass that it may
// share with others.
#pragma once

#include "runtimes/dotnet/coreclr/vm/instance.h"

struct clr_table {
    uint64_t address;
    uint32_t flags;
    uint32_t more_flags;
    uint32_t base_size;
    uint32_t component_size;
    uint32_t row; // This is the row of the type's definition in its metadata.
    uint64_t parent;
    uint64_t canonical; // This is the table that owns the class.
    uint64_t class;     // The class is 0 for free space.
    bool is_array;
    bool is_vector;
    bool is_value_type;
    bool is_generic;
    bool is_collectible;
    // The runtime makes such a type for the variables of a suspended async method. It has no
    // metadata, and no fields of its own.
    bool is_continuation;
};

// This fails unless the table and its class point to each other.
struct error *clr_table_read(struct coreclr *clr, uint64_t address, struct clr_table *table)
    MUST_CHECK;

// This finds the Module whose metadata defines the type.
struct error *clr_table_module(struct coreclr *clr, const struct clr_table *table, uint64_t *module)
    MUST_CHECK;

unsigned clr_table_rank(const struct clr_table *table);

// This finds where the handles of a generic type's arguments are.
struct error *clr_table_arguments(struct coreclr *clr, const struct clr_table *table,
                                  uint64_t *arguments, uint64_t *count) MUST_CHECK;

// This finds where the members that only some types have begin. It is for versions before .NET 9.
struct error *clr_table_optional_members(struct coreclr *clr, const struct clr_table *table,
                                         uint64_t *address) MUST_CHECK;

struct field_counts {
    uint64_t instance; // This count includes the inherited fields.
    uint64_t statics;  // This count includes the thread statics.
};

struct error *clr_table_count_fields(struct coreclr *clr, const struct clr_table *table,
                                     struct field_counts *counts) MUST_CHECK;

// This finds the managed LoaderAllocator that keeps a collectible type loaded. The object is 0 if
// it has been collected.
struct error *clr_table_loader(struct coreclr *clr, const struct clr_table *table, uint64_t *object)
    MUST_CHECK;

// This is the `describe_type` of struct runtime.
struct error *clr_table_describe(void *instance, struct arena *arena, struct heap_type *type)
    MUST_CHECK;
