// A row expression is evaluated for each row, over its columns and its object's fields.
#pragma once

#include "repl/language/command.h"

// Objects differ in their fields, so a name that one row lacks is unknown there. It is an error
// only if every row lacks it, which row_expression_finish() reports.
struct row_expression {
    struct call *call;
    struct expr *expr;
    const struct cell *row;
    struct expr_scope scope;
    struct arena scratch;
    struct error *first_miss;
    bool was_missing; // The latest row lacked a name that the expression uses.
    bool any_found;
};

struct error *row_expression_init(struct row_expression *expression, struct call *call,
                                  const char *source) MUST_CHECK;
void row_expression_deinit(struct row_expression *expression);

// A result's text lasts until the next row.
struct error *row_expression_test(struct row_expression *expression, const struct cell *row,
                                  bool *truth) MUST_CHECK;
struct error *row_expression_cell(struct row_expression *expression, const struct cell *row,
                                  struct cell *cell) MUST_CHECK;

struct error *row_expression_finish(struct row_expression *expression) MUST_CHECK;
