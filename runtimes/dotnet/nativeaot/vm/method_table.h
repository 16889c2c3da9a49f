// A MethodTable is the runtime's record of a type, to which every object points. MethodTables are
// expanded at start-up or built later, so they are read from the target and never from the
// executable.
#pragma once

#include "runtimes/dotnet/library/object_layout.h"
#include "runtimes/dotnet/nativeaot/vm/instance.h"

enum element_type {
    ELEMENT_BOOLEAN = 0x02, // This is the first primitive.
    ELEMENT_CHAR,
    ELEMENT_SBYTE,
    ELEMENT_BYTE,
    ELEMENT_INT16,
    ELEMENT_UINT16,
    ELEMENT_INT32,
    ELEMENT_UINT32,
    ELEMENT_INT64,
    ELEMENT_UINT64,
    ELEMENT_INTPTR,
    ELEMENT_UINTPTR,
    ELEMENT_SINGLE,
    ELEMENT_DOUBLE,       // This is the last primitive.
    ELEMENT_CLASS = 0x14, // This is the first that is not a value type.
    ELEMENT_ARRAY = 0x17,
    ELEMENT_VECTOR,
    ELEMENT_BYREF,
    ELEMENT_POINTER,
    ELEMENT_FUNCTION_POINTER,
};

enum {
    MOST_TYPE_ARGUMENTS = 64
};

struct method_table {
    uint64_t address;
    uint32_t flags;
    uint32_t base_size;
    uint32_t component_size;
    uint64_t related; // This is its base class, or the type of its elements.
    enum element_type element_type;
    bool is_dynamic;
    bool is_generic;

    // Such a type has only a size, references and a base. Its object holds one class's static
    // fields, or else is a continuation, which holds the variables of a suspended async method.
    bool is_bare;
    bool is_continuation;
};

struct instantiation {
    uint64_t definition;
    uint64_t arguments[MOST_TYPE_ARGUMENTS];
    size_t count;
};

struct error *method_table_resolve_format(struct nativeaot *aot) MUST_CHECK;
struct error *method_table_read(const struct nativeaot *aot, uint64_t address,
                                struct method_table *table) MUST_CHECK;
struct error *method_table_instantiation(const struct nativeaot *aot,
                                         const struct method_table *table,
                                         struct instantiation *instantiation) MUST_CHECK;

// This is the `describe_type` of struct runtime.
struct error *method_table_describe(void *instance, struct arena *arena, struct heap_type *type)
    MUST_CHECK;

// This follows a 32-bit pointer that is relative to its own address.
struct error *read_relative_pointer(struct target *target, uint64_t address, uint64_t *result)
    MUST_CHECK;

static inline bool method_table_is_array(const struct method_table *table)
{
    return table->element_type == ELEMENT_ARRAY || table->element_type == ELEMENT_VECTOR;
}

// A string is the one type with elements that is not an array.
static inline bool method_table_is_string(const struct method_table *table)
{
    return table->component_size == sizeof(uint16_t) && table->element_type == ELEMENT_CLASS;
}

static inline unsigned method_table_rank(const struct method_table *table)
{
    unsigned rank = table->element_type == ELEMENT_ARRAY ? dotnet_array_rank(table->base_size) : 0;
    return rank ? rank : 1;
}
