// These stages of a pipeline turn many rows into few.

#include <inttypes.h>

#include "repl/commands/commands.h"
#include "repl/commands/rows/row_expression.h"

static struct error *take_count(struct call *call, const struct cell *row)
{
    (void)row;
    ++*(uint64_t *)call->state;
    return NULL;
}

#define COUNT_COLUMNS(PUBLIC, SECRET, FOR_PEOPLE) PUBLIC(count, CELL_COUNT, 0)
DEFINE_ROW(count_row, COUNT_COLUMNS);

static struct error *finish_count(struct call *call)
{
    return emit(call, count_row, .count = cell_count(*(uint64_t *)call->state));
}

const struct command command_count = {
    .name = "count",
    .summary = "Count the rows",
    .example = "objects --generation gen0 | count",
    .table = {COLUMNS(COUNT_COLUMNS), .style = STYLE_BARE},
    .state_size = sizeof(uint64_t),
    .take = take_count,
    .finish = finish_count,
};

// A zeroed total has no terms.
struct total {
    struct cell known; // This is the sum of the terms that are known.
    uint64_t unknown_terms;
};

static struct cell total_value(const struct total *total)
{
    return cell_if(total->unknown_terms == 0,
                   total->known.kind == CELL_UNKNOWN ? cell_integer(0) : total->known);
}

// A sum stays a size or a count while all that is added is one.
static struct error *total_add(struct total *total, struct cell cell)
{
    struct cell *sum = &total->known;
    total->unknown_terms += cell.kind == CELL_UNKNOWN;
    if (cell.kind == CELL_UNKNOWN)
        return NULL;
    if (cell_has_text(cell))
        return error_create(ERROR_USAGE,
                            "text cannot be added up; the column `number` has a value's number");
    if (sum->kind == CELL_UNKNOWN)
        *sum = (struct cell){.kind = cell_is_signed(cell) ? cell.kind : CELL_INTEGER};
    if (cell.kind == CELL_REAL || sum->kind == CELL_REAL) {
        *sum = cell_real(cell_as_real(*sum) + cell_as_real(cell));
        return NULL;
    }
    bool overflowed = cell_is_signed(cell)
                          ? __builtin_add_overflow(sum->integer, cell.integer, &sum->integer)
                          : __builtin_add_overflow(sum->integer, cell.bits, &sum->integer);
    return overflowed
               ? error_create(ERROR_REFUSED, "the sum does not fit in 64 bits; cast with (double)")
               : NULL;
}

struct sum_state {
    struct row_expression term;
    struct total sum;
};

static struct error *start_sum(struct call *call)
{
    struct sum_state *state = call->state;
    return row_expression_init(&state->term, call, call->expression);
}

static struct error *take_sum(struct call *call, const struct cell *row)
{
    struct sum_state *state = call->state;
    struct cell cell;
    TRY(row_expression_cell(&state->term, row, &cell));
    return state->term.was_missing ? NULL : total_add(&state->sum, cell);
}

#define SUM_COLUMNS(PUBLIC, SECRET, FOR_PEOPLE) SECRET(sum, CELL_INTEGER, 0)
DEFINE_ROW(sum_row, SUM_COLUMNS);

static struct error *finish_sum(struct call *call)
{
    struct sum_state *state = call->state;
    TRY(row_expression_finish(&state->term));
    if (state->sum.unknown_terms > 0)
        session_warn(call->session,
                     "the sum is unknown, since %" PRIu64 " of its terms %s; to add up the others, "
                     "put `where (%s) != null` before it",
                     state->sum.unknown_terms, state->sum.unknown_terms == 1 ? "is" : "are",
                     call->expression);
    return emit(call, sum_row, .sum = total_value(&state->sum));
}

static void release_sum(struct call *call)
{
    struct sum_state *state = call->state;
    row_expression_deinit(&state->term);
}

const struct command command_sum = {
    .name = "sum",
    .operands = "EXPR",
    .operand = OPERAND_EXPRESSION,
    .least_words = 1,
    .most_words = 1,
    .summary = "Add an expression up over the rows",
    .help =
        "The sum is unknown (null) if any term is. A row whose object lacks the field is left out.",
    .example = "histogram --type 'System.*' | sum bytes",
    .table = {COLUMNS(SUM_COLUMNS), .style = STYLE_BARE},
    .state_size = sizeof(struct sum_state),
    .start = start_sum,
    .take = take_sum,
    .finish = finish_sum,
    .release = release_sum,
};

enum {
    GROUP_KEY,
    GROUP_COUNT,
    GROUP_SUMS
};

struct group_state {
    struct row_expression key;
    size_t sources[MOST_COLUMNS]; // Each sum adds up this column of the input.
    struct map by_key;
    // A group is an array with a total for each column, and the first of those holds its key.
    VECTOR(struct total *) groups;
    struct text spelled;
};

static struct error *start_group(struct call *call)
{
    struct group_state *state = call->state;
    const struct table *table = &call->table;
    for (size_t i = 0; i < call->input->column_count && table->column_count < MOST_COLUMNS; i++) {
        if (call->input->columns[i].kind != CELL_SIZE)
            continue;
        state->sources[table->column_count] = i;
        TRY(call_add_column(
            call, (struct column){call->input->columns[i].name, CELL_SIZE, COLUMN_OPTIONAL}));
    }
    return row_expression_init(&state->key, call, call->expression);
}

static struct error *find_group(struct call *call, struct cell key, struct total **result)
{
    struct group_state *state = call->state;
    text_truncate(&state->spelled, 0);
    const char *known_mark = cell_has_text(key) ? "'" : "#";
    text_append(&state->spelled, key.kind == CELL_UNKNOWN ? "?" : known_mark);
    text_append_cell(&state->spelled, key);
    *result = map_get_name(&state->by_key, text_string(&state->spelled));
    if (*result)
        return NULL;
    struct total *group = *result =
        ALLOCATED(arena_new(&call->arena, struct total, call->table.column_count));
    TRY(cell_keep(&key, &call->arena));
    group[GROUP_KEY].known = key;
    group[GROUP_COUNT].known = cell_count(0);
    TRY(vector_push(&state->groups, group));
    return map_put_name(&state->by_key, ALLOCATED(text_keep(&state->spelled, &call->arena)), group);
}

static struct error *take_group(struct call *call, const struct cell *row)
{
    struct group_state *state = call->state;
    struct cell key;
    struct total *group;
    TRY(row_expression_cell(&state->key, row, &key));
    TRY(find_group(call, key, &group));
    group[GROUP_COUNT].known.integer++;
    for (size_t i = GROUP_SUMS; i < call->table.column_count; i++)
        TRY(total_add(&group[i], row[state->sources[i]]));
    return NULL;
}

static int compare_groups(const void *left, const void *right)
{
    const struct total *a = *(struct total *const *)left;
    const struct total *b = *(struct total *const *)right;
    int by_count = cell_compare(b[GROUP_COUNT].known, a[GROUP_COUNT].known);
    return by_count ? by_count : cell_compare(a[GROUP_KEY].known, b[GROUP_KEY].known);
}

static struct error *finish_group(struct call *call)
{
    struct group_state *state = call->state;
    TRY(row_expression_finish(&state->key));
    vector_sort(&state->groups, compare_groups);
    vector_each (group, &state->groups) {
        struct cell cells[MOST_COLUMNS] = {[GROUP_KEY] = (*group)[GROUP_KEY].known};
        for (size_t i = GROUP_COUNT; i < call->table.column_count; i++)
            cells[i] = total_value(&(*group)[i]);
        TRY(emit_row(call, cells));
    }
    return NULL;
}

static void release_group(struct call *call)
{
    struct group_state *state = call->state;
    row_expression_deinit(&state->key);
    map_deinit(&state->by_key);
    vector_deinit(&state->groups);
    text_deinit(&state->spelled);
}

#define GROUP_COLUMNS(PUBLIC, SECRET, FOR_PEOPLE)                                                  \
    SECRET(key, CELL_TEXT, COLUMN_SHRINKS)                                                         \
    PUBLIC(count, CELL_COUNT, 0)
DEFINE_ROW(group_row, GROUP_COLUMNS);

const struct command command_group = {
    .name = "group",
    .operands = "EXPR",
    .operand = OPERAND_EXPRESSION,
    .least_words = 1,
    .most_words = 1,
    .summary = "Count the rows for each value of an expression, the commonest first",
    .help = "Each column of sizes is added up, under its own name. A sum is unknown (null) if any "
            "term is.",
    .example = "objects | group generation",
    .table = {COLUMNS(GROUP_COLUMNS), .if_empty = "No rows."},
    .state_size = sizeof(struct group_state),
    .start = start_group,
    .take = take_group,
    .finish = finish_group,
    .release = release_group,
};
