// These stages of a pipeline pass rows on: chosen, ordered or narrowed.

#include "repl/commands/commands.h"
#include "repl/commands/rows/row_expression.h"

// Rows that only pass through keep the name of the command that made them.
static void keep_table(struct call *call)
{
    call->table = *call->input;
    call->table.if_empty = "No rows.";
}

static struct error *start_where(struct call *call)
{
    keep_table(call);
    return row_expression_init(call->state, call, call->expression);
}

static struct error *take_where(struct call *call, const struct cell *row)
{
    bool truth;
    TRY(row_expression_test(call->state, row, &truth));
    return truth ? emit_row(call, row) : NULL;
}

static struct error *finish_where(struct call *call)
{
    return row_expression_finish(call->state);
}

static void release_where(struct call *call)
{
    row_expression_deinit(call->state);
}

const struct command command_where = {
    .name = "where",
    .operands = "EXPR",
    .operand = OPERAND_EXPRESSION,
    .least_words = 1,
    .most_words = 1,
    .summary = "Keep the rows for which an expression is true",
    .help = "A row whose object lacks a field that the expression needs is left out. Unknown "
            "values equal null and nothing else.",
    .example = "histogram | where count > 10 && matches(type, \"*[]\")",
    .state_size = sizeof(struct row_expression),
    .start = start_where,
    .take = take_where,
    .finish = finish_where,
    .release = release_where,
};

struct head_state {
    uint64_t left;
};

static struct error *read_head_count(const struct call *call, uint64_t *count)
{
    *count = 10;
    return call_word_number(call, 0, count);
}

static struct error *start_head(struct call *call)
{
    struct head_state *state = call->state;
    keep_table(call);
    return read_head_count(call, &state->left);
}

static struct error *take_head(struct call *call, const struct cell *row)
{
    struct head_state *state = call->state;
    if (state->left > 0) {
        state->left--;
        TRY(emit_row(call, row));
    }
    return state->left == 0 ? error_stop() : NULL;
}

const struct command command_head = {
    .name = "head",
    .operands = "[N]",
    .operand = OPERAND_WORD,
    .most_words = 1,
    .summary = "Keep the first N rows (10), and stop the work that makes more",
    .example = "objects | head 3",
    .state_size = sizeof(struct head_state),
    .keeps_note = true,
    .start = start_head,
    .take = take_head,
};

enum {
    MOST_SORT_KEYS = 4
};

// A row is one allocation, which has its cells, its sort keys, and then their text.
struct sorted_row {
    uint64_t arrival;
    struct cell cells[];
};

struct sort_state {
    struct row_expression keys[MOST_SORT_KEYS];
    bool descending[MOST_SORT_KEYS];
    size_t key_count;
    size_t column_count;
    uint64_t wanted; // A `head` that follows takes only this many rows.
    uint64_t arrivals;
    VECTOR(struct sorted_row *) rows;
};

static struct error *start_sort(struct call *call)
{
    struct sort_state *state = call->state;
    keep_table(call);
    state->column_count = call->input->column_count;
    state->wanted = UINT64_MAX;
    if (call->next && call->next->command == &command_head)
        TRY(read_head_count(call->next, &state->wanted));
    vector_each (word, &call->words) {
        bool descending = state->descending[state->key_count] = word->text[0] == '-';
        TRY(row_expression_init(&state->keys[state->key_count++], call, word->text + descending));
    }
    return NULL;
}

static int compare_rows(const void *left, const void *right, void *context)
{
    const struct sort_state *state = context;
    const struct sorted_row *a = *(struct sorted_row *const *)left;
    const struct sorted_row *b = *(struct sorted_row *const *)right;
    for (size_t key = 0; key < state->key_count; key++) {
        int order =
            cell_compare(a->cells[state->column_count + key], b->cells[state->column_count + key]);
        if (order)
            return state->descending[key] ? -order : order;
    }
    return compare_u64(a->arrival, b->arrival);
}

static void sort_and_trim(struct sort_state *state)
{
    if (state->rows.count > 1)
        qsort_r(state->rows.items, state->rows.count, sizeof(struct sorted_row *), compare_rows,
                state);
    while (state->rows.count > state->wanted)
        free(state->rows.items[--state->rows.count]);
}

static struct sorted_row *copy_row(const struct cell *cells, size_t count)
{
    size_t size = sizeof(struct sorted_row) + count * sizeof(*cells);
    size_t text_offset = size;
    for (size_t i = 0; i < count; i++)
        size += cell_has_text(cells[i]) ? strlen(cells[i].text) + 1 : 0;
    struct sorted_row *row = malloc(size);
    char *text = row ? (char *)row + text_offset : NULL;
    for (size_t i = 0; row && i < count; i++) {
        row->cells[i] = cells[i];
        if (cell_has_text(cells[i])) {
            row->cells[i].text = text;
            text = stpcpy(text, cells[i].text) + 1;
        }
    }
    return row;
}

static struct error *take_sort(struct call *call, const struct cell *row)
{
    enum {
        SLACK = 4096
    };
    struct sort_state *state = call->state;
    struct cell cells[MOST_COLUMNS + MOST_SORT_KEYS];
    memcpy(cells, row, state->column_count * sizeof(*row));
    for (size_t key = 0; key < state->key_count; key++)
        TRY(row_expression_cell(&state->keys[key], row, &cells[state->column_count + key]));
    AUTO_FREE struct sorted_row *copy =
        ALLOCATED(copy_row(cells, state->column_count + state->key_count));
    copy->arrival = state->arrivals++;
    TRY(vector_push(&state->rows, copy));
    copy = NULL;
    if (state->rows.count / 2 > max_u64(state->wanted, SLACK))
        sort_and_trim(state);
    return NULL;
}

static struct error *finish_sort(struct call *call)
{
    struct sort_state *state = call->state;
    for (size_t key = 0; key < state->key_count; key++)
        TRY(row_expression_finish(&state->keys[key]));
    sort_and_trim(state);
    vector_each (row, &state->rows)
        TRY(emit_row(call, (*row)->cells));
    return NULL;
}

static void release_sort(struct call *call)
{
    struct sort_state *state = call->state;
    array_each (key, state->keys)
        row_expression_deinit(key);
    vector_each (row, &state->rows)
        free(*row);
    vector_deinit(&state->rows);
}

const struct command command_sort = {
    .name = "sort",
    .operands = "[-]COLUMN...",
    .operand = OPERAND_COLUMN,
    .least_words = 1,
    .most_words = MOST_SORT_KEYS,
    .summary = "Order rows by columns or fields; - puts the largest first",
    .help = "Followed by head, it holds only the rows that are wanted.",
    .example = "objects | sort -size | head 5",
    .state_size = sizeof(struct sort_state),
    .keeps_note = true,
    .start = start_sort,
    .take = take_sort,
    .finish = finish_sort,
    .release = release_sort,
};

struct select_state {
    struct row_expression sources[MOST_COLUMNS];
    struct column columns[MOST_COLUMNS];
};

static struct error *start_select(struct call *call)
{
    struct select_state *state = call->state;
    keep_table(call);
    call->table.columns = state->columns;
    call->table.column_count = call->words.count;
    call->table.style = call->input->style == STYLE_RECORD ? STYLE_RECORD : STYLE_COLUMNS;
    for (size_t i = 0; i < call->words.count; i++) {
        const char *name = call_word(call, i);
        size_t length = strlen(name);
        name = ALLOCATED(
            arena_substring(&call->arena, name, length - (length > 1 && name[length - 1] == ',')));
        int known = table_find_column(call->input, name);
        state->columns[i] = (struct column){name, CELL_TEXT, 0};
        if (known >= 0) {
            state->columns[i] = call->input->columns[known];
            state->columns[i].flags &=
                ~(unsigned)(COLUMN_HIDDEN | COLUMN_FOR_PEOPLE | COLUMN_OPTIONAL | COLUMN_HEADING |
                            COLUMN_LAST | COLUMN_EXPENDABLE);
        } else if (!call->input->lists_objects && !strpbrk(name, "+-*/(")) {
            return call_input_column(call, name, &length);
        }
        TRY(row_expression_init(&state->sources[i], call, name));
    }
    return NULL;
}

static struct error *take_select(struct call *call, const struct cell *row)
{
    struct select_state *state = call->state;
    struct cell cells[MOST_COLUMNS];
    for (size_t i = 0; i < call->words.count; i++)
        TRY(row_expression_cell(&state->sources[i], row, &cells[i]));
    return emit_row(call, cells);
}

static struct error *finish_select(struct call *call)
{
    struct select_state *state = call->state;
    for (size_t i = 0; i < call->words.count; i++)
        TRY(row_expression_finish(&state->sources[i]));
    return NULL;
}

static void release_select(struct call *call)
{
    struct select_state *state = call->state;
    array_each (source, state->sources)
        row_expression_deinit(source);
}

const struct command command_select = {
    .name = "select",
    .operands = "COLUMN...",
    .operand = OPERAND_COLUMN,
    .least_words = 1,
    .most_words = MOST_COLUMNS,
    .summary = "Keep these columns or fields, including ones that text output hides",
    .example = "objects --type System.String | head 3 | select address Length",
    .state_size = sizeof(struct select_state),
    .start = start_select,
    .take = take_select,
    .finish = finish_select,
    .release = release_select,
};
