#include "runtimes/hotspot/objects/summaries.h"

#include <inttypes.h>
#include <time.h>

#include "runtimes/common/field_path.h"
#include "runtimes/hotspot/objects/shapes.h"
#include "runtimes/hotspot/stack_maps/rows.h"
#include "runtimes/hotspot/vm/classes.h"

enum {
    MOST_NUMBERS = 8,
    LONGEST_ZONE = 100,
    NANOSECONDS_PER_SECOND = 1000000000,
    SECONDS_PER_MINUTE = 60,
    SECONDS_PER_HOUR = 3600,
};

// Each of these formats takes the numbers that its row names. Dates compare as text, so every time
// has its whole fraction.
typedef void value_format(const int64_t *numbers, struct object_summary *summary);

static void format_date(const int64_t *numbers, struct object_summary *summary)
{
    text_format(&summary->text, "%04" PRId64 "-%02" PRId64 "-%02" PRId64, numbers[0], numbers[1],
                numbers[2]);
}

static void format_time(const int64_t *numbers, struct object_summary *summary)
{
    text_format(&summary->text, "%02" PRId64 ":%02" PRId64 ":%02" PRId64 ".%09" PRId64, numbers[0],
                numbers[1], numbers[2], numbers[3]);
}

static void format_date_time(const int64_t *numbers, struct object_summary *summary)
{
    format_date(numbers, summary);
    text_append_char(&summary->text, 'T');
    format_time(numbers + 3, summary);
}

static void format_instant(const int64_t *numbers, struct object_summary *summary)
{
    time_t seconds = numbers[0];
    struct tm date;
    if (!gmtime_r(&seconds, &date)) {
        summary->kind = SUMMARY_NONE;
        return;
    }
    format_date_time((int64_t[]){date.tm_year + INT64_C(1900), date.tm_mon + 1, date.tm_mday,
                                 date.tm_hour, date.tm_min, date.tm_sec, numbers[1]},
                     summary);
    text_append_char(&summary->text, 'Z');
}

// This gives "PT26H3M4.5S", in which each part has the sign of the whole.
static void format_duration(const int64_t *numbers, struct object_summary *summary)
{
    struct text *text = &summary->text;
    __int128 total = (__int128)numbers[0] * NANOSECONDS_PER_SECOND + numbers[1];
    summary->value = value_of_real(&type_double, (double)total / NANOSECONDS_PER_SECOND);
    const char *sign = total < 0 ? "-" : "";
    total = total < 0 ? -total : total;
    uint64_t seconds = (uint64_t)(total / NANOSECONDS_PER_SECOND);
    unsigned fraction = (unsigned)(total % NANOSECONDS_PER_SECOND);
    uint64_t minutes = seconds % SECONDS_PER_HOUR / SECONDS_PER_MINUTE;
    text_append(text, "PT");
    if (seconds >= SECONDS_PER_HOUR)
        text_format(text, "%s%" PRIu64 "H", sign, seconds / SECONDS_PER_HOUR);
    if (minutes > 0)
        text_format(text, "%s%" PRIu64 "M", sign, minutes);
    if (total > 0 && seconds % SECONDS_PER_MINUTE == 0 && fraction == 0)
        return;
    text_format(text, "%s%" PRIu64, sign, seconds % SECONDS_PER_MINUTE);
    if (fraction > 0)
        text_format(text, ".%09u", fraction);
    for (; fraction > 0 && fraction % 10 == 0; fraction /= 10)
        text_truncate(text, text->length - 1);
    text_append_char(text, 'S');
}

static void format_uuid(const int64_t *numbers, struct object_summary *summary)
{
    char digits[sizeof("0123456789abcdef0123456789abcdef")];
    snprintf(digits, sizeof(digits), "%016" PRIx64 "%016" PRIx64, (uint64_t)numbers[0],
             (uint64_t)numbers[1]);
    text_format(&summary->text, "%.8s-%.4s-%.4s-%.4s-%s", digits, digits + 8, digits + 12,
                digits + 16, digits + 20);
}

#define DATE(AT) AT "year", AT "month", AT "day"
#define TIME(AT) AT "hour", AT "minute", AT "second", AT "nano"

static const struct value_type {
    const char *name;
    value_format *format;
    const char *numbers[MOST_NUMBERS];
    const char *offset; // This path leads to a string that follows.
    const char *zone;   // This one's string comes last, in brackets, unless it is the same.
} value_types[] = {
    {"java.time.Instant", format_instant, .numbers = {"seconds", "nanos"}},
    {"java.time.Duration", format_duration, .numbers = {"seconds", "nanos"}},
    {"java.time.LocalDate", format_date, .numbers = {DATE("")}},
    {"java.time.LocalTime", format_time, .numbers = {TIME("")}},
    {"java.time.LocalDateTime", format_date_time, .numbers = {DATE("date."), TIME("time.")}},
    {"java.time.OffsetDateTime",
     format_date_time,
     {DATE("dateTime.date."), TIME("dateTime.time.")},
     .offset = "offset.id"},
    {"java.time.ZonedDateTime",
     format_date_time,
     {DATE("dateTime.date."), TIME("dateTime.time.")},
     "offset.id",
     "zone.id"},
    {"java.util.UUID", format_uuid, .numbers = {"mostSigBits", "leastSigBits"}},
};

static struct error *read_value(struct heap *heap, struct value object,
                                const struct value_type *type, struct object_summary *summary)
{
    int64_t numbers[MOST_NUMBERS] = {0};
    for (size_t i = 0; i < MOST_NUMBERS && type->numbers[i]; i++) {
        struct value field;
        TRY(path_value(heap, object, type->numbers[i], &field));
        TRY(value_bits(heap_target(heap), field, (uint64_t *)&numbers[i]));
    }
    summary->kind = SUMMARY_VALUE;
    type->format(numbers, summary);
    if (!type->offset)
        return NULL;
    uint64_t offset;
    uint64_t zone;
    TRY(path_bits(heap, object, type->offset, &offset));
    TRY(path_bits(heap, object, type->zone ? type->zone : type->offset, &zone));
    TRY(string_append_at(heap, offset, LONGEST_ZONE, &summary->text));
    if (zone == offset)
        return NULL;
    text_append_char(&summary->text, '[');
    TRY(string_append_at(heap, zone, LONGEST_ZONE, &summary->text));
    text_append_char(&summary->text, ']');
    return NULL;
}

// A primitive has no class of its own, but its array has one. void has neither.
static struct error *read_mirror(struct hotspot *jvm, uint64_t mirror,
                                 struct object_summary *summary)
{
    uint64_t address;
    struct java_class *class;
    TRY(jvm->reader->class_of_mirror(jvm, mirror, &address));
    bool is_primitive = address == 0;
    if (is_primitive)
        TRY(mirror_read_class(jvm, mirror, JVM_MIRROR_ARRAY_OFFSET, &address));
    TRY(class_find(jvm, address, &class));
    summary_set_name(summary, class->name);
    if (is_primitive)
        text_truncate(&summary->text, strcspn(text_string(&summary->text), "["));
    return NULL;
}

static struct error *read_builder(struct heap *heap, const struct heap_object *builder,
                                  struct object_summary *summary)
{
    struct string_contents piece = {0};
    TRY(java_read_characters(heap, builder, &piece));
    uint64_t capacity = piece.length;
    TRY(object_field_bits(heap, builder, "count", &piece.length));
    if (piece.length > capacity)
        return error_create(ERROR_CORRUPT, "a builder counts more characters than it holds");
    summary->kind = SUMMARY_TEXT;
    return vector_push(&summary->pieces, piece);
}

struct error *java_summarise(void *instance, struct heap *heap, const struct heap_object *object,
                             struct object_summary *summary)
{
    struct hotspot *jvm = instance;
    if (object->type->id == jvm->mirror_class)
        return error_ignore(read_mirror(jvm, object->address, summary), ERROR_NOT_FOUND);
    const char *name;
    TRY(heap_type_name(heap, object->type, &name));
    array_each (type, value_types) {
        if (string_equal(type->name, name))
            return read_value(heap, reference_to(object->address), type, summary);
    }
    if (object_is_a(heap, object, "java.lang.AbstractStringBuilder"))
        return read_builder(heap, object, summary);
    if (!object_is_a(heap, object, "java.lang.ref.Reference"))
        return NULL;
    uint64_t target;
    TRY(object_inherited_field(heap, object, "java.lang.ref.Reference", "referent", &target));
    summary->kind = SUMMARY_TARGET;
    summary->value = reference_to(target);
    return NULL;
}
