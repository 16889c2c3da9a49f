// This file lays rows out as text for people. Columns are measured over the first rows, so that
// endless tables still stream.

#include <inttypes.h>

#include "core/base/unicode.h"
#include "repl/render/cell_text.h"
#include "repl/render/renderer.h"

#define GUTTER "  "

enum {
    ROWS_TO_MEASURE = 2000,
    NARROWEST_SHRUNK = 24,
    LINES_INDENT = 4
};

struct shown_column {
    size_t index;
    size_t width;
    bool align_right;
};

struct text_layout {
    struct arena arena;
    VECTOR(const char **) waiting; // Rows wait here as text until the columns are measured.
    bool measured;
    struct shown_column shown[MOST_COLUMNS];
    size_t shown_count;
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

static struct error *write_record_lines(struct renderer *renderer, const char *lines, size_t indent)
{
    for (bool first = true; first || *lines; first = false) {
        size_t length = strcspn(lines, "\n");
        AUTO_FREE char *one = ALLOCATED(strndup(lines, length));
        text_repeat(&renderer->line, ' ', first ? 0 : indent);
        text_append_inert(&renderer->line, one);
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
        if (cells[i].kind == CELL_LINES) {
            TRY(write_record_lines(renderer, cells[i].text, width + strlen(GUTTER)));
            continue;
        }
        text_append_for_people(&renderer->line, column, cells[i]);
        if (cells[i].kind == CELL_SIZE && cells[i].integer >= (int64_t)KIB)
            text_format(&renderer->line, " (%" PRId64 " bytes)", cells[i].integer);
        TRY(write_line(renderer));
    }
    return NULL;
}

static void measure_column(struct renderer *renderer, size_t index, bool complete)
{
    struct text_layout *layout = renderer->layout;
    const struct table *table = renderer->table;
    const struct column *column = &table->columns[index];
    struct shown_column shown = {.index = index};
    vector_each (row, &layout->waiting)
        shown.width = max_u64(shown.width, display_width((*row)[index]));
    if (shown.width == 0 && complete && (column->flags & COLUMN_OPTIONAL))
        return;
    shown.align_right = column->kind >= CELL_SIZE;
    if (table->style != STYLE_BARE)
        shown.width = max_u64(shown.width, strlen(column->name));
    shown.width = max_u64(shown.width, column->flags >> COLUMN_WIDTH_SHIFT);
    layout->shown[layout->shown_count++] = shown;
}

// `placing` is COLUMN_LAST for the columns that have it, and 0 for the others.
static void measure_columns(struct renderer *renderer, unsigned placing, bool complete)
{
    for (size_t i = 0; i < renderer->table->column_count; i++) {
        const struct column *column = &renderer->table->columns[i];
        bool is_in_line =
            column->kind != CELL_LINES && !(column->flags & (COLUMN_HIDDEN | COLUMN_HEADING));
        if (is_in_line && (column->flags & COLUMN_LAST) == placing)
            measure_column(renderer, i, complete);
    }
}

static void fit_to_terminal(struct renderer *renderer)
{
    struct text_layout *layout = renderer->layout;
    size_t total = 0;
    for (size_t i = 0; i < layout->shown_count; i++)
        total += layout->shown[i].width + (i > 0 ? strlen(GUTTER) : 0);
    while (renderer->output->width > 0 && total > renderer->output->width) {
        struct shown_column *widest = NULL;
        for (struct shown_column *shown = layout->shown;
             shown < layout->shown + layout->shown_count; shown++) {
            bool shrinks = renderer->table->columns[shown->index].flags & COLUMN_SHRINKS;
            if (shrinks && shown->width > (widest ? widest->width : NARROWEST_SHRUNK))
                widest = shown;
        }
        if (!widest)
            break;
        widest->width--;
        total--;
    }
}

static void append_columns(struct renderer *renderer, const char *const *row, bool is_header)
{
    const struct text_layout *layout = renderer->layout;
    struct text *line = &renderer->line;
    for (size_t i = 0; i < layout->shown_count; i++) {
        const struct shown_column *shown = &layout->shown[i];
        const struct column *column = &renderer->table->columns[shown->index];
        const char *cell = row[shown->index];
        size_t width = display_width(cell);
        bool tinted = !is_header && column->kind == CELL_ADDRESS && width > 0;
        text_append(line, i > 0 ? GUTTER : "");
        text_repeat(line, ' ',
                    shown->align_right && width < shown->width ? shown->width - width : 0);
        set_style(renderer, tinted ? STYLE_CYAN : "");
        if (renderer->output->width > 0 && (column->flags & COLUMN_SHRINKS))
            width = text_append_shrunk(line, cell, max_u64(shown->width, NARROWEST_SHRUNK));
        else
            text_append(line, cell);
        set_style(renderer, tinted ? STYLE_PLAIN : "");
        if (i + 1 < layout->shown_count && !shown->align_right && width < shown->width)
            text_repeat(line, ' ', shown->width - width);
    }
}

static struct error *write_header(struct renderer *renderer)
{
    const struct table *table = renderer->table;
    if (table->style == STYLE_BARE)
        return NULL;
    const char *names[MOST_COLUMNS];
    for (size_t i = 0; i < table->column_count; i++)
        names[i] = table->columns[i].name;
    set_style(renderer, STYLE_BOLD);
    append_columns(renderer, names, true);
    set_style(renderer, STYLE_PLAIN);
    return write_line(renderer);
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
        text_append(&renderer->line, heading);
        set_style(renderer, STYLE_PLAIN);
        TRY(write_line(renderer));
    }
    if (changed || first)
        TRY(write_header(renderer));
    append_columns(renderer, row, false);
    TRY(write_line(renderer));
    for (size_t i = 0; i < renderer->table->column_count; i++) {
        const struct column *column = &renderer->table->columns[i];
        if (column->kind != CELL_LINES || (column->flags & COLUMN_HIDDEN) || !row[i][0])
            continue;
        text_repeat(&renderer->line, ' ', LINES_INDENT);
        TRY(write_record_lines(renderer, row[i], LINES_INDENT));
    }
    return NULL;
}

static struct error *write_waiting(struct renderer *renderer, bool complete)
{
    struct text_layout *layout = renderer->layout;
    bool first = !layout->measured;
    if (first) {
        measure_columns(renderer, 0, complete);
        measure_columns(renderer, COLUMN_LAST, complete);
        fit_to_terminal(renderer);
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

struct error *text_layout_end(struct renderer *renderer)
{
    const struct table *table = renderer->table;
    if (renderer->layout)
        TRY(write_waiting(renderer, true));
    bool cut = is_past_top(renderer, renderer->rows);
    if (!cut && (renderer->rows > 0 || !table->if_empty))
        return NULL;
    set_style(renderer, STYLE_DIM);
    if (cut)
        text_format(&renderer->line,
                    "The top %zu of %" PRIu64 " rows; add `| head %" PRIu64 "` for all.",
                    table->top, renderer->rows, renderer->rows);
    else
        text_append(&renderer->line, table->if_empty);
    set_style(renderer, STYLE_PLAIN);
    return write_line(renderer);
}
