// The command `events` counts a recording's events, or lists some with their own fields.

#include "core/events/catalogue.h"
#include "core/events/instants.h"
#include "core/events/recorded_stack.h"
#include "repl/commands/live/open_ended.h"
#include "repl/commands/recorded/excerpt_options.h"

#define COUNT_COLUMNS(PUBLIC, SECRET, FOR_PEOPLE)                                                  \
    PUBLIC(event, CELL_TEXT, COLUMN_SHRINKS)                                                       \
    PUBLIC(count, CELL_COUNT, 0)
DEFINE_ROW(count_row, COUNT_COLUMNS);

#define EVENT_COLUMNS(PUBLIC, SECRET, FOR_PEOPLE)                                                  \
    PUBLIC(event, CELL_TEXT, COLUMN_SHRINKS)                                                       \
    TIME_COLUMNS(PUBLIC, SECRET, FOR_PEOPLE)                                                       \
    PUBLIC(duration_us, CELL_REAL, COLUMN_OPTIONAL)                                                \
    PUBLIC(thread, CELL_UNSIGNED, COLUMN_OPTIONAL)                                                 \
    SECRET(thread_name, CELL_TEXT, COLUMN_OPTIONAL | COLUMN_SHRINKS)                               \
    PUBLIC(virtual, CELL_BOOL, COLUMN_HIDDEN)                                                      \
    PUBLIC(function, CELL_TEXT, COLUMN_OPTIONAL | COLUMN_NAMES_MEMBER)                             \
    PUBLIC(stack, CELL_LINES, COLUMN_OPTIONAL | COLUMN_NAMES_MEMBER)
DEFINE_ROW(event_row, EVENT_COLUMNS);

enum {
    COMMON_COLUMNS = ARRAY_SIZE(COLUMN_ARRAY(EVENT_COLUMNS)),
    LAST_COLUMN = MOST_COLUMNS - 1, // It is kept for the fields that have no column.
};

static const struct table event_table = {
    .name = "events",
    COLUMNS(EVENT_COLUMNS),
    .if_empty = "No such event was recorded.",
};

static int compare_types(const void *left, const void *right)
{
    const struct catalogued_type *a = left;
    const struct catalogued_type *b = right;
    return a->count != b->count ? compare_u64(b->count, a->count)
                                : strcmp(a->name ? a->name : "", b->name ? b->name : "");
}

static struct error *count_events(struct call *call, const struct excerpt *excerpt)
{
    CLEANUP(catalogue_deinit) struct catalogue catalogue = {0};
    if (call_option(call, "stacks"))
        return call_misused(call, "--stacks goes with the events of a GLOB");
    TRY(catalogue_take(excerpt, NULL, true, &catalogue));
    vector_sort(&catalogue.types, compare_types);
    vector_each (type, &catalogue.types) {
        if (type->name && (type->count > 0 || call_option(call, "all")))
            TRY(emit(call, count_row, .event = cell_text(type->name),
                     .count = cell_count(type->count)));
    }
    return NULL;
}

struct listing {
    struct call *call;
    const char *glob;
    bool wants_stacks;
    struct column *columns;
    size_t column_count;
    bool overflows;
    struct map places; // This maps a type's address to the column of each field, or LAST_COLUMN.
    struct text stack;
    struct text others;
    struct text converted[MOST_COLUMNS];
};

static void listing_deinit(struct listing *listing)
{
    map_deinit(&listing->places);
    text_deinit(&listing->stack);
    text_deinit(&listing->others);
    array_each (text, listing->converted)
        text_deinit(text);
}

// A program may put anything in a field, even in a number, so each is secret.
static struct column field_column(const char *name, enum cell_kind kind)
{
    return (struct column){name, kind, COLUMN_OPTIONAL | (kind == CELL_TEXT ? COLUMN_SHRINKS : 0)};
}

static bool is_text(enum cell_kind kind)
{
    return kind == CELL_TEXT || kind == CELL_LINES;
}

static struct error *place_field(struct listing *listing, const struct event_field *field,
                                 size_t most_columns, uint8_t *place)
{
    const char *name = field->name;
    if (table_find_column(&event_table, name) >= 0 || string_equal(name, "table") ||
        string_equal(name, "fields"))
        name = ALLOCATED(arena_format(&listing->call->arena, "field_%s", name));
    struct table so_far = {.columns = listing->columns, .column_count = listing->column_count};
    int found = table_find_column(&so_far, name);
    if (found >= 0) {
        enum cell_kind kind = listing->columns[found].kind;
        if (kind != field->kind && (is_text(kind) || is_text(field->kind)))
            listing->columns[found] = field_column(name, CELL_TEXT);
        *place = (uint8_t)found;
    } else if (listing->column_count < most_columns) {
        *place = (uint8_t)listing->column_count;
        listing->columns[listing->column_count++] = field_column(name, field->kind);
    } else {
        *place = LAST_COLUMN;
        listing->overflows = true;
    }
    return NULL;
}

static struct error *place_type(struct listing *listing, const struct event_type *type,
                                size_t most_columns)
{
    uint8_t *places = ALLOCATED(arena_new(&listing->call->arena, uint8_t, type->field_count + 1));
    for (size_t i = 0; i < type->field_count; i++)
        TRY(place_field(listing, &type->fields[i], most_columns, &places[i]));
    return map_put(&listing->places, (uintptr_t)type, places);
}

static struct error *place_types(struct listing *listing, const struct catalogue *catalogue,
                                 bool only_with_events, size_t most_columns)
{
    listing->column_count = COMMON_COLUMNS;
    listing->overflows = false;
    vector_each (type, &catalogue->types) {
        if (only_with_events && type->count == 0)
            continue;
        vector_each (version, &type->versions)
            TRY(place_type(listing, *version, most_columns));
    }
    return NULL;
}

// Each matching type has its columns, whether or not it has events, so that a pipeline which works
// on one recording works on a quieter one too. Only if they are too many do the others make way.
static struct error *choose_columns(struct listing *listing, const struct excerpt *excerpt)
{
    struct call *call = listing->call;
    CLEANUP(catalogue_deinit) struct catalogue catalogue = {0};
    listing->columns = ALLOCATED(arena_new(&call->arena, struct column, MOST_COLUMNS));
    memcpy(listing->columns, event_table.columns, COMMON_COLUMNS * sizeof(*listing->columns));
    TRY(catalogue_take(excerpt, listing->glob, false, &catalogue));
    if (catalogue.matches == 0)
        return error_create(ERROR_NOT_FOUND,
                            "the recording knows no type of event that matches %s; `events --all` "
                            "lists them",
                            listing->glob);
    TRY(place_types(listing, &catalogue, false, LAST_COLUMN));
    if (listing->overflows && catalogue.matches > 1) {
        catalogue_deinit(&catalogue);
        TRY(catalogue_take(excerpt, listing->glob, true, &catalogue));
        TRY(place_types(listing, &catalogue, true, LAST_COLUMN));
        if (listing->overflows)
            TRY(place_types(listing, &catalogue, true, COMMON_COLUMNS));
    }
    if (listing->overflows) {
        listing->columns[listing->column_count++] = field_column("fields", CELL_LINES);
        text_append(&call->note, "These events have more fields than a table has columns, so "
                                 "`fields` lists them; a narrower GLOB gives each its column.");
    }
    call->table = event_table;
    call->table.columns = listing->columns;
    call->table.column_count = listing->column_count;
    return NULL;
}

static bool wants_type(void *context, const struct event_type *type)
{
    const struct listing *listing = context;
    return map_get(&listing->places, (uintptr_t)type);
}

static void fill_fields(struct listing *listing, const struct event *event, struct cell *cells)
{
    const uint8_t *places = map_get(&listing->places, (uintptr_t)event->type);
    text_truncate(&listing->others, 0);
    for (size_t i = 0; places && i < event->type->field_count; i++) {
        struct cell cell = event->fields[i];
        struct text *converted = &listing->converted[places[i]];
        if (cell.kind == CELL_UNKNOWN)
            continue;
        if (places[i] == LAST_COLUMN) {
            size_t start = listing->others.length;
            text_format(&listing->others, "%s = ", event->type->fields[i].name);
            text_append_cell(&listing->others, cell);
            text_end_line(&listing->others, start);
        } else if (listing->columns[places[i]].kind == CELL_TEXT && cell.kind != CELL_TEXT) {
            text_truncate(converted, 0);
            text_append_cell(converted, cell);
            cells[places[i]] = cell_text(text_string(converted));
        } else {
            cells[places[i]] = cell;
        }
    }
    if (listing->others.length > 0)
        cells[listing->column_count - 1] = cell_lines(listing->others.data);
}

static struct error *emit_event(void *context, const struct event *event)
{
    struct listing *listing = context;
    const struct occurrence *occurrence = &event->occurrence;
    const struct event_stack *stack = occurrence->stack;
    struct timestamp time;
    timestamp_from_epoch(occurrence->time_ns, &time);
    text_truncate(&listing->stack, 0);
    if (listing->wants_stacks)
        text_append_event_stack(&listing->stack, stack);
    struct event_row row = {
        .event = cell_text(event->type->name),
        .time = cell_text(time.full),
        .shown_utc = cell_text(time.clock),
        .duration_us = cell_if(occurrence->duration_ns.kind != CELL_UNKNOWN,
                               cell_real(cell_as_real(occurrence->duration_ns) / NS_PER_US)),
        .function = cell_text(stack && stack->count ? stack->frames[0].source.function : NULL),
        .stack = cell_lines(listing->stack.length ? listing->stack.data : NULL)};
    if (occurrence->thread) {
        row.thread = cell_unsigned(occurrence->thread->id);
        row.thread_name = cell_text(occurrence->thread->name);
        row.virtual = cell_bool(occurrence->thread->is_virtual);
    }
    fill_fields(listing, event, row.cells);
    TRY(text_check(&listing->stack));
    TRY(text_check(&listing->others));
    return emit_row(listing->call, row.cells);
}

static struct error *run_events(struct call *call)
{
    struct excerpt excerpt;
    TRY(call_excerpt(call, &excerpt));
    if (!call_word(call, 0))
        return count_events(call, &excerpt);
    if (call_option(call, "all"))
        return call_misused(call, "--all goes with the counts, which take no GLOB");
    CLEANUP(listing_deinit)
    struct listing listing = {
        .call = call, .glob = call_word(call, 0), .wants_stacks = call_option(call, "stacks")};
    TRY(choose_columns(&listing, &excerpt));
    return excerpt_each_event(&excerpt,
                              &(struct event_query){true, true, wants_type, emit_event, &listing});
}

const struct command command_events = {
    .name = "events",
    .operands = "[GLOB]",
    .operand = OPERAND_WORD,
    .most_words = 1,
    .options =
        {
            SPAN_OPTIONS,
            {"thread", "GLOB", "only the threads of this name or id", OPERAND_WORD},
            {"stacks", NULL, "with each event's stack", OPERAND_NONE},
            {"all", NULL, "also count the types that have no events", OPERAND_NONE},
        },
    .summary = "How many events of each type a recording has, or those of some types",
    .help =
        "GLOB matches a type's name, or what follows a dot or slash in it. Its rows have event, "
        "time, duration_us, thread, thread_name, virtual, function (the innermost) and stack, "
        "and then the event's own fields; one that has such a name becomes field_NAME. They "
        "come in the file's order, and `sort time` puts them in that of time.",
    .example = "events GarbageCollection | sort -duration_us | head 5",
    .table = {COLUMNS(COUNT_COLUMNS), .if_empty = "No event was recorded."},
    .also_reads = READS_RECORDING,
    .pause = PAUSE_NEVER,
    .run = run_events,
};
