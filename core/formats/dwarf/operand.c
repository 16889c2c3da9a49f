#include "core/formats/dwarf/operand.h"

#include <limits.h>
#include <math.h>

#include "core/formats/dwarf/reader.h"

bool operand_type_read(Dwarf_Die *base_type, struct operand_type *type)
{
    uint64_t size;
    uint64_t encoding;
    if (!die_number(base_type, DW_AT_byte_size, &size) ||
        !die_number(base_type, DW_AT_encoding, &encoding) || size > sizeof(uint64_t))
        return false;
    *type = (struct operand_type){
        .size = (unsigned)size,
        .is_real = encoding == DW_ATE_float,
        .is_unsigned = encoding != DW_ATE_signed && encoding != DW_ATE_signed_char,
    };
    return !type->is_real || size >= sizeof(float);
}

struct operand operand_reinterpret(uint64_t bits, struct operand_type type)
{
    unsigned width = (type.size ? type.size : (unsigned)sizeof(bits)) * CHAR_BIT;
    return (struct operand){
        type.is_unsigned ? zero_extend(bits, width) : (uint64_t)sign_extend(bits, width), type};
}

union real_bits {
    uint64_t bits;
    double twice;
    float single;
};

static double as_real(struct operand operand)
{
    union real_bits real = {operand.bits};
    if (operand.type.is_real)
        return operand.type.size == sizeof(float) ? real.single : real.twice;
    return operand.type.is_unsigned ? (double)operand.bits : (double)(int64_t)operand.bits;
}

static struct operand from_real(double number, struct operand_type type)
{
    union real_bits real = {0};
    if (!type.is_real)
        real.bits = fabs(number) < (double)INT64_MAX ? (uint64_t)(int64_t)number : 0;
    else if (type.size == sizeof(float))
        real.single = (float)number;
    else
        real.twice = number;
    return operand_reinterpret(real.bits, type);
}

struct operand operand_convert(struct operand operand, struct operand_type type)
{
    return operand.type.is_real || type.is_real ? from_real(as_real(operand), type)
                                                : operand_reinterpret(operand.bits, type);
}

bool operand_apply_unary(uint8_t atom, struct operand *operand)
{
    if (atom == DW_OP_abs && as_real(*operand) >= 0)
        return true;
    if (atom == DW_OP_not)
        *operand = operand_reinterpret(~operand->bits, operand->type);
    else if (atom != DW_OP_neg && atom != DW_OP_abs)
        return false;
    else if (operand->type.is_real)
        *operand = from_real(-as_real(*operand), operand->type);
    else
        *operand = operand_reinterpret(-operand->bits, operand->type);
    return true;
}

static bool compare(uint8_t atom, struct operand *left, struct operand right)
{
    // Flipping the sign bit orders signed numbers as unsigned ones.
    uint64_t flip = left->type.is_unsigned ? 0 : UINT64_C(1) << 63;
    int order = left->type.is_real
                    ? (as_real(*left) > as_real(right)) - (as_real(*left) < as_real(right))
                    : compare_u64(left->bits ^ flip, right.bits ^ flip);
    const bool holds[] = {order == 0, order >= 0, order > 0, order <= 0, order < 0, order != 0};
    *left = (struct operand){.bits = holds[atom - DW_OP_eq]};
    return true;
}

static bool apply_to_reals(uint8_t atom, struct operand *left, double right)
{
    double number = as_real(*left);
    if (atom == DW_OP_plus || atom == DW_OP_minus)
        number += atom == DW_OP_plus ? right : -right;
    else if (atom == DW_OP_mul)
        number *= right;
    else if (atom == DW_OP_div)
        number /= right;
    else
        return false;
    *left = from_real(number, left->type);
    return true;
}

static bool divide(uint8_t atom, struct operand left, uint64_t right, uint64_t *result)
{
    bool is_signed = !left.type.is_unsigned && (atom == DW_OP_div || left.type.size);
    if (right == 0 || (is_signed && left.bits == (uint64_t)INT64_MIN && right == UINT64_MAX))
        return false;
    uint64_t quotient =
        is_signed ? (uint64_t)((int64_t)left.bits / (int64_t)right) : left.bits / right;
    *result = atom == DW_OP_div ? quotient : left.bits - quotient * right;
    return true;
}

static bool apply_to_integers(uint8_t atom, struct operand left, uint64_t b, uint64_t *result)
{
    uint64_t a = left.bits;
    unsigned width = left.type.size ? left.type.size * CHAR_BIT : 64;
    switch (atom) {
    case DW_OP_plus:
        *result = a + b;
        return true;
    case DW_OP_minus:
        *result = a - b;
        return true;
    case DW_OP_mul:
        *result = a * b;
        return true;
    case DW_OP_div:
    case DW_OP_mod:
        return divide(atom, left, b, result);
    case DW_OP_and:
        *result = a & b;
        return true;
    case DW_OP_or:
        *result = a | b;
        return true;
    case DW_OP_xor:
        *result = a ^ b;
        return true;
    case DW_OP_shl:
        *result = b < 64 ? a << b : 0;
        return true;
    case DW_OP_shr:
        *result = b < 64 ? zero_extend(a, width) >> b : 0;
        return true;
    case DW_OP_shra:
        *result = (uint64_t)(sign_extend(a, width) >> min_u64(b, 63));
        return true;
    default:
        return false;
    }
}

bool operand_apply_binary(uint8_t atom, struct operand *left, struct operand right)
{
    if (atom >= DW_OP_eq && atom <= DW_OP_ne)
        return compare(atom, left, right);
    if (left->type.is_real)
        return apply_to_reals(atom, left, as_real(right));
    uint64_t result;
    if (!apply_to_integers(atom, *left, right.bits, &result))
        return false;
    *left = operand_reinterpret(result, left->type);
    return true;
}
