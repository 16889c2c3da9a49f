// This file lays rows out as text for people. Columns are measured over the first rows, so that
// endless tables still stream.

#include <inttypes.h>

#include "core/base/unicode.h"
#include "repl/render/cell_text.h"
#include "repl/render/columns.h"
#include "repl/render/prose.h"
#include "repl/render/renderer.h"
#include "repl/render/shorten.h"

enum {
    ROWS_TO_MEASURE = 2000,
    LINES_INDENT = 4,
    HANGING_INDENT = 2, // What goes on from one line of a list is indented this much further.
};

struct text_layout {
    struct arena arena;
    VECTOR(const char **) waiting; // Rows wait here as text until the columns are measured.
    bool measured;
    struct shown_columns shown;
    struct text heading;
    struct text scratch;
};

void text_layout_destroy(struct text_layout *layout)
{
    if (!layout)
        return;
    arena_deinit(&layout->arena);
    vector_deinit(&layout->waiting);
    text_deinit(&layout->heading);
    text_deinit(&layout->scratch);
    free(layout);
}

static void set_style(struct renderer *renderer, const char *style)
{
    if (renderer->output->colour)
        text_append(&renderer->line, style);
}

static struct error *write_line(struct renderer *renderer)
{
    struct text *line = &renderer->line;
    while (line->length > 0 && line->data[line->length - 1] == ' ')
        text_truncate(line, line->length - 1);
    text_append_char(line, '\n');
    struct error *error = output_write(renderer->output, line);
    text_truncate(line, 0);
    return error;
}

// The renderer's line must have reached `indent`. A list of names, such as a stack, keeps one line
// for each.
static struct error *write_lines(struct renderer *renderer, const struct column *column,
                                 const char *lines, size_t indent)
{
    size_t width = renderer->output->width;
    for (bool first = true; first || *lines; first = false) {
        size_t length = strcspn(lines, "\n");
        AUTO_FREE char *one = ALLOCATED(strndup(lines, length));
        text_repeat(&renderer->line, ' ', first ? 0 : indent);
        if ((column->flags & COLUMN_NAMES_CODE) && width > indent) {
            AUTO_TEXT struct text inert = {0};
            text_append_inert(&inert, one);
            TRY(text_check(&inert));
            text_append_shortened(&renderer->line, text_string(&inert), column->flags,
                                  width - indent);
        } else {
            size_t own_indent = min_u64(strspn(one, " "), width / 2);
            text_append_wrapped(&renderer->line, one, indent, indent + own_indent + HANGING_INDENT,
                                width);
        }
        TRY(write_line(renderer));
        lines += length + (lines[length] == '\n');
    }
    return NULL;
}

static struct error *write_record(struct renderer *renderer, const struct cell *cells)
{
    const struct table *table = renderer->table;
    size_t width = 0;
    for (size_t i = 0; i < table->column_count; i++)
        width = max_u64(width, strlen(table->columns[i].name));
    if (renderer->rows > 0)
        TRY(write_line(renderer));
    for (size_t i = 0; i < table->column_count; i++) {
        const struct column *column = &table->columns[i];
        if ((column->flags & COLUMN_HIDDEN) ||
            (cells[i].kind == CELL_UNKNOWN && (column->flags & COLUMN_OPTIONAL)))
            continue;
        set_style(renderer, STYLE_BOLD);
        text_format(&renderer->line, "%-*s" GUTTER, (int)width, column->name);
        set_style(renderer, STYLE_PLAIN);
        size_t indent = width + strlen(GUTTER);
        if (cells[i].kind == CELL_LINES) {
            TRY(write_lines(renderer, column, cells[i].text, indent));
            continue;
        }
        if (cells[i].kind == CELL_TEXT)
            text_append_wrapped(&renderer->line, cells[i].text, indent, indent,
                                renderer->output->width);
        else
            text_append_for_people(&renderer->line, column, cells[i]);
        if (cells[i].kind == CELL_SIZE && cells[i].integer >= (int64_t)KIB)
            text_format(&renderer->line, " (%" PRId64 " bytes)", cells[i].integer);
        TRY(write_line(renderer));
    }
    return NULL;
}

// The result is how wide a cell that starts at `start` may be: it has all of the line that the
// columns after it do not need.
static size_t find_room(const struct renderer *renderer, const char *const *cells, size_t place,
                        size_t start)
{
    const struct shown_columns *columns = &renderer->layout->shown;
    size_t width = renderer->output->width;
    if (width == 0 || columns->items[place].overflow == OVERFLOW_STAYS)
        return SIZE_MAX;
    size_t needed = start;
    size_t gutters_and_blanks = 0;
    for (size_t i = place + 1; i < columns->count; i++) {
        const struct shown_column *later = &columns->items[i];
        const char *cell = cells[later->index];
        size_t own = later->overflow == OVERFLOW_STAYS ? display_width(cell) : 0;
        gutters_and_blanks += strlen(GUTTER) + max_u64(later->width, own);
        if (*cell) {
            needed += gutters_and_blanks;
            gutters_and_blanks = 0;
        }
    }
    // Blank cells at the end give their room to the cell that is just before them. A module does
    // not take it, since it would then be whole beside a method that is not.
    bool is_module =
        renderer->table->columns[columns->items[place].index].flags & COLUMN_NAMES_MODULE;
    needed += needed > start || is_module ? gutters_and_blanks : 0;
    return max_u64(columns->items[place].width, width > needed ? width - needed : 0);
}

// This appends one line of a row, and leaves in `cells` what remains for the next.
static void append_columns(struct renderer *renderer, const char **cells, bool is_header)
{
    struct text_layout *layout = renderer->layout;
    struct text *line = &renderer->line;
    size_t reached = 0;
    size_t aligned = 0;
    for (size_t i = 0; i < layout->shown.count; i++) {
        const struct shown_column *shown = &layout->shown.items[i];
        const struct column *column = &renderer->table->columns[shown->index];
        const char *cell = cells[shown->index];
        size_t width = display_width(cell);
        size_t earliest = reached > 0 ? reached + strlen(GUTTER) : 0;
        size_t padding = shown->align_right && width < shown->width ? shown->width - width : 0;
        size_t start = max_u64(earliest, aligned + padding);
        aligned += shown->width + strlen(GUTTER);
        if (!*cell)
            continue;

        size_t room = find_room(renderer, cells, i, start);
        const char *rest = "";
        if (width > room) {
            text_truncate(&layout->scratch, 0);
            if (shown->overflow == OVERFLOW_IS_FOLDED) {
                rest = cell;
                text_append_line_of(&layout->scratch, &rest, room);
            } else {
                text_append_shortened(&layout->scratch, cell, column->flags, room);
            }
            line->exhausted |= layout->scratch.exhausted;
            cell = text_string(&layout->scratch);
            width = display_width(cell);
        }
        bool tinted = !is_header && column->kind == CELL_ADDRESS;
        text_repeat(line, ' ', start - reached);
        set_style(renderer, tinted ? STYLE_CYAN : "");
        text_append(line, cell);
        set_style(renderer, tinted ? STYLE_PLAIN : "");
        reached = start + width;
        cells[shown->index] = rest;
    }
}

static struct error *write_columns(struct renderer *renderer, const char *const *row,
                                   bool is_header)
{
    const struct shown_columns *columns = &renderer->layout->shown;
    const char *cells[MOST_COLUMNS];
    memcpy(cells, row, renderer->table->column_count * sizeof(*cells));
    for (bool goes_on = true; goes_on;) {
        set_style(renderer, is_header ? STYLE_BOLD : "");
        append_columns(renderer, cells, is_header);
        set_style(renderer, is_header ? STYLE_PLAIN : "");
        TRY(write_line(renderer));
        goes_on = false;
        for (size_t i = 0; i < columns->count; i++)
            goes_on |= cells[columns->items[i].index][0] != '\0';
    }
    return NULL;
}

static struct error *write_header(struct renderer *renderer)
{
    const struct table *table = renderer->table;
    if (table->style == STYLE_BARE)
        return NULL;
    const char *names[MOST_COLUMNS];
    for (size_t i = 0; i < table->column_count; i++)
        names[i] = table->columns[i].name;
    return write_columns(renderer, names, true);
}

static struct error *write_row(struct renderer *renderer, const char *const *row, bool first)
{
    struct text_layout *layout = renderer->layout;
    const char *heading = "";
    for (size_t i = 0; i < renderer->table->column_count; i++) {
        if (renderer->table->columns[i].flags & COLUMN_HEADING)
            heading = row[i];
    }
    bool changed = !string_equal(heading, text_string(&layout->heading));
    if (changed) {
        text_truncate(&layout->heading, 0);
        text_append(&layout->heading, heading);
        text_append(&renderer->line, first ? "" : "\n");
        set_style(renderer, STYLE_YELLOW);
        text_append_wrapped(&renderer->line, heading, 0, HANGING_INDENT, renderer->output->width);
        set_style(renderer, STYLE_PLAIN);
        TRY(write_line(renderer));
    }
    if (changed || first)
        TRY(write_header(renderer));
    TRY(write_columns(renderer, row, false));
    for (size_t i = 0; i < renderer->table->column_count; i++) {
        const struct column *column = &renderer->table->columns[i];
        if (column->kind != CELL_LINES || (column->flags & COLUMN_HIDDEN) || !row[i][0])
            continue;
        text_repeat(&renderer->line, ' ', LINES_INDENT);
        TRY(write_lines(renderer, column, row[i], LINES_INDENT));
    }
    return NULL;
}

static struct error *write_waiting(struct renderer *renderer, bool complete)
{
    struct text_layout *layout = renderer->layout;
    bool first = !layout->measured;
    if (first) {
        struct sample sample = {renderer->table, layout->waiting.items, layout->waiting.count,
                                complete};
        TRY(columns_lay_out(&sample, renderer->output->width, &layout->shown));
    }
    layout->measured = true;
    vector_each (row, &layout->waiting)
        TRY(write_row(renderer, *row, first && row == layout->waiting.items));
    layout->waiting.count = 0;
    arena_deinit(&layout->arena);
    return NULL;
}

static bool is_past_top(const struct renderer *renderer, uint64_t rows)
{
    return renderer->output->is_terminal && renderer->table->top > 0 && rows > renderer->table->top;
}

struct error *text_layout_row(struct renderer *renderer, const struct cell *cells)
{
    const struct table *table = renderer->table;
    if (table->style == STYLE_RECORD)
        return write_record(renderer, cells);
    if (table->style == STYLE_DASHBOARD && renderer->output->width > 0)
        return dashboard_row(renderer, cells);
    if (is_past_top(renderer, renderer->rows + 1))
        return NULL;
    if (!renderer->layout)
        renderer->layout = ALLOCATED(calloc(1, sizeof(struct text_layout)));
    struct text_layout *layout = renderer->layout;

    const char **row = ALLOCATED(arena_new(&layout->arena, const char *, table->column_count));
    for (size_t i = 0; i < table->column_count; i++) {
        text_truncate(&layout->scratch, 0);
        if (cells[i].kind == CELL_LINES && table->columns[i].kind == CELL_LINES)
            text_append(&layout->scratch, cells[i].text);
        else if (!(table->columns[i].flags & COLUMN_HIDDEN))
            text_append_for_people(&layout->scratch, &table->columns[i], cells[i]);
        row[i] = ALLOCATED(text_keep(&layout->scratch, &layout->arena));
    }
    TRY(vector_push(&layout->waiting, row));
    return table->streams || layout->waiting.count == ROWS_TO_MEASURE
               ? write_waiting(renderer, false)
               : NULL;
}

static struct error *name_dropped_columns(struct renderer *renderer)
{
    AUTO_TEXT struct text names = {0};
    for (size_t i = 0; i < renderer->table->column_count; i++) {
        if (renderer->layout->shown.is_dropped[i])
            text_format(&names, "%s%s", names.length ? ", " : "A wider terminal would also show ",
                        renderer->table->columns[i].name);
    }
    if (names.length == 0)
        return text_check(&names);
    text_append_char(&names, '.');
    set_style(renderer, STYLE_DIM);
    text_append_wrapped(&renderer->line, text_string(&names), 0, 0, renderer->output->width);
    set_style(renderer, STYLE_PLAIN);
    return write_line(renderer);
}

struct error *text_layout_end(struct renderer *renderer)
{
    const struct table *table = renderer->table;
    if (renderer->layout) {
        TRY(write_waiting(renderer, true));
        TRY(name_dropped_columns(renderer));
    }
    bool cut = is_past_top(renderer, renderer->rows);
    if (!cut && (renderer->rows > 0 || !table->if_empty))
        return NULL;
    set_style(renderer, STYLE_DIM);
    if (cut)
        text_format(&renderer->line,
                    "The top %zu of %" PRIu64 " rows; add `| head %" PRIu64 "` for all.",
                    table->top, renderer->rows, renderer->rows);
    else
        text_append_wrapped(&renderer->line, table->if_empty, 0, 0, renderer->output->width);
    set_style(renderer, STYLE_PLAIN);
    return write_line(renderer);
}
