// Operands are the numbers that DWARF's expressions compute with.
#pragma once

#include <elfutils/libdw.h>
#include <stdbool.h>

// A zeroed type is the default: an integer as wide as an address.
struct operand_type {
    unsigned size;
    bool is_real;
    bool is_unsigned;
};

struct operand {
    uint64_t bits;
    struct operand_type type;
};

// These return false for what they cannot do.
bool operand_type_read(Dwarf_Die *base_type, struct operand_type *type);
bool operand_apply_unary(uint8_t atom, struct operand *operand);
bool operand_apply_binary(uint8_t atom, struct operand *left, struct operand right);

// Both give an operand of another type. Reinterpreting keeps the bits, and converting keeps the
// number.
struct operand operand_reinterpret(uint64_t bits, struct operand_type type);
struct operand operand_convert(struct operand operand, struct operand_type type);
