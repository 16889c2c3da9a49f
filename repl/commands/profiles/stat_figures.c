#include "repl/commands/profiles/stat_figures.h"

#include <math.h>

#include "core/base/clock.h"

static void add_ratio(struct figures *figures, const char *name, int amount, int divisor,
                      double factor)
{
    figures->all[figures->count++] =
        (struct figure){.name = name, .amount = amount, .divisor = divisor, .factor = factor};
}

struct error *figures_init(struct figures *figures, const struct counter_set *set,
                           struct arena *arena)
{
    int cycles = counter_set_find(set, "cycles");
    add_ratio(figures, "seconds", AMOUNT_TIME, AMOUNT_ONE, 1.0 / NS_PER_SECOND);
    for (int i = 0; i < (int)set->count; i++) {
        char *name = ALLOCATED(arena_string(arena, set->counters[i].name));
        for (char *dash; (dash = strchr(name, '-'));)
            *dash = '_';
        if (string_equal(name, "task_clock")) {
            add_ratio(figures, "cpu_seconds", i, AMOUNT_ONE, 1.0 / NS_PER_SECOND);
            add_ratio(figures, "cpu_percent", i, AMOUNT_TIME, 100);
        } else {
            add_ratio(figures, name, i, AMOUNT_ONE, 1);
        }
        if (string_equal(name, "instructions") && cycles >= 0)
            add_ratio(figures, "instructions_per_cycle", i, cycles, 1);
    }
    return NULL;
}

static bool is_count(const struct figure *figure)
{
    return figure->divisor == AMOUNT_ONE && figure->factor == 1;
}

// This and the next give NAN for what is unknown.
static double amount_in(const struct counts *span, int amount)
{
    if (amount < 0)
        return amount == AMOUNT_TIME ? (double)span->time_ns : 1;
    return span->counts[amount].kind == CELL_UNKNOWN ? NAN : (double)span->counts[amount].bits;
}

static double value_in(const struct counts *span, const struct figure *figure)
{
    double divisor = amount_in(span, figure->divisor);
    return divisor > 0 ? figure->factor * amount_in(span, figure->amount) / divisor : NAN;
}

static struct cell rounded(double value, int decimals)
{
    return cell_if(!isnan(value), cell_real(round(value * pow(10, decimals)) / pow(10, decimals)));
}

struct row {
    struct call *call;
    struct cell cells[MOST_COLUMNS];
    size_t count;
};

static struct error *add_cell(struct row *row, struct column column, struct cell cell)
{
    if (row->call->rows == 0 && row->count == 0)
        row->call->table.column_count = 0;
    column.flags |= COLUMN_PUBLIC;
    row->cells[row->count++] = cell;
    return row->call->rows == 0 ? call_add_column(row->call, column) : NULL;
}

static struct error *add_figure(struct row *row, const struct figures *figures,
                                const struct figure *figure, double value, unsigned flags)
{
    if (!is_count(figure))
        return add_cell(row, (struct column){figure->name, CELL_REAL, flags},
                        rounded(value, figure->divisor == AMOUNT_ONE ? figures->decimals : 2));
    return add_cell(row, (struct column){figure->name, CELL_COUNT, flags},
                    isnan(value) ? cell_unknown() : cell_count((uint64_t)round(value)));
}

struct error *figures_emit(const struct figures *figures, struct call *call,
                           const struct counts *span)
{
    struct row row = {.call = call};
    for (const struct figure *each = figures->all; each < figures->all + figures->count; each++)
        TRY(add_figure(&row, figures, each, value_in(span, each), 0));
    return emit_row(call, row.cells);
}

struct error *figures_emit_interval(const struct figures *figures, struct call *call,
                                    const struct counts *span, uint64_t elapsed_ns)
{
    struct row row = {.call = call};
    TRY(add_cell(&row, (struct column){"elapsed", CELL_REAL, 0},
                 rounded((double)elapsed_ns / NS_PER_SECOND, figures->decimals)));
    for (const struct figure *each = figures->all; each < figures->all + figures->count; each++) {
        // People are spared a column that will never have a value.
        bool is_missing = isnan(amount_in(span, each->amount));
        TRY(add_figure(&row, figures, each, value_in(span, each), is_missing ? COLUMN_HIDDEN : 0));
    }
    return emit_row(call, row.cells);
}

void figures_add_run(struct figures *figures, const struct counts *span)
{
    for (struct figure *each = figures->all; each < figures->all + figures->count; each++) {
        double value = value_in(span, each);
        double step = value - each->mean;
        each->mean += step / (double)++each->runs;
        each->squares += step * (value - each->mean);
    }
}

// This is the standard error of the mean, as a share of it, which is what `perf stat -r` shows.
static double spread_percent(const struct figure *figure)
{
    double runs = (double)figure->runs;
    if (figure->runs < 2)
        return NAN;
    return figure->mean == 0 ? 0 : 100 * sqrt(figure->squares / (runs - 1) / runs) / figure->mean;
}

struct error *figures_emit_means(const struct figures *figures, struct call *call)
{
    struct row row = {.call = call};
    TRY(add_cell(&row, (struct column){"runs", CELL_COUNT, 0}, cell_count(figures->all[0].runs)));
    for (const struct figure *each = figures->all; each < figures->all + figures->count; each++) {
        AUTO_TEXT struct text name = {0};
        text_format(&name, "%s_spread", each->name);
        TRY(add_figure(&row, figures, each, each->mean, 0));
        TRY(add_cell(
            &row,
            (struct column){ALLOCATED(text_keep(&name, &call->arena)), CELL_REAL, COLUMN_OPTIONAL},
            rounded(spread_percent(each), 2)));
    }
    return emit_row(call, row.cells);
}
