// This file reads what a method's constant pool says about the operands of its instructions. When
// the JVM links a class, it rewrites those operands to index tables of its own, which lead back to
// the pool.
#pragma once

#include "runtimes/hotspot/vm/instance.h"

enum member_table {
    MEMBER_FIELD,
    MEMBER_METHOD,
    MEMBER_CALL_SITE,
};

// This appends the descriptor of the field, method or dynamic call site that an operand stands for.
struct error *constants_append_descriptor(struct hotspot *jvm, uint64_t pool,
                                          enum member_table table, uint32_t operand,
                                          struct text *descriptor) MUST_CHECK;

// This tells whether an `ldc` that has not been rewritten pushes a reference.
struct error *constants_is_reference(struct hotspot *jvm, uint64_t pool, uint32_t index,
                                     bool *is_reference) MUST_CHECK;
