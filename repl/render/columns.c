#include "repl/render/columns.h"

#include "repl/render/cell_text.h"
#include "repl/render/shorten.h"

enum {
    // A cell that is no wider than this is never too long to be aligned with the others.
    ALWAYS_ALIGNED = 60,
    // Padding every row by this much is better than having some of them out of line.
    HARMLESS_PADDING = 24,
    METHOD_WIDTH = 32, // Most methods fit this width, with their classes.
    COMFORTABLE_WIDTH = 24,
    NARROW_WIDTH = 12,
    NARROWEST_WIDTH = 8,
    ADDRESS_WIDTH = sizeof("0x0123456789abcdef...") - 1,
};

// Columns give up their width in these steps, each of which goes further than the one before.
enum squeeze {
    SQUEEZE_MODULES,
    SQUEEZE_NAMESPACES,
    SQUEEZE_ALL_BUT_METHODS,
    SQUEEZE_LONG_METHODS,
    SQUEEZE_ALL, // This step is taken only when no column is left to drop.
    SQUEEZE_COUNT
};

struct measures {
    size_t widest;
    size_t least[SQUEEZE_COUNT]; // Each step leaves the column at least this wide.
};

typedef size_t cell_measure(const char *cell, unsigned flags);

static size_t whole_width(const char *cell, unsigned flags)
{
    (void)flags;
    return display_width(cell);
}

static int compare_widths(const void *left, const void *right)
{
    return compare_u64(*(const size_t *)left, *(const size_t *)right);
}

// The result is the width of the widest cell, leaving out those that are far wider than three
// quarters of the cells are. `widths` has room for every row, and is left sorted.
static size_t usual_width(const struct sample *sample, size_t index, cell_measure *measure,
                          size_t *widths)
{
    for (size_t i = 0; i < sample->count; i++)
        widths[i] = measure(sample->rows[i][index], sample->table->columns[index].flags);
    qsort(widths, sample->count, sizeof(*widths), compare_widths);
    size_t last = (sample->count - 1) * 3 / 4;
    size_t limit = max_u64(ALWAYS_ALIGNED, widths[last] + widths[last] / 4);
    while (last + 1 < sample->count && widths[last + 1] <= limit)
        last++;
    return widths[last];
}

static enum overflow choose_overflow(const struct sample *sample, const struct column *column)
{
    // A script's column may have no kind, and then holds anything.
    if (column->kind != CELL_TEXT && column->kind != CELL_UNKNOWN)
        return OVERFLOW_STAYS;
    if (column->flags & COLUMN_NAMES_CODE)
        return OVERFLOW_IS_SHORTENED;
    // A bare table may be text to copy, into which no line's end must come.
    if (sample->table->style == STYLE_BARE)
        return column->flags & COLUMN_SHRINKS ? OVERFLOW_IS_SHORTENED : OVERFLOW_STAYS;
    bool is_only_row = sample->is_whole && sample->count == 1;
    return (column->flags & COLUMN_SHRINKS) && !is_only_row ? OVERFLOW_IS_SHORTENED
                                                            : OVERFLOW_IS_FOLDED;
}

// No step makes a column narrower than this. A cell that is folded needs room for its words, and an
// address that is cut cannot be pasted.
static size_t narrowest_width(const struct sample *sample, const struct shown_column *shown)
{
    const struct column *column = &sample->table->columns[shown->index];
    if (shown->overflow == OVERFLOW_STAYS)
        return SIZE_MAX;
    size_t width = shown->overflow == OVERFLOW_IS_FOLDED ? COMFORTABLE_WIDTH : NARROWEST_WIDTH;
    for (size_t i = 0; i < sample->count; i++) {
        if (string_starts_with(sample->rows[i][shown->index], "0x"))
            width = max_u64(width, ADDRESS_WIDTH);
    }
    return max_u64(width, strlen(column->name));
}

// The longest tenth of the names is not worth the room that other columns would lose to it.
static size_t usual_essence(const struct sample *sample, size_t index, size_t *widths)
{
    size_t usual = usual_width(sample, index, width_of_essence, widths);
    return min_u64(usual, widths[sample->count * 9 / 10]);
}

static void find_least_widths(const struct sample *sample, const struct shown_column *shown,
                              size_t *widths, size_t *least)
{
    unsigned flags = sample->table->columns[shown->index].flags;
    size_t essence = flags & COLUMN_NAMES_CODE ? usual_essence(sample, shown->index, widths) : 0;
    bool is_member = flags & COLUMN_NAMES_MEMBER;
    least[SQUEEZE_MODULES] = flags & COLUMN_NAMES_MODULE
                                 ? usual_width(sample, shown->index, width_with_initials, widths)
                                 : SIZE_MAX;
    least[SQUEEZE_NAMESPACES] = max_u64(COMFORTABLE_WIDTH, essence);
    least[SQUEEZE_ALL_BUT_METHODS] = max_u64(NARROW_WIDTH, is_member ? essence : 0);
    least[SQUEEZE_LONG_METHODS] = is_member ? METHOD_WIDTH : NARROW_WIDTH;
    least[SQUEEZE_ALL] = 0;
    size_t narrowest = narrowest_width(sample, shown);
    for (size_t step = 0; step < SQUEEZE_COUNT; step++)
        least[step] = max_u64(least[step], narrowest);
}

static size_t total_width(const struct shown_columns *columns)
{
    size_t total = 0;
    for (size_t i = 0; i < columns->count; i++)
        total += columns->items[i].width + (i > 0 ? strlen(GUTTER) : 0);
    return total;
}

// The widest of the columns that can still give is the one that does.
static void squeeze(struct shown_columns *columns, const struct measures *measures,
                    enum squeeze step, size_t width)
{
    for (size_t total = total_width(columns); total > width; total--) {
        struct shown_column *widest = NULL;
        for (size_t i = 0; i < columns->count; i++) {
            struct shown_column *shown = &columns->items[i];
            if (shown->width > measures[i].least[step] && (!widest || shown->width > widest->width))
                widest = shown;
        }
        if (!widest)
            return;
        widest->width--;
    }
}

// Long cells use whatever room is left. If that is little, their columns get it, and stay aligned.
static void share_out_room(struct shown_columns *columns, const struct measures *measures,
                           size_t width)
{
    size_t total = total_width(columns);
    size_t room = total < width && width - total <= HARMLESS_PADDING ? width - total : 0;
    for (size_t before = 0; room != before;) {
        before = room;
        for (size_t i = 0; i < columns->count && room > 0; i++) {
            if (columns->items[i].width < measures[i].widest) {
                columns->items[i].width++;
                room--;
            }
        }
    }
}

// This drops the first column that can be spared, and says whether there was one.
static bool drop_column(const struct table *table, struct shown_columns *columns,
                        struct measures *measures)
{
    size_t kept = 0;
    bool has_dropped = false;
    for (size_t i = 0; i < columns->count; i++) {
        if (!has_dropped && (table->columns[columns->items[i].index].flags & COLUMN_EXPENDABLE)) {
            has_dropped = columns->is_dropped[columns->items[i].index] = true;
            continue;
        }
        columns->items[kept] = columns->items[i];
        measures[kept++] = measures[i];
    }
    columns->count = kept;
    return has_dropped;
}

static void fit(const struct table *table, struct shown_columns *columns, struct measures *measures,
                size_t width)
{
    struct shown_columns unsqueezed = *columns;
    do {
        *columns = unsqueezed;
        for (enum squeeze step = 0; step < SQUEEZE_ALL; step++)
            squeeze(columns, measures, step, width);
    } while (total_width(columns) > width && drop_column(table, &unsqueezed, measures));
    squeeze(columns, measures, SQUEEZE_ALL, width);
    share_out_room(columns, measures, width);
}

// `placing` is COLUMN_LAST for the columns that have it, and 0 for the others.
static void add_columns(const struct sample *sample, unsigned placing, size_t *widths,
                        struct shown_columns *columns, struct measures *measures)
{
    const struct table *table = sample->table;
    for (size_t i = 0; i < table->column_count; i++) {
        const struct column *column = &table->columns[i];
        if (column->kind == CELL_LINES || (column->flags & (COLUMN_HIDDEN | COLUMN_HEADING)) ||
            (column->flags & COLUMN_LAST) != placing)
            continue;
        size_t width = usual_width(sample, i, whole_width, widths);
        size_t widest = widths[sample->count - 1];
        if (widest == 0 && sample->is_whole && (column->flags & COLUMN_OPTIONAL))
            continue;
        if (table->style != STYLE_BARE)
            width = max_u64(width, strlen(column->name));
        measures[columns->count].widest = widest;
        columns->items[columns->count++] = (struct shown_column){
            .index = i,
            .width = max_u64(width, column->flags >> COLUMN_WIDTH_SHIFT),
            .align_right = column->kind >= CELL_SIZE,
            .overflow = choose_overflow(sample, column),
        };
    }
}

struct error *columns_lay_out(const struct sample *sample, size_t width,
                              struct shown_columns *columns)
{
    struct measures measures[MOST_COLUMNS] = {0};
    *columns = (struct shown_columns){0};
    if (sample->count == 0)
        return NULL;
    AUTO_FREE size_t *widths = ALLOCATED(calloc(sample->count, sizeof(*widths)));
    add_columns(sample, 0, widths, columns, measures);
    add_columns(sample, COLUMN_LAST, widths, columns, measures);
    if (width == 0)
        return NULL;
    for (size_t i = 0; i < columns->count; i++) {
        struct shown_column *shown = &columns->items[i];
        find_least_widths(sample, shown, widths, measures[i].least);
        shown->width = min_u64(shown->width, width);
    }
    fit(sample->table, columns, measures, width);
    return NULL;
}
