// This file works out which slots of an interpreted frame hold references, since the JVM stores no
// such map. Its rule is that a slot counts if every path to the instruction leaves a reference in
// it. Unlike compiled code, the interpreter thus keeps a local that will never be read again.
#pragma once

#include "runtimes/hotspot/vm/instance.h"

struct interpreter_map {
    // It has a SLOT_ letter for each local, and then for each stacked operand. A local to which
    // every path stores one kind of primitive has that kind's descriptor instead.
    const char *slots;
    uint32_t locals;
    uint32_t operands;  // These are on the stack before the instruction.
    uint32_t arguments; // These are the last of the operands, if the instruction is a call.
    bool is_native;
};

// `instruction` is an address in the method's bytecode, and is ignored if the method is native.
struct error *interpreter_map_compute(struct hotspot *jvm, struct arena *arena, uint64_t method,
                                      uint64_t instruction, struct interpreter_map *map) MUST_CHECK;
