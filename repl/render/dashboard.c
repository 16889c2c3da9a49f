// A dashboard shows a table of samples on a terminal: the latest row is redrawn in place, each
// figure with its trend.

#include <langinfo.h>

#include "repl/render/cell_text.h"
#include "repl/render/renderer.h"

enum {
    TREND_LENGTH = 30,
    LEVELS = 8,
    NAME_WIDTH = 18,
    VALUE_WIDTH = 12
};

struct dashboard {
    double history[MOST_COLUMNS][TREND_LENGTH]; // The oldest sample is first.
    size_t samples;
    size_t lines;
};

static void append_trend(struct text *line, const double *history, size_t count)
{
    static const char *const blocks[LEVELS] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    static const char *const plain[LEVELS] = {"_", ".", ",", "-", "~", "=", "*", "#"};
    const char *const *marks = string_equal(nl_langinfo(CODESET), "UTF-8") ? blocks : plain;
    double lowest = history[0];
    double highest = history[0];
    for (size_t i = 1; i < count; i++) {
        lowest = history[i] < lowest ? history[i] : lowest;
        highest = history[i] > highest ? history[i] : highest;
    }
    for (size_t i = 0; i < count; i++) {
        double height = highest > lowest ? (history[i] - lowest) / (highest - lowest) : 0;
        text_append(line, marks[(size_t)(height * (LEVELS - 1))]);
    }
}

struct error *dashboard_row(struct renderer *renderer, const struct cell *cells)
{
    if (!renderer->dashboard)
        renderer->dashboard = ALLOCATED(calloc(1, sizeof(struct dashboard)));
    struct dashboard *dashboard = renderer->dashboard;
    struct text *line = &renderer->line;
    text_truncate(line, 0);
    if (dashboard->lines > 0)
        text_format(line, "\r\033[%zuA", dashboard->lines);
    bool full = dashboard->samples == TREND_LENGTH;
    size_t place = full ? TREND_LENGTH - 1 : dashboard->samples++;

    dashboard->lines = 0;
    for (size_t i = 0; i < renderer->table->column_count; i++) {
        const struct column *column = &renderer->table->columns[i];
        if (cell_has_text(cells[i]))
            continue;
        double *history = dashboard->history[i];
        if (full)
            memmove(history, history + 1, place * sizeof(*history));
        history[place] = cells[i].kind != CELL_UNKNOWN ? cell_as_real(cells[i])
                         : place > 0                   ? history[place - 1]
                                                       : 0;
        AUTO_TEXT struct text value = {0};
        text_append_for_people(&value, column, cells[i]);
        if (value.length == 0)
            continue;
        text_format(line, "%-*s%*s  ", NAME_WIDTH, column->name, VALUE_WIDTH, value.data);
        append_trend(line, history, place + 1);
        text_append(line, "\033[K\n");
        dashboard->lines++;
    }
    return output_write(renderer->output, line);
}
