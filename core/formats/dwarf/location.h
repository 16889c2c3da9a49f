// This file evaluates DWARF's location expressions, for variables and for call-frame rules.
#pragma once

#include <elfutils/libdw.h>

#include "core/target/target.h"

struct location_program {
    Dwarf_Op *operations;
    size_t count;
    Dwarf_Attribute *attribute; // The program came from this; it is NULL for a call-frame rule.
};

// Whatever is absent makes the operations that need it fail with ERROR_NOT_FOUND.
struct location_context {
    struct target *target;
    uint64_t bias;
    const struct registers *registers;
    uint64_t frame_address;
    uint64_t frame_base;

    // This gives the value that the caller passed for `parameter`, or if that is NULL, in the DWARF
    // register `number`.
    struct error *(*find_argument)(const void *context, uint64_t number, Dwarf_Die *parameter,
                                   uint64_t *value);
    const void *context;
};

struct location {
    uint64_t number;
    bool is_value; // The number is the value itself, and not its address.
};

// The program must not be in pieces.
struct error *location_evaluate(const struct location_context *context,
                                const struct location_program *program, struct location *location)
    MUST_CHECK;

// This gives the DWARF register that a program of one operation names. It returns false if the
// program does anything else.
bool location_is_register(const struct location_program *program, uint64_t *number);
