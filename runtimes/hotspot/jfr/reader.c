#include "runtimes/hotspot/jfr/reader.h"

#include <limits.h>

enum {
    DEEPEST_RECORD = 8,
    MOST_CONSTANTS = 1 << 24,
};

static uint64_t take_real(struct cursor *cursor, enum jfr_form form)
{
    if (form == FORM_DOUBLE)
        return jfr_big_endian(cursor, sizeof(double));
    uint32_t bits = (uint32_t)jfr_big_endian(cursor, sizeof(float));
    float narrow;
    memcpy(&narrow, &bits, sizeof(narrow));
    return load_u64(&(double){narrow});
}

// A record without fields would take no bytes, and nested ones of those any amount of time.
static void skip_record(struct cursor *cursor, const struct jfr_class *class, unsigned depth)
{
    if (depth > DEEPEST_RECORD || class->field_count == 0)
        cursor->overrun = true;
    for (size_t i = 0; i < class->field_count && !cursor->overrun; i++) {
        if (class->fields[i].is_word)
            jfr_integer(cursor);
        else
            jfr_take_field(cursor, &class->fields[i], depth + 1);
    }
}

static uint64_t narrowed(uint64_t bits, size_t size, const struct jfr_field *field)
{
    unsigned width = (unsigned)size * CHAR_BIT;
    return field->is_unsigned ? zero_extend(bits, width) : (uint64_t)sign_extend(bits, width);
}

uint64_t jfr_take_item(struct cursor *cursor, const struct jfr_field *field, unsigned depth)
{
    size_t start = cursor->offset;
    uint64_t key;
    switch (field->is_pooled ? FORM_LONG : field->class->form) {
    case FORM_LONG:
        return jfr_integer(cursor);
    case FORM_INT:
        return narrowed(jfr_integer(cursor), sizeof(int32_t), field);
    case FORM_SHORT:
        return narrowed(jfr_integer(cursor), sizeof(int16_t), field);
    case FORM_CHAR:
        return (uint16_t)jfr_integer(cursor);
    case FORM_BYTE:
        return narrowed(cursor_unsigned(cursor, 1), 1, field);
    case FORM_BOOLEAN:
        return cursor_unsigned(cursor, 1) != 0;
    case FORM_FLOAT:
    case FORM_DOUBLE:
        return take_real(cursor, field->class->form);
    case FORM_STRING:
        jfr_string(cursor, NULL, &key);
        return start;
    default:
        skip_record(cursor, field->class, depth);
        return start;
    }
}

uint64_t jfr_take_field(struct cursor *cursor, const struct jfr_field *field, unsigned depth)
{
    if (!field->is_array)
        return jfr_take_item(cursor, field, depth);
    size_t start = cursor->offset;
    uint64_t left = jfr_count(cursor);
    if (!field->is_pooled && field->class->is_all_integers) {
        jfr_skip_integers(cursor, left * field->class->field_count);
        return start;
    }
    for (; left > 0 && !cursor->overrun; left--)
        jfr_take_item(cursor, field, depth);
    return start;
}

// This steps past a checkpoint's time and duration, and gives the way back to the one before it.
static uint64_t take_link(struct cursor *cursor)
{
    jfr_integer(cursor);
    jfr_integer(cursor);
    return -jfr_integer(cursor);
}

static struct cursor open_record(const struct jfr_chunk *chunk, const struct jfr_record_head *head)
{
    return cursor_at(bytes_slice(chunk->bytes, 0, head->end), head->body);
}

typedef VECTOR(struct jfr_record_head) checkpoints;

static int compare_places(const void *left, const void *right)
{
    return compare_u64(((const struct jfr_record_head *)left)->body,
                       ((const struct jfr_record_head *)right)->body);
}

// Their chain saves a walk through all events, unless the chunk has lost its end.
static struct error *list_checkpoints(const struct jfr_chunk *chunk, checkpoints *list)
{
    struct jfr_record_head head;
    size_t limit = chunk->bytes.size;
    for (uint64_t offset = chunk->checkpoint; offset >= JFR_HEADER_SIZE &&
                                              jfr_chunk_record(chunk, offset, &head) &&
                                              head.id == RECORD_CHECKPOINT && head.end <= limit;) {
        TRY(vector_push(list, head));
        struct cursor cursor = open_record(chunk, &head);
        uint64_t back = take_link(&cursor);
        if (back == 0) {
            vector_sort(list, compare_places);
            return NULL;
        }
        limit = offset;
        offset -= back;
    }
    list->count = 0;
    for (head.end = JFR_HEADER_SIZE; jfr_chunk_record(chunk, head.end, &head);) {
        if (head.id == RECORD_CHECKPOINT)
            TRY(vector_push(list, head));
    }
    return NULL;
}

// Of several constants with one key, the first counts, as it does for the JDK's tools.
static struct error *index_pool(struct jfr_reader *reader, struct cursor *cursor, bool skips_stacks,
                                size_t *total)
{
    const struct jfr_field item = {.class =
                                       jfr_schema_find(reader->chunk->schema, jfr_integer(cursor))};
    if (!item.class) {
        cursor->overrun = true;
        return NULL;
    }
    struct map *constants = &reader->pools[item.class->index].constants;
    for (uint64_t left = jfr_count(cursor); left > 0; left--) {
        uint64_t key = jfr_integer(cursor);
        size_t offset = cursor->offset;
        jfr_take_item(cursor, &item, 0);
        if (cursor->overrun)
            break;
        if ((skips_stacks && item.class->role == ROLE_STACK) || map_get(constants, key))
            continue;
        if (++*total > MOST_CONSTANTS)
            return jfr_limit_passed("constants in one chunk", MOST_CONSTANTS);
        struct jfr_constant *constant =
            ALLOCATED(arena_new(&reader->arena, struct jfr_constant, 1));
        constant->offset = offset;
        TRY(map_put(constants, key, constant));
    }
    return NULL;
}

struct error *jfr_reader_init(struct jfr_reader *reader, const struct jfr_chunk *chunk,
                              bool skips_stacks, struct partial *damage)
{
    *reader = (struct jfr_reader){.chunk = chunk};
    reader->pools =
        ALLOCATED(arena_new(&reader->arena, struct jfr_pool, chunk->schema->classes.count));
    AUTO_VECTOR checkpoints list = {0};
    size_t total = 0;
    TRY(list_checkpoints(chunk, &list));
    vector_each (head, &list) {
        struct cursor cursor = open_record(chunk, head);
        take_link(&cursor);
        cursor_take(&cursor, 1); // This byte says why the checkpoint was written.
        for (uint64_t left = jfr_count(&cursor); left > 0 && !cursor.overrun; left--)
            TRY(index_pool(reader, &cursor, skips_stacks, &total));
        if (cursor.overrun)
            partial_add(damage, 0, head->end - cursor.offset,
                        "the recording is damaged, so some of its names and stacks are missing");
    }
    return NULL;
}

void jfr_reader_deinit(struct jfr_reader *reader)
{
    for (size_t i = 0; reader->pools && i < reader->chunk->schema->classes.count; i++)
        map_deinit(&reader->pools[i].constants);
    array_each (text, reader->texts)
        text_deinit(text);
    vector_deinit(&reader->kept_stacks);
    free(reader->recent_stacks);
    arena_deinit(&reader->stacks);
    arena_deinit(&reader->arena);
    error_destroy(reader->failure);
}

void jfr_reader_fail(struct jfr_reader *reader, struct error *error)
{
    if (reader->failure)
        error_destroy(error);
    else
        reader->failure = error;
}

bool jfr_read_record(const struct jfr_reader *reader, const struct jfr_class *class, size_t offset,
                     struct jfr_record *record)
{
    struct cursor cursor = cursor_at(reader->chunk->bytes, offset);
    if (class->form != FORM_RECORD)
        return false;
    jfr_take_record(&cursor, class, record);
    return !cursor.overrun;
}

bool jfr_follow(struct jfr_reader *reader, const struct jfr_record *record, enum jfr_member member,
                struct jfr_record *result)
{
    const struct jfr_field *field = jfr_class_field(record->class, member);
    if (!field || field->is_array)
        return false;
    if (!field->is_pooled)
        return jfr_read_record(reader, field->class, record->slots[member], result);
    const struct jfr_constant *constant =
        jfr_find_constant(reader, field->class, record->slots[member]);
    return constant && jfr_read_record(reader, field->class, constant->offset, result);
}

double jfr_real(const struct jfr_record *record, enum jfr_member member)
{
    double real;
    memcpy(&real, &(uint64_t){jfr_number(record, member)}, sizeof(real));
    return __builtin_isfinite(real) ? real : 0;
}
