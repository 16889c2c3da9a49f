// This file evaluates C expressions over a target's globals, types, registers and managed fields.
// An expression is parsed once and may be evaluated many times. Integer arithmetic is 64 bits wide.
#pragma once

#include "core/program/program.h"

struct expr_scope {
    struct program *program; // It may be NULL.

    // The arena holds the types and text of results.
    struct arena *arena;

    // These look up names that hide the target's own, $variables, local variables and registers.
    // Each may be NULL. The first three leave the value's type NULL for a name that they do not
    // know. A name that was no local when an expression was first evaluated is not tried as one
    // again.
    struct error *(*find_name)(void *context, const char *name, struct value *value);
    struct error *(*find_variable)(void *context, const char *name, struct value *value);
    struct error *(*find_local)(void *context, const char *name, struct value *value);
    struct error *(*find_registers)(void *context, const struct registers **registers);
    void *context;

    const struct thread *thread; // Thread statics are this thread's. It may be NULL.
};

struct expr;

// The expression lives in the arena, and is tied to the program.
struct error *expr_parse(const char *source, struct program *program, struct arena *arena,
                         struct expr **result) MUST_CHECK;
struct error *expr_evaluate(struct expr *expr, const struct expr_scope *scope, struct value *value)
    MUST_CHECK;

// This gives what the expression "value.name" would.
struct error *expr_member(const struct expr_scope *scope, struct value value, const char *name,
                          struct value *result) MUST_CHECK;

// The result is NULL unless the expression is one name and nothing else.
const char *expr_lone_name(const struct expr *expr);

// This says whether the expression is a comparison, and gives its two sides.
bool expr_comparison(const struct expr *expr, struct expr **left, struct expr **right);

// An unknown value is false.
struct error *expr_is_true(const struct expr_scope *scope, struct value value, bool *truth)
    MUST_CHECK;

// This parses a lone number as expressions spell it, such as "0x10", "0n16", "512MiB" or "1.5".
struct error *expr_parse_number(const char *source, struct value *number) MUST_CHECK;

// This parses a type as a cast would write it, such as "App!WKS::generation (*)[5]".
struct error *expr_parse_type(const char *source, struct program *program, struct arena *arena,
                              const struct type **type) MUST_CHECK;
