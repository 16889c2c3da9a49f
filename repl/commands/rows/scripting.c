// These commands serve scripts: they run command files, set variables and check assertions.

#include "core/expr/display.h"
#include "repl/commands/commands.h"
#include "repl/language/pipeline.h"
#include "repl/language/row_stream.h"
#include "repl/language/script.h"

#define UNSAFE_BREAKPOINTS "unsafe-breakpoints"

static struct error *run_source(struct call *call)
{
    return script_run_file(call, call_word(call, 0));
}

const struct command command_source = {
    .name = "source",
    .operands = "FILE",
    .operand = OPERAND_FILE,
    .least_words = 1,
    .most_words = 1,
    .summary = "Run a command file, a Lua script or a shipped inspection",
    .help = "A file whose name ends in .lua is Lua. The name of a shipped inspection, which `help` "
            "lists, means that one: write ./NAME for a file of your own.",
    .example = "source crash-signature",
    .works_without_target = true,
    .pause = PAUSE_NEVER,
    .run = run_source,
};

struct capture {
    struct arena *arena;
    struct cell cell;
    uint64_t rows;
};

static struct error *capture_row(void *context, const struct table *table, const struct cell *cells)
{
    static const char *const telling[] = {"number", "address", "value"};
    struct capture *capture = context;
    if (capture->rows++ > 0)
        return error_create(
            ERROR_USAGE,
            "the pipeline gives more than one row; end it with `head 1`, `count` or `sum`");
    int position = table->column_count == 1 ? 0 : -1;
    array_each (name, telling) {
        int found = table_find_column(table, *name);
        if (found >= 0 && (position < 0 || cells[position].kind == CELL_UNKNOWN))
            position = found;
    }
    if (position < 0)
        return error_create(ERROR_USAGE,
                            "the pipeline gives several columns; end it with `select COLUMN`");
    capture->cell = cells[position];
    return cell_keep(&capture->cell, capture->arena);
}

static struct error *capture_pipeline(struct call *call, const char *source, struct cell *cell)
{
    struct capture capture = {.arena = &call->arena};
    TRY(pipeline_run_text(call->session, source, &(struct row_sink){capture_row, &capture, NULL}));
    *cell = capture.cell;
    return capture.rows
               ? NULL
               : error_create(ERROR_NOT_FOUND, "the pipeline gives no row, so there is no value");
}

static struct error *compute(struct call *call, const char *source, struct cell *cell)
{
    const char *inside = inside_brackets(source, '(', &call->arena);
    if (inside) {
        inside += strspn(inside, " \t");
        if (session_find_command(
                call->session,
                ALLOCATED(arena_substring(&call->arena, inside, strcspn(inside, " \t|")))))
            return capture_pipeline(call, inside, cell);
    }
    struct value value;
    TRY(row_streams_make_way(call->session, false));
    if (!call_outlives_process(call, source))
        TRY(live_prepare(call->session, PAUSE_ANYWHERE));
    TRY(call_evaluate(call, source, &value));
    return value_to_cell(call->program, value, &call->arena, cell);
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

#define SET_COLUMNS(PUBLIC, SECRET, FOR_PEOPLE)                                                    \
    SECRET(name, CELL_TEXT, 0)                                                                     \
    SECRET(value, CELL_TEXT, 0)
DEFINE_ROW(set_row, SET_COLUMNS);

static struct error *list_variables(struct call *call)
{
    const struct map *variables = &call->session->variables;
    AUTO_VECTOR strings names = {0};
    for (size_t i = 0; i < variables->capacity; i++) {
        if (variables->slots[i].value)
            TRY(vector_push(&names, variables->slots[i].name));
    }
    vector_sort(&names, compare_names);
    vector_each (name, &names) {
        const struct session_variable *variable = map_get_name(variables, *name);
        TRY(emit(call, set_row, .name = cell_text(*name), .value = cell_text(variable->text)));
    }
    return NULL;
}

static struct error *set_unsafe_breakpoints(struct call *call, const char *choice)
{
    if (!string_equal_ignoring_case(choice, "on") && !string_equal_ignoring_case(choice, "off"))
        return call_misused(call, UNSAFE_BREAKPOINTS " is on or off");
    call->session->control.unsafe_breakpoints = string_equal_ignoring_case(choice, "on");
    return NULL;
}

static struct error *run_set(struct call *call)
{
    if (!call->expression)
        return list_variables(call);
    call->table.column_count = 0;
    const char *name = call->expression + (call->expression[0] == '$');
    size_t length = strcspn(name, " \t=");
    const char *source = name + length + strspn(name + length, " \t");
    source += *source == '=';
    source += strspn(source, " \t");
    if (!*source)
        return call_misused(call, "%.*s needs a value", (int)length, name);
    if (length == strlen(UNSAFE_BREAKPOINTS) && strncasecmp(name, UNSAFE_BREAKPOINTS, length) == 0)
        return set_unsafe_breakpoints(call, source);
    struct cell cell;
    TRY(compute(call, source, &cell));
    return session_set(call->session, ALLOCATED(arena_substring(&call->arena, name, length)), cell);
}

const struct command command_set = {
    .name = "set",
    .operands = "[NAME = EXPR | NAME = (PIPELINE)]",
    .operand = OPERAND_EXPRESSION,
    .most_words = 1,
    .summary = "Set $NAME to an expression or to a pipeline's one value; alone, list the variables",
    .help = "`set unsafe-breakpoints on` allows ptrace's breakpoints where perf's are forbidden; "
            "they kill the process if coredig is killed with SIGKILL. A pipeline must give one "
            "row. Its value is its only column, or else its number, address or value.",
    .example = "set total = (histogram | sum bytes); print $total / 1KiB",
    .table = {COLUMNS(SET_COLUMNS)},
    .works_without_target = true,
    .pause = PAUSE_NEVER,
    .run = run_set,
};

static struct error *append_operand(struct call *call, struct expr *operand, struct text *message)
{
    struct expr_scope scope = call_scope(call);
    struct value value;
    struct display display;
    AUTO_TEXT struct text buffer = {0};
    TRY(expr_evaluate(operand, &scope, &value));
    TRY(display_value(call->program, value, DISPLAY_BRIEF, &buffer, &display));
    text_append(message, buffer.length                    ? buffer.data
                         : value.storage == VALUE_UNKNOWN ? "null"
                                                          : "\"\"");
    return NULL;
}

static struct error *run_assert(struct call *call)
{
    struct expr *expr;
    struct expr_scope scope = call_scope(call);
    struct value value;
    bool truth;
    TRY(expr_parse(call->expression, call->program, &call->arena, &expr));
    TRY(expr_evaluate(expr, &scope, &value));
    TRY(expr_is_true(&scope, value, &truth));
    if (truth)
        return NULL;

    AUTO_TEXT struct text values = {0};
    struct expr *left;
    struct expr *right;
    if (expr_comparison(expr, &left, &right)) {
        text_append(&values, ": the left is ");
        TRY(append_operand(call, left, &values));
        text_append(&values, " and the right is ");
        TRY(append_operand(call, right, &values));
    }
    return error_create(ERROR_ASSERTION, "`%s` is false%s", call->expression, text_string(&values));
}

const struct command command_assert = {
    .name = "assert",
    .operands = "EXPR",
    .operand = OPERAND_EXPRESSION,
    .least_words = 1,
    .most_words = 1,
    .summary = "Fail, with exit status 4, unless an expression is true",
    .example = "set heap = (histogram | sum bytes); assert $heap < 512MiB",
    .works_without_target = true,
    .run = run_assert,
};

#define ECHO_COLUMNS(PUBLIC, SECRET, FOR_PEOPLE) SECRET(text, CELL_TEXT, 0)
DEFINE_ROW(echo_row, ECHO_COLUMNS);

static struct error *run_echo(struct call *call)
{
    AUTO_TEXT struct text line = {0};
    vector_each (word, &call->words)
        text_format(&line, "%s%s", word > call->words.items ? " " : "", word->text);
    TRY(text_check(&line));
    return emit(call, echo_row, .text = cell_text(text_string(&line)));
}

const struct command command_echo = {
    .name = "echo",
    .operands = "[WORD...]",
    .operand = OPERAND_WORD,
    .most_words = ANY_NUMBER,
    .summary = "Show words, with $NAME expanded at the start of each",
    .example = "set n = (threads | count); echo $n threads",
    .table = {COLUMNS(ECHO_COLUMNS), .style = STYLE_BARE},
    .works_without_target = true,
    .pause = PAUSE_NEVER,
    .run = run_echo,
};

static struct error *run_quit(struct call *call)
{
    call->session->quitting = true;
    return NULL;
}

const struct command command_quit = {
    .name = "quit",
    .summary = "Leave coredig",
    .example = "quit",
    .works_without_target = true,
    .pause = PAUSE_NEVER,
    .run = run_quit,
};
