// This file evaluates conversions, arithmetic and comparisons.

#include <math.h>

#include "core/expr/display.h"
#include "core/expr/operators.h"

struct error *operand_load(const struct expr_scope *scope, struct value value,
                           struct value *operand)
{
    TRY(value_unwrap(scope_target(scope), value, &value));
    const struct type *type = value.type;
    if (value.storage == VALUE_IN_MEMORY &&
        (type->kind == TYPE_ARRAY || type->kind == TYPE_FUNCTION)) {
        const struct type *pointee = type->kind == TYPE_ARRAY ? type->element : type;
        *operand =
            value_of_bits(ALLOCATED(type_pointer_to(scope->arena, pointee, "*")), value.address);
        return NULL;
    }
    if (value.storage != VALUE_UNKNOWN && !type_is_scalar(type))
        return error_create(ERROR_USAGE, "a %s is not a number", type->name);
    return value_load(scope_target(scope), value, operand);
}

struct error *operand_text(const struct expr_scope *scope, struct value value, const char **text)
{
    AUTO_TEXT struct text contents = {0};
    bool has_text;
    *text = NULL;
    struct value inner;
    TRY(value_load(scope_target(scope), value, &value));
    TRY(value_unwrap(scope_target(scope), value, &inner));
    if (inner.storage == VALUE_UNKNOWN || (type_is_address(value.type) && value.bits == 0))
        return NULL;
    TRY(value_append_text(scope->program, value, &contents, &has_text));
    if (!has_text)
        return error_create(ERROR_USAGE, "a %s cannot be compared with text", value.type->name);
    *text = ALLOCATED(text_keep(&contents, scope->arena));
    return NULL;
}

struct error *expr_is_true(const struct expr_scope *scope, struct value value, bool *truth)
{
    if (value.type->kind == TYPE_TEXT) {
        *truth = value.storage == VALUE_HELD && value.text[0];
        return NULL;
    }
    TRY(operand_load(scope, value, &value));
    *truth = value.storage == VALUE_HELD &&
             (value.type->kind == TYPE_FLOAT ? value.real != 0 : value.bits != 0);
    return NULL;
}

static long double numeric(struct value value)
{
    if (value.type->kind == TYPE_FLOAT)
        return value.real;
    return value.type->is_signed ? (long double)(int64_t)value.bits : (long double)value.bits;
}

static bool is_null(struct value value)
{
    return value.storage == VALUE_UNKNOWN || (type_is_address(value.type) && value.bits == 0);
}

static struct value verdict(enum expr_kind kind, bool less, bool same, bool greater)
{
    const bool truths[] = {
        [EXPR_EQUAL] = same,      [EXPR_NOT_EQUAL] = !same,
        [EXPR_LESS] = less,       [EXPR_LESS_EQUAL] = less || same,
        [EXPR_GREATER] = greater, [EXPR_GREATER_EQUAL] = greater || same,
    };
    return value_of_bits(&type_bool, truths[kind]);
}

static struct error *compare_texts(const struct expr_scope *scope, enum expr_kind kind,
                                   struct value left, struct value right, struct value *result)
{
    const char *a;
    const char *b;
    TRY(operand_text(scope, left, &a));
    TRY(operand_text(scope, right, &b));
    int order = a && b ? strcmp(a, b) : 0;
    *result = verdict(kind, order < 0, a && b ? order == 0 : a == b, order > 0);
    return NULL;
}

// Numbers compare by their values, so -1 is less than an unsigned size, as it is not in C.
static struct value compare_numbers(enum expr_kind kind, struct value left, struct value right)
{
    if (left.storage == VALUE_UNKNOWN || right.storage == VALUE_UNKNOWN)
        return verdict(kind, false, is_null(left) && is_null(right), false);
    long double a = numeric(left);
    long double b = numeric(right);
    return verdict(kind, isless(a, b), a == b, isgreater(a, b));
}

static struct error *real_arithmetic(enum expr_kind kind, double a, double b, struct value *result)
{
    if (kind > EXPR_DIVIDE)
        return error_create(ERROR_USAGE, "that operator needs integers; cast with (long)");
    const double results[] = {[EXPR_ADD] = a + b,
                              [EXPR_SUBTRACT] = a - b,
                              [EXPR_MULTIPLY] = a * b,
                              [EXPR_DIVIDE] = a / b};
    *result = value_of_real(&type_double, results[kind]);
    return NULL;
}

static uint64_t divide(enum expr_kind kind, bool is_signed, uint64_t a, uint64_t b)
{
    if (!is_signed)
        return kind == EXPR_DIVIDE ? a / b : a % b;
    if ((int64_t)b == -1) // INT64_MIN / -1 traps.
        return kind == EXPR_DIVIDE ? -a : 0;
    return (uint64_t)(kind == EXPR_DIVIDE ? (int64_t)a / (int64_t)b : (int64_t)a % (int64_t)b);
}

static uint64_t combine(enum expr_kind kind, bool is_signed, uint64_t a, uint64_t b)
{
    switch (kind) {
    case EXPR_ADD:
        return a + b;
    case EXPR_SUBTRACT:
        return a - b;
    case EXPR_MULTIPLY:
        return a * b;
    case EXPR_BIT_AND:
        return a & b;
    case EXPR_BIT_OR:
        return a | b;
    case EXPR_BIT_XOR:
        return a ^ b;
    case EXPR_SHIFT_LEFT:
        return b < 64 ? a << b : 0;
    case EXPR_SHIFT_RIGHT:
        if (is_signed)
            return (uint64_t)((int64_t)a >> min_u64(b, 63));
        return b < 64 ? a >> b : 0;
    default:
        return divide(kind, is_signed, a, b);
    }
}

static uint64_t stride_of(const struct type *address)
{
    return address->kind == TYPE_POINTER ? max_u64(address->element->size, 1) : 1;
}

static struct error *address_arithmetic(const struct expr_scope *scope, enum expr_kind kind,
                                        struct value address, struct value other,
                                        struct value *result)
{
    uint64_t stride = stride_of(address.type);
    if (type_is_address(other.type)) {
        *result = value_of_bits(
            &type_long,
            divide(EXPR_DIVIDE, true, combine(kind, true, address.bits, other.bits), stride));
        return NULL;
    }
    const struct type *type = address.type;
    if (type->kind == TYPE_REFERENCE)
        type = ALLOCATED(type_pointer_to(scope->arena, &type_void, "*"));
    *result = value_of_bits(type, combine(kind, false, address.bits, other.bits * stride));
    return NULL;
}

static bool is_wide_unsigned(const struct type *type)
{
    return !type->is_signed && type->size == sizeof(uint64_t);
}

// A string literal has only text, and so has a date, or an optional that holds one.
static bool has_only_text(const struct expr_scope *scope, struct value value)
{
    if (value.type->kind == TYPE_TEXT)
        return true;
    return value_presentation(value) &&
           !error_consume(value_unwrap(scope_target(scope), value, &value)) &&
           value_presentation(value);
}

struct error *apply_binary(const struct expr_scope *scope, enum expr_kind kind, struct value left,
                           struct value right, struct value *result)
{
    bool compares = is_comparison(kind);
    if (compares && (has_only_text(scope, left) || has_only_text(scope, right)))
        return compare_texts(scope, kind, left, right, result);
    TRY(operand_load(scope, left, &left));
    TRY(operand_load(scope, right, &right));
    *result = compares ? compare_numbers(kind, left, right) : value_unknown(&type_long);
    if (compares || left.storage == VALUE_UNKNOWN || right.storage == VALUE_UNKNOWN)
        return NULL;

    if (left.type->kind == TYPE_FLOAT || right.type->kind == TYPE_FLOAT)
        return real_arithmetic(kind, (double)numeric(left), (double)numeric(right), result);
    if ((kind == EXPR_ADD || kind == EXPR_SUBTRACT) && type_is_address(left.type))
        return address_arithmetic(scope, kind, left, right, result);
    if (kind == EXPR_ADD && type_is_address(right.type))
        return address_arithmetic(scope, kind, right, left, result);
    if ((kind == EXPR_DIVIDE || kind == EXPR_REMAINDER) && right.bits == 0)
        return error_create(ERROR_USAGE, "division by zero");

    bool shifts = kind == EXPR_SHIFT_LEFT || kind == EXPR_SHIFT_RIGHT;
    bool is_signed = !is_wide_unsigned(left.type) && (shifts || !is_wide_unsigned(right.type));
    *result = value_of_bits(is_signed ? &type_long : &type_unsigned_long,
                            combine(kind, is_signed, left.bits, right.bits));
    return NULL;
}

struct error *apply_cast(const struct expr_scope *scope, const struct type *type,
                         struct value value, struct value *result)
{
    if (!type_is_scalar(type)) {
        if (value.storage != VALUE_IN_MEMORY)
            return error_create(ERROR_USAGE,
                                "cannot cast a number to %s; for the one at an address, write "
                                "*(%s *)ADDRESS",
                                type->name, type->name);
        *result = value_at(type, value.address);
        return NULL;
    }
    TRY(operand_load(scope, value, &value));
    if (value.storage == VALUE_UNKNOWN) {
        *result = value_unknown(type);
    } else if (type->kind == TYPE_FLOAT) {
        *result = value_of_real(type, (double)numeric(value));
    } else if (type->kind == TYPE_BOOL) {
        *result = value_of_bits(type, numeric(value) != 0);
    } else if (value.type->kind != TYPE_FLOAT) {
        *result = value_of_bits(type, value.bits);
    } else if (value.real >= (double)INT64_MIN && value.real < (double)UINT64_MAX) {
        *result = value_of_bits(type, value.real < 0 ? (uint64_t)(int64_t)value.real
                                                     : (uint64_t)value.real);
    } else {
        return error_create(ERROR_USAGE, "%g does not fit in %s", value.real, type->name);
    }
    return NULL;
}
