// This file reads pprof's profile.proto. Its fields may come in any order, so the tables are read
// first, and the samples in a second pass.

#include <stdio.h>

#include "core/base/varint.h"
#include "core/formats/protobuf/protobuf.h"
#include "core/profile/formats.h"
#include "core/profile/pprof_fields.h"

enum {
    MOST_ENTRIES = 1 << 22, // This bounds each table, and the depth of a stack.
    MOST_NODES = 1 << 23,
    MOST_FRAMES_READ = 1 << 28,
};

bool profile_is_pprof(struct bytes contents)
{
    struct cursor message = cursor_at(contents, 0);
    struct protobuf_field first_string = {0};
    for (struct protobuf_field field; protobuf_next_field(&message, &field);) {
        if (field.number == PROFILE_STRING && !first_string.number)
            first_string = field;
    }
    return !message.overrun && first_string.number && first_string.bytes.size == 0;
}

struct string {
    struct bytes bytes;
    uint32_t frame; // This is the frame of that name plus one, or 0 until a stack has it.
};

// These two begin with their keys.
struct function {
    uint64_t id;
    uint64_t name;
};

struct location {
    uint64_t id;
    size_t first; // Its functions are in the reader's `lines`, the innermost first.
    size_t count;
};

struct value_type {
    uint64_t name;
    uint64_t unit;
};

struct reader {
    struct profile *profile;
    VECTOR(struct value_type) types;
    VECTOR(struct string) strings;
    VECTOR(struct function) functions;
    VECTOR(struct location) locations;
    VECTOR(uint64_t) lines;
    VECTOR(uint64_t) stack;
    uint64_t default_type;
    size_t chosen;
    uint64_t total;
    uint64_t frames_read;
};

static void reader_deinit(struct reader *reader)
{
    vector_deinit(&reader->types);
    vector_deinit(&reader->strings);
    vector_deinit(&reader->functions);
    vector_deinit(&reader->locations);
    vector_deinit(&reader->lines);
    vector_deinit(&reader->stack);
}

static struct error *damaged(const char *how)
{
    return error_create(ERROR_CORRUPT, "%s, so it is damaged; take the profile again", how);
}

static struct error *too_many(const char *what, unsigned limit)
{
    return error_create(ERROR_REFUSED,
                        "it has more than %u %s, which is coredig's limit; take a shorter profile",
                        limit, what);
}

#define push_entry(table, ...)                                                                     \
    ((table)->count < MOST_ENTRIES ? vector_push(table, __VA_ARGS__)                               \
                                   : too_many("entries in one list", MOST_ENTRIES))

static struct error *read_location(struct reader *reader, struct bytes bytes)
{
    size_t first = reader->lines.count;
    struct cursor message = cursor_at(bytes, 0);
    for (struct protobuf_field field; protobuf_next_field(&message, &field);) {
        if (field.number == LOCATION_LINE)
            TRY(push_entry(&reader->lines, protobuf_number_in(field.bytes, LINE_FUNCTION)));
    }
    if (message.overrun)
        return damaged("a location is cut off");
    return push_entry(&reader->locations, (struct location){protobuf_number_in(bytes, LOCATION_ID),
                                                            first, reader->lines.count - first});
}

static struct error *read_table_entry(struct reader *reader, const struct protobuf_field *field)
{
    switch (field->number) {
    case PROFILE_SAMPLE_TYPE:
        return push_entry(&reader->types,
                          (struct value_type){protobuf_number_in(field->bytes, VALUE_TYPE_NAME),
                                              protobuf_number_in(field->bytes, VALUE_TYPE_UNIT)});
    case PROFILE_LOCATION:
        return read_location(reader, field->bytes);
    case PROFILE_FUNCTION:
        return push_entry(&reader->functions,
                          (struct function){protobuf_number_in(field->bytes, FUNCTION_ID),
                                            protobuf_number_in(field->bytes, FUNCTION_NAME)});
    case PROFILE_STRING:
        return push_entry(&reader->strings, (struct string){field->bytes, 0});
    case PROFILE_DEFAULT_SAMPLE_TYPE:
        reader->default_type = field->value;
        return NULL;
    default:
        return NULL;
    }
}

static void copy_word(const struct reader *reader, uint64_t index, char word[MEASURE_WORD])
{
    memset(word, 0, MEASURE_WORD);
    if (index < reader->strings.count && reader->strings.items[index].bytes.size) {
        struct bytes string = reader->strings.items[index].bytes;
        memcpy(word, string.data, min_u64(string.size, MEASURE_WORD - 1));
    }
}

// As in pprof, the last type counts unless the file names another.
static struct error *choose_type(struct reader *reader, struct measure *measure)
{
    char preferred[MEASURE_WORD];
    char name[MEASURE_WORD];
    bool has_wanted = false;
    if (reader->types.count == 0)
        return damaged("it does not say what its samples measure");
    copy_word(reader, reader->default_type, preferred);
    reader->chosen = reader->types.count - 1;
    for (size_t i = 0; i < reader->types.count && !has_wanted; i++) {
        copy_word(reader, reader->types.items[i].name, name);
        has_wanted = *name && string_equal(name, measure->name);
        if (has_wanted || (*name && string_equal(name, preferred)))
            reader->chosen = i;
    }
    copy_word(reader, reader->types.items[reader->chosen].name, measure->name);
    copy_word(reader, reader->types.items[reader->chosen].unit, measure->unit);
    return NULL;
}

// The first string is the empty one, which is also the name of code that has none.
static struct error *descend(struct reader *reader, uint64_t name, uint32_t *node)
{
    if (name >= reader->strings.count)
        return damaged("a function's name is missing");
    if (++reader->frames_read > MOST_FRAMES_READ)
        return too_many("frames in all of its stacks", MOST_FRAMES_READ);
    if (reader->profile->nodes.count >= MOST_NODES)
        return too_many("frames in its tree of stacks", MOST_NODES);
    struct string *string = &reader->strings.items[name];
    if (!string->frame) {
        AUTO_TEXT struct text text = {0};
        text_append_bytes(&text, string->bytes.data, string->bytes.size);
        TRY(text_check(&text));
        TRY(profile_frame(reader->profile, text.length ? text_string(&text) : "[unnamed]",
                          FRAME_NATIVE, &string->frame));
        string->frame++;
    }
    return profile_child(reader->profile, *node, string->frame - 1, node);
}

static struct error *descend_location(struct reader *reader, uint64_t id, uint32_t *node)
{
    const struct location *location = vector_floor(&reader->locations, id);
    if (!location || location->id != id)
        return damaged("a stack has a location that is missing");
    for (size_t i = location->count; i > 0; i--) {
        uint64_t wanted = reader->lines.items[location->first + i - 1];
        const struct function *function = vector_floor(&reader->functions, wanted);
        if (wanted && (!function || function->id != wanted))
            return damaged("a location has a function that is missing");
        TRY(descend(reader, function ? function->name : 0, node));
    }
    return location->count ? NULL : descend(reader, 0, node);
}

static struct error *read_sample(struct reader *reader, struct bytes bytes)
{
    uint64_t weight = 0;
    size_t values = 0;
    struct cursor message = cursor_at(bytes, 0);
    reader->stack.count = 0;
    for (struct protobuf_field field; protobuf_next_field(&message, &field);) {
        struct cursor numbers = cursor_at(field.bytes, 0);
        while (field.number == SAMPLE_LOCATION && cursor_has_more(&numbers))
            TRY(push_entry(&reader->stack, cursor_varint(&numbers)));
        while (field.number == SAMPLE_VALUE && cursor_has_more(&numbers)) {
            uint64_t value = cursor_varint(&numbers);
            weight = values++ == reader->chosen ? value : weight;
        }
        message.overrun |= numbers.overrun;
    }
    if (message.overrun || values != reader->types.count)
        return damaged("a sample does not have a value of each type");
    if (weight > INT64_MAX)
        return error_create(ERROR_USAGE, "it has negative weights, so it is a difference itself; "
                                         "give the two profiles that it was made from");
    if (weight > INT64_MAX - reader->total)
        return damaged("the weights add up to more than 63 bits can hold");
    if (weight == 0)
        return NULL;
    reader->total += weight;
    uint32_t node = PROFILE_TOP;
    while (reader->stack.count > 0)
        TRY(descend_location(reader, reader->stack.items[--reader->stack.count], &node));
    if (node == PROFILE_TOP)
        TRY(descend(reader, 0, &node));
    reader->profile->nodes.items[node].self += weight;
    return NULL;
}

static void adopt_unit(struct profile *profile, struct measure *measure)
{
    static const struct {
        const char *name;
        double microseconds;
    } times[] = {{"nanoseconds", 1e-3}, {"microseconds", 1}, {"milliseconds", 1e3}};
    profile->unit = string_equal(measure->unit, "bytes")     ? WEIGHT_BYTES
                    : string_equal(measure->name, "samples") ? WEIGHT_SAMPLES
                                                             : WEIGHT_EVENTS;
    array_each (time, times) {
        if (string_equal(measure->unit, time->name) &&
            (double)profile_total(profile) * time->microseconds < (double)INT64_MAX) {
            profile_scale(profile, time->microseconds);
            profile->unit = WEIGHT_MICROSECONDS;
            snprintf(measure->unit, sizeof(measure->unit), "microseconds");
            return;
        }
    }
}

struct error *profile_read_pprof(struct profile *profile, struct bytes contents,
                                 struct measure *measure)
{
    CLEANUP(reader_deinit) struct reader reader = {.profile = profile};
    struct cursor message = cursor_at(contents, 0);
    for (struct protobuf_field field; protobuf_next_field(&message, &field);)
        TRY(read_table_entry(&reader, &field));
    vector_sort_by_key(&reader.functions);
    vector_sort_by_key(&reader.locations);
    TRY(choose_type(&reader, measure));
    message = cursor_at(contents, 0);
    for (struct protobuf_field field; protobuf_next_field(&message, &field);) {
        if (field.number == PROFILE_SAMPLE)
            TRY(read_sample(&reader, field.bytes));
    }
    adopt_unit(profile, measure);
    return NULL;
}
