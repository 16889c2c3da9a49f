#include "repl/commands/rows/row_expression.h"

#include "core/expr/display.h"
#include "repl/language/arguments.h"
#include "repl/language/selection.h"

static struct error *find_field(struct row_expression *expression, uint64_t address,
                                const char *name, struct value *value)
{
    *value = value_of_bits(&type_object, address);
    if (string_equal(name, "this"))
        return NULL;
    struct error *error = expr_member(&expression->scope, *value, name, value);
    if (error)
        value->type = NULL;
    return error_ignore(error, ERROR_NOT_FOUND);
}

static struct error *find_name(void *context, const char *name, struct value *value)
{
    struct row_expression *expression = context;
    const struct table *table = expression->call->input;
    int column = table_find_column(table, name);
    if (column >= 0) {
        *value = value_from_cell(expression->row[column]);
        return NULL;
    }
    column = table->lists_objects ? table_find_column(table, "address") : -1;
    if (column < 0 || expression->row[column].kind != CELL_ADDRESS)
        return NULL;
    return find_field(expression, expression->row[column].bits, name, value);
}

static struct error *find_variable(void *context, const char *name, struct value *value)
{
    const struct row_expression *expression = context;
    struct expr_scope outer = call_scope(expression->call);
    return outer.find_variable(outer.context, name, value);
}

static struct error *find_registers(void *context, const struct registers **registers)
{
    const struct row_expression *expression = context;
    return call_find_registers(expression->call, registers);
}

struct error *row_expression_init(struct row_expression *expression, struct call *call,
                                  const char *source)
{
    *expression = (struct row_expression){.call = call, .scope = call_scope(call)};
    expression->scope.arena = &expression->scratch;
    expression->scope.find_name = find_name;
    expression->scope.find_variable = find_variable;
    expression->scope.find_local = NULL;
    if (expression->scope.find_registers)
        expression->scope.find_registers = find_registers;
    expression->scope.context = expression;
    return expr_parse(source, call->program, &call->arena, &expression->expr);
}

void row_expression_deinit(struct row_expression *expression)
{
    arena_deinit(&expression->scratch);
    error_destroy(TAKE(expression->first_miss));
}

static struct error *evaluate(struct row_expression *expression, const struct cell *row,
                              struct value *value)
{
    arena_deinit(&expression->scratch);
    expression->row = row;
    struct error *error = expr_evaluate(expression->expr, &expression->scope, value);
    expression->any_found |= !error;
    expression->was_missing = error && error->code == ERROR_NOT_FOUND;
    if (!expression->was_missing)
        return error;
    *value = value_unknown(&type_long);
    if (expression->first_miss)
        error_destroy(error);
    else
        expression->first_miss = error;
    return NULL;
}

struct error *row_expression_test(struct row_expression *expression, const struct cell *row,
                                  bool *truth)
{
    struct value value;
    TRY(evaluate(expression, row, &value));
    return expr_is_true(&expression->scope, value, truth);
}

struct error *row_expression_cell(struct row_expression *expression, const struct cell *row,
                                  struct cell *cell)
{
    // A column by itself keeps its kind, so that a size is still a size.
    const char *name = expr_lone_name(expression->expr);
    int column = name ? table_find_column(expression->call->input, name) : -1;
    if (column >= 0) {
        *cell = row[column];
        return NULL;
    }
    struct value value;
    TRY(evaluate(expression, row, &value));
    return value_to_cell(expression->call->program, value, &expression->scratch, cell);
}

struct error *row_expression_finish(struct row_expression *expression)
{
    if (expression->any_found || !expression->first_miss)
        return NULL;
    const struct call *call = expression->call;
    AUTO_TEXT struct text columns = {0};
    table_append_column_names(call->input, &columns);
    return error_create(ERROR_NOT_FOUND, "%s (the columns are %s; %stext needs quotes)",
                        expression->first_miss->message, text_string(&columns),
                        call->input->lists_objects ? "`object` shows the fields; " : "");
}
