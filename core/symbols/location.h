// Evaluates DWARF's location expressions, for variables and for call-frame rules.
#pragma once

#include <elfutils/libdw.h>

#include "core/target/target.h"

struct location_program {
    Dwarf_Op *operations;
    size_t count;
    Dwarf_Attribute *attribute; // that it came from; NULL for a call-frame rule
};

// Whatever is absent makes the operations that need it fail.
struct location_context {
    struct target *target;
    uint64_t bias;
    const struct registers *registers;
    uint64_t frame_address;
};

struct location {
    uint64_t number;
    bool is_value; // the number is the value itself, not its address
};

struct error *location_evaluate(const struct location_context *context,
                                const struct location_program *program, struct location *location)
    MUST_CHECK;
