// C expressions over a target's globals, types, registers and managed fields. An expression is
// parsed once and may be evaluated many times. Integer arithmetic is 64 bits wide.
#pragma once

#include "core/program/program.h"

struct expr_scope {
    struct program *program; // may be NULL

    // For the types and text of results.
    struct arena *arena;

    // Names that hide the target's own, local variables and $variables. Each may be NULL, and
    // leaves the value's type NULL for a name that it does not know. A name that was no local when
    // an expression was first evaluated is not tried as one again.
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

// What "value.name" gives.
struct error *expr_member(const struct expr_scope *scope, struct value value, const char *name,
                          struct value *result) MUST_CHECK;

// NULL unless the expression is one name and nothing else.
const char *expr_lone_name(const struct expr *expr);

// Whether the expression is a comparison, and of what.
bool expr_comparison(const struct expr *expr, struct expr **left, struct expr **right);

// An unknown value is false.
struct error *expr_is_true(const struct expr_scope *scope, struct value value, bool *truth)
    MUST_CHECK;

// A number in the expression language's spelling, alone: "0x10", "0n16", "512MiB", "1.5".
struct error *expr_parse_number(const char *source, struct value *number) MUST_CHECK;

// A type as a cast would write it: "App!WKS::generation (*)[5]".
struct error *expr_parse_type(const char *source, struct program *program, struct arena *arena,
                              const struct type **type) MUST_CHECK;
