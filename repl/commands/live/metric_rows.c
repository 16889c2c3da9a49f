#include "repl/commands/live/metric_rows.h"

#include <math.h>
#include <stdio.h>

#include "repl/commands/live/open_ended.h"

// A program may put anything in its attributes.
#define METRIC_COLUMNS(PUBLIC, SECRET, FOR_PEOPLE)                                                 \
    PUBLIC(time, CELL_TEXT, COLUMN_HIDDEN)                                                         \
    FOR_PEOPLE(shown_utc, "utc", CELL_TEXT, COLUMN_HEADING)                                        \
    PUBLIC(source, CELL_TEXT, COLUMN_HIDDEN)                                                       \
    PUBLIC(name, CELL_TEXT, COLUMN_HIDDEN)                                                         \
    SECRET(attributes, CELL_TEXT, COLUMN_HIDDEN)                                                   \
    PUBLIC(kind, CELL_TEXT, COLUMN_HIDDEN)                                                         \
    PUBLIC(value, CELL_REAL, COLUMN_HIDDEN)                                                        \
    FOR_PEOPLE(shown_value, "value", CELL_REAL, COLUMN_WIDTH(14))                                  \
    PUBLIC(rate, CELL_REAL, COLUMN_HIDDEN)                                                         \
    FOR_PEOPLE(shown_rate, "rate", CELL_REAL, COLUMN_OPTIONAL | COLUMN_WIDTH(12))                  \
    PUBLIC(unit, CELL_TEXT, COLUMN_OPTIONAL | COLUMN_WIDTH(13))                                    \
    PUBLIC(count, CELL_COUNT, COLUMN_HIDDEN)                                                       \
    PUBLIC(p50, CELL_REAL, COLUMN_HIDDEN)                                                          \
    PUBLIC(p95, CELL_REAL, COLUMN_HIDDEN)                                                          \
    PUBLIC(p99, CELL_REAL, COLUMN_HIDDEN)                                                          \
    FOR_PEOPLE(shown_counter, "counter", CELL_TEXT, 0)
DEFINE_ROW(metric_row, METRIC_COLUMNS);

static const struct table metric_table = {COLUMNS(METRIC_COLUMNS)};

void metric_rows_begin(struct call *call)
{
    call->table.columns = metric_table.columns;
    call->table.column_count = metric_table.column_count;
    call->table.style = STYLE_COLUMNS;
}

// People get whole numbers from a thousand on, and else four digits.
static struct cell rounded(struct cell number)
{
    char digits[32];
    snprintf(digits, sizeof(digits), "%.4g", number.real);
    number.real = fabs(number.real) < 1000 ? strtod(digits, NULL) : round(number.real);
    return number;
}

static void append_counter(struct text *shown, const struct counter_reading *reading,
                           const struct text *attributes)
{
    counter_append_full_name(reading, shown);
    if (attributes->length)
        text_format(shown, " [%s]", attributes->data);
    if (counter_is_change(reading))
        text_append(shown, ": its change");
    if (reading->kind == COUNTER_DISTRIBUTION) {
        text_append(shown, ": the sum of ");
        text_append_grouped(shown, reading->count);
    }
    for (size_t i = 0; i < COUNTER_QUANTILES; i++) {
        if (reading->quantiles[i].kind != CELL_UNKNOWN)
            text_format(shown, ", q%s %.4g", COUNTER_QUANTILE_NAMES[i],
                        cell_as_real(reading->quantiles[i]));
    }
}

static struct error *emit_series(struct call *call, const struct series *series,
                                 const struct timestamp *time)
{
    static const char *const kinds[] = {[COUNTER_GAUGE] = "gauge",
                                        [COUNTER_LEVEL] = "level",
                                        [COUNTER_TOTAL] = "total",
                                        [COUNTER_DISTRIBUTION] = "distribution"};
    const struct counter_reading *reading = &series->latest;
    AUTO_TEXT struct text attributes = {0};
    AUTO_TEXT struct text shown = {0};
    for (size_t i = 0; i < reading->attribute_count; i++)
        text_format(&attributes, "%s%s=%s", i ? "," : "", reading->attributes[i].key,
                    reading->attributes[i].value);
    append_counter(&shown, reading, &attributes);
    return emit(call, metric_row, .time = cell_text(time->full),
                .shown_utc = cell_text(time->clock), .source = cell_text(reading->source),
                .name = cell_text(reading->name), .attributes = cell_text(attributes.data),
                .kind = cell_text(counter_is_change(reading) ? "change" : kinds[reading->kind]),
                .value = cell_real(reading->value),
                .shown_value = rounded(cell_real(reading->value)), .rate = series->rate,
                .shown_rate = rounded(series->rate),
                .unit = cell_if(*reading->unit, cell_text(reading->unit)),
                .count = cell_if(reading->kind == COUNTER_DISTRIBUTION, cell_count(reading->count)),
                .p50 = reading->quantiles[0], .p95 = reading->quantiles[1],
                .p99 = reading->quantiles[2], .shown_counter = cell_text(shown.data));
}

struct error *metric_rows_emit(struct call *call, const struct metrics_view *view, uint64_t time_ns)
{
    struct timestamp time;
    timestamp_from_monotonic(time_ns, &time);
    vector_each (series, &view->series) {
        if (!series->is_duplicate)
            TRY(emit_series(call, series, &time));
    }
    return NULL;
}

struct error *metric_rows_emit_recorded(struct call *call, const struct timestamp *time,
                                        const char *counter, double value)
{
    AUTO_FREE char *copy = ALLOCATED(strdup(counter));
    char *attributes = copy;
    char *name = strsep(&attributes, "{");
    char *slash = strchr(name, '/');
    if (attributes && string_ends_with(attributes, "}"))
        attributes[strlen(attributes) - 1] = '\0';
    if (slash)
        *slash = '\0';
    return emit(call, metric_row, .time = cell_text(time->full),
                .shown_utc = cell_text(time->clock), .source = cell_if(slash, cell_text(name)),
                .name = cell_text(slash ? slash + 1 : name), .attributes = cell_text(attributes),
                .value = cell_real(value), .shown_value = rounded(cell_real(value)),
                .shown_counter = cell_text(counter));
}
