#include "runtimes/hotspot/jfr/events.h"

#include <inttypes.h>

#include "runtimes/hotspot/jfr/survey.h"

enum {
    DEEPEST_COLUMN = 3,
    MOST_COLUMNS = 1 << 12,
    MOST_REFERRERS = 1 << 10,
    LONGEST_LIST = 1 << 20, // Items are added to an array's text until it has so many bytes.
};

// The occurrence has these, so they are no columns.
static bool is_common(const struct jfr_class *event, const struct jfr_field *field)
{
    return field->member == M_startTime || field->member == M_duration ||
           field->member == M_stackTrace ||
           (field->member != M_OTHER && field->member == event->thread_member);
}

static bool is_list(const struct jfr_field *field)
{
    return field->is_array || field->class->role == ROLE_STACK ||
           field->class->role == ROLE_REFERRER;
}

// This says whether the field gives a column for each field of its own.
static bool is_spread(const struct jfr_field *field, unsigned depth)
{
    return field->class->form == FORM_RECORD && !is_list(field) &&
           !jfr_class_has_name(field->class) && depth < DEEPEST_COLUMN;
}

static enum cell_kind kind_of_item(const struct jfr_field *field)
{
    static const enum cell_kind of_unit[] = {[UNIT_BYTES] = CELL_SIZE,
                                             [UNIT_ADDRESS] = CELL_ADDRESS,
                                             [UNIT_SPAN] = CELL_REAL,
                                             [UNIT_INSTANT] = CELL_TEXT};
    enum jfr_form form = field->is_pooled ? FORM_RECORD : field->class->form;
    if (form == FORM_RECORD || form == FORM_STRING || form == FORM_CHAR)
        return CELL_TEXT;
    if (form == FORM_FLOAT || form == FORM_DOUBLE)
        return CELL_REAL;
    if (form == FORM_BOOLEAN)
        return CELL_BOOL;
    if (field->unit != UNIT_NONE)
        return of_unit[field->unit];
    return field->is_unsigned && form == FORM_LONG ? CELL_UNSIGNED : CELL_INTEGER;
}

static bool is_integer(const struct jfr_field *field)
{
    enum jfr_form form = field->class->form;
    return !field->is_pooled && (form == FORM_BYTE || form > FORM_CHAR);
}

struct columns {
    struct jfr_schema *schema;
    VECTOR(struct event_field) list;
    struct text path;

    // Nested classes multiply their fields, so a schema gets as many as its size can justify.
    size_t budget;
};

static void columns_deinit(struct columns *columns)
{
    vector_deinit(&columns->list);
    text_deinit(&columns->path);
}

static struct error *add_columns(struct columns *columns, const struct jfr_class *class,
                                 unsigned depth)
{
    size_t prefix = columns->path.length;
    for (size_t i = 0; i < class->field_count; i++) {
        const struct jfr_field *field = &class->fields[i];
        if (depth == 0 && is_common(class, field))
            continue;
        if (columns->list.count == MOST_COLUMNS || columns->budget-- == 0)
            return jfr_limit_passed("nested fields in an event", columns->list.count);
        text_truncate(&columns->path, prefix);
        text_append(&columns->path, field->name);
        if (is_spread(field, depth)) {
            text_append_char(&columns->path, '_');
            TRY(add_columns(columns, field->class, depth + 1));
            continue;
        }
        if (field->unit == UNIT_SPAN && is_integer(field))
            text_append(&columns->path, "_us");
        const char *name = ALLOCATED(text_keep(&columns->path, &columns->schema->arena));
        TRY(vector_push(
            &columns->list,
            (struct event_field){name, is_list(field) ? CELL_LINES : kind_of_item(field)}));
    }
    return NULL;
}

static struct error *make_type(struct jfr_recording *recording, struct columns *columns,
                               const struct jfr_class *class, struct event_type *type)
{
    columns->list.count = 0;
    text_truncate(&columns->path, 0);
    TRY(add_columns(columns, class, 0));
    const struct event_type *first = map_get_name(&recording->type_indexes, class->name);
    *type = (struct event_type){.name = class->name,
                                .index = first ? first->index : recording->type_indexes.count,
                                .field_count = columns->list.count};
    if (type->field_count > 0)
        type->fields = ALLOCATED(arena_copy(&columns->schema->arena, columns->list.items,
                                            type->field_count, sizeof(*type->fields)));
    return first ? NULL : map_put_name(&recording->type_indexes, class->name, type);
}

static struct error *make_types(struct jfr_recording *recording, struct jfr_schema *schema)
{
    CLEANUP(columns_deinit)
    struct columns columns = {.schema = schema, .budget = schema->source.size};
    struct event_type *types =
        ALLOCATED(arena_new(&schema->arena, struct event_type, schema->classes.count));
    vector_each (class, &schema->classes) {
        if (class->is_event)
            TRY(make_type(recording, &columns, class, &types[class->index]));
    }
    schema->types = types;
    return NULL;
}

struct listing {
    const struct event_query *query;
    struct jfr_recording *recording;
    struct jfr_reader *reader;

    // These have an item for each column.
    struct cell *cells;
    struct text *texts;
    size_t column;
};

static void listing_deinit(struct listing *listing)
{
    for (size_t i = 0; listing->texts && i < MOST_COLUMNS; i++)
        text_deinit(&listing->texts[i]);
    free(listing->texts);
    free(listing->cells);
}

static struct cell instant_cell(const struct jfr_reader *reader, const struct jfr_field *field,
                                uint64_t item, struct text *text)
{
    uint64_t time_ns = 0;
    if (!field->unit_ns)
        time_ns = jfr_ticks_to_time(&reader->chunk->clock, item);
    else if (__builtin_mul_overflow(item, field->unit_ns, &time_ns))
        return cell_unknown();
    struct timespec time = timespec_from_ns(time_ns);
    struct tm parts;
    char seconds[sizeof("2000-01-01T00:00:00")];
    gmtime_r(&time.tv_sec, &parts);
    strftime(seconds, sizeof(seconds), "%FT%T", &parts);
    text_format(text, "%s.%09ldZ", seconds, time.tv_nsec);
    return cell_text(text_string(text));
}

// By JFR's convention the least value of an int or a long says that there is none, and the greatest
// span is for ever.
static struct cell integer_cell(const struct jfr_reader *reader, const struct jfr_field *field,
                                uint64_t item, struct text *text)
{
    int64_t number = (int64_t)item;
    bool is_time = field->unit == UNIT_SPAN || field->unit == UNIT_INSTANT;
    if ((number == INT64_MIN && (is_time || !field->is_unsigned)) ||
        (number == INT32_MIN && field->class->form == FORM_INT) || (number == INT64_MAX && is_time))
        return cell_unknown();
    if (field->unit == UNIT_BYTES && field->is_unsigned && number < 0)
        return cell_unknown();
    if (field->unit == UNIT_INSTANT)
        return instant_cell(reader, field, item, text);
    if (field->unit != UNIT_SPAN)
        return (struct cell){.kind = kind_of_item(field), .bits = item};
    double unit_ns = field->unit_ns ? (double)field->unit_ns : reader->chunk->clock.ns_per_tick;
    return cell_real((double)number * unit_ns / (double)NS_PER_US);
}

// A float is given as the shortest decimal that stands for it, so 0.1 stays 0.1.
static struct cell real_cell(const struct jfr_field *field, uint64_t item, struct text *text)
{
    struct cell cell = {.kind = CELL_REAL, .bits = item};
    if (field->class->form == FORM_DOUBLE || !__builtin_isfinite(cell.real))
        return cell;
    text_append_real(text, cell.real, true);
    return cell_real(strtod(text_string(text), NULL));
}

static struct cell item_cell(struct jfr_reader *reader, const struct jfr_field *field,
                             uint64_t item, struct text *text)
{
    text_truncate(text, 0);
    if (is_integer(field))
        return integer_cell(reader, field, item, text);
    switch (field->is_pooled ? FORM_RECORD : field->class->form) {
    case FORM_BOOLEAN:
        return cell_bool(item);
    case FORM_FLOAT:
    case FORM_DOUBLE:
        return real_cell(field, item, text);
    case FORM_CHAR:
        text_append_utf8(text, (uint32_t)item);
        return cell_text(text_string(text));
    default:
        return cell_text(jfr_name_item(reader, field, item, text));
    }
}

static void append_items(struct jfr_reader *reader, const struct jfr_field *field, size_t offset,
                         struct text *lines)
{
    AUTO_TEXT struct text text = {0};
    struct cursor cursor = cursor_at(reader->chunk->bytes, offset);
    uint64_t left = jfr_count(&cursor);
    for (; left > 0 && !cursor.overrun && lines->length < LONGEST_LIST; left--) {
        size_t start = lines->length;
        text_append_cell(lines, item_cell(reader, field, jfr_take_item(&cursor, field, 0), &text));
        text_end_line(lines, start);
    }
    if (left > 0)
        text_format(lines, "(%" PRIu64 " more)\n", left);
}

static void append_frames(const struct event_stack *stack, struct text *lines)
{
    for (size_t i = 0; i < stack->count && lines->length < LONGEST_LIST; i++) {
        size_t start = lines->length;
        text_append(lines, stack->frames[i].source.function);
        text_end_line(lines, start);
    }
}

// Each line is an object that keeps the one before it alive, and its field or element.
static void append_referrers(struct jfr_reader *reader, struct jfr_record *referrer,
                             struct text *lines)
{
    struct jfr_record object;
    struct jfr_record array;
    for (size_t i = 0; i < MOST_REFERRERS && lines->length < LONGEST_LIST &&
                       jfr_follow(reader, referrer, M_object, &object);
         i++) {
        if (jfr_amount(referrer, M_skip))
            text_format(lines, "(%" PRIu64 " more)\n", jfr_amount(referrer, M_skip));
        size_t start = lines->length;
        text_append(lines, jfr_text(reader, &object, M_type) ?: "?");
        const char *field = jfr_text(reader, referrer, M_field);
        if (field)
            text_format(lines, ".%s", field);
        else if (jfr_follow(reader, referrer, M_array, &array))
            text_format(lines, " at %" PRIu64, jfr_amount(&array, M_index));
        text_end_line(lines, start);
        if (!jfr_follow(reader, &object, M_referrer, referrer))
            break;
    }
}

// The result is false if the constant is missing.
static bool find_value(struct jfr_reader *reader, const struct jfr_field *field, uint64_t item,
                       size_t *offset)
{
    const struct jfr_constant *constant =
        field->is_pooled ? jfr_find_constant(reader, field->class, item) : NULL;
    *offset = constant ? constant->offset : item;
    return constant || !field->is_pooled;
}

static struct cell list_cell(struct jfr_reader *reader, const struct jfr_field *field,
                             uint64_t item, struct text *lines)
{
    const struct event_stack *stack;
    struct jfr_record referrer;
    size_t offset;
    text_truncate(lines, 0);
    if (field->is_array)
        append_items(reader, field, item, lines);
    else if ((stack = jfr_stack(reader, field, item)))
        append_frames(stack, lines);
    else if (field->class->role == ROLE_REFERRER && find_value(reader, field, item, &offset) &&
             jfr_read_record(reader, field->class, offset, &referrer))
        append_referrers(reader, &referrer, lines);
    else
        return cell_unknown();
    return cell_lines(text_string(lines));
}

// This goes through the fields as add_columns() does. Without a cursor, their cells are unknown.
static void fill_cells(struct listing *listing, const struct jfr_class *class,
                       struct cursor *cursor, unsigned depth)
{
    struct jfr_reader *reader = listing->reader;
    for (size_t i = 0; i < class->field_count; i++) {
        const struct jfr_field *field = &class->fields[i];
        uint64_t item = cursor ? jfr_take_field(cursor, field, 0) : 0;
        bool is_known = cursor && !cursor->overrun;
        if (depth == 0 && is_common(class, field))
            continue;
        if (is_spread(field, depth)) {
            size_t offset = 0;
            is_known = is_known && find_value(reader, field, item, &offset);
            struct cursor inner = cursor_at(reader->chunk->bytes, offset);
            fill_cells(listing, field->class, is_known ? &inner : NULL, depth + 1);
            continue;
        }
        struct text *text = &listing->texts[listing->column];
        listing->cells[listing->column++] =
            is_known ? (is_list(field) ? list_cell : item_cell)(reader, field, item, text)
                     : cell_unknown();
        jfr_reader_fail(reader, text_check(text));
    }
}

static struct error *choose_types(void *context, const struct jfr_chunk *chunk, bool *visited)
{
    const struct listing *listing = context;
    const struct event_query *query = listing->query;
    struct jfr_schema *schema = chunk->schema;
    if (!schema->types)
        TRY(make_types(listing->recording, schema));
    vector_each (class, &schema->classes)
        visited[class->index] =
            class->is_event && query->wants_type(query->context, &schema->types[class->index]);
    return NULL;
}

static struct error *give_event(void *context, struct jfr_reader *reader,
                                const struct jfr_record *record)
{
    struct listing *listing = context;
    struct event event = {.type = &reader->chunk->schema->types[record->class->index]};
    if (listing->query->wants_fields) {
        struct cursor cursor = cursor_at(reader->chunk->bytes, record->offset);
        listing->reader = reader;
        listing->column = 0;
        fill_cells(listing, record->class, &cursor, 0);
        event.fields = listing->cells;
    }
    jfr_read_occurrence(reader, record, listing->query->wants_stacks, &event.occurrence);
    return reader->failure ? NULL : listing->query->visit(listing->query->context, &event);
}

struct error *jfr_each_event(void *instance, const struct event_query *query,
                             struct partial *partial)
{
    CLEANUP(listing_deinit) struct listing listing = {.query = query, .recording = instance};
    listing.cells = ALLOCATED(calloc(MOST_COLUMNS, sizeof(*listing.cells)));
    listing.texts = ALLOCATED(calloc(MOST_COLUMNS, sizeof(*listing.texts)));
    TRY(jfr_survey_require(instance));
    jfr_survey_report_losses(instance, partial);
    struct jfr_walk walk = {.begin_chunk = choose_types, .visit = give_event, .context = &listing};
    return jfr_walk(instance, &walk, partial);
}
