// These functions apply the operators of expressions to values. An unknown operand gives an unknown
// result, except that it equals null and nothing else.
#pragma once

#include "core/expr/syntax.h"

static inline struct target *scope_target(const struct expr_scope *scope)
{
    return scope->program ? scope->program->target : NULL;
}

// This loads a value for arithmetic: an array decays, and a wrapper such as Volatile<T> is its
// contents.
struct error *operand_load(const struct expr_scope *scope, struct value value,
                           struct value *operand) MUST_CHECK;

// This gives the text of a string, a character or an enumerator, or NULL if the value is null or
// unknown.
struct error *operand_text(const struct expr_scope *scope, struct value value, const char **text)
    MUST_CHECK;

struct error *apply_binary(const struct expr_scope *scope, enum expr_kind kind, struct value left,
                           struct value right, struct value *result) MUST_CHECK;
struct error *apply_cast(const struct expr_scope *scope, const struct type *type,
                         struct value value, struct value *result) MUST_CHECK;
struct error *apply_dereference(const struct expr_scope *scope, struct value value,
                                struct value *result) MUST_CHECK;

// These are the indices between one pair of brackets. There is at least one.
struct indices {
    struct value items[MOST_INDICES];
    size_t count;
};

struct error *apply_index(const struct expr_scope *scope, struct value value,
                          const struct indices *indices, struct value *result) MUST_CHECK;
