#include "runtimes/dotnet/library/values.h"

#include <inttypes.h>
#include <time.h>

#define TICKS_PER_SECOND UINT64_C(10000000)
#define SECONDS_FROM_YEAR_1_TO_1970 INT64_C(62135596800)

enum {
    DECIMAL_SCALE_SHIFT = 16,
    DECIMAL_SIGN_SHIFT = 31,
    DATE_TICK_BITS = 62,
    DATE_KIND_UTC = 1,
    SECONDS_PER_MINUTE = 60,
    MINUTES_PER_HOUR = 60,
    SECONDS_PER_HOUR = 3600,
    SECONDS_PER_DAY = 86400,
};

#define PRIMITIVE(KIND, NAME, SIZE, SIGNED)                                                        \
    {                                                                                              \
        .kind = (KIND), .name = (NAME), .size = (SIZE), .is_signed = (SIGNED), .is_managed = true  \
    }

#define NATIVE_INTEGER(NAME, SIGNED)                                                               \
    {                                                                                              \
        .kind = TYPE_INTEGER, .name = (NAME), .size = 8, .is_signed = (SIGNED),                    \
        .is_managed = true, .may_be_address = true                                                 \
    }

const struct type dotnet_primitives[DOTNET_PRIMITIVE_COUNT] = {
    [DOTNET_BOOLEAN] = PRIMITIVE(TYPE_BOOL, "System.Boolean", 1, false),
    [DOTNET_CHAR] = PRIMITIVE(TYPE_CHARACTER, "System.Char", 2, false),
    [DOTNET_SBYTE] = PRIMITIVE(TYPE_INTEGER, "System.SByte", 1, true),
    [DOTNET_BYTE] = PRIMITIVE(TYPE_INTEGER, "System.Byte", 1, false),
    [DOTNET_INT16] = PRIMITIVE(TYPE_INTEGER, "System.Int16", 2, true),
    [DOTNET_UINT16] = PRIMITIVE(TYPE_INTEGER, "System.UInt16", 2, false),
    [DOTNET_INT32] = PRIMITIVE(TYPE_INTEGER, "System.Int32", 4, true),
    [DOTNET_UINT32] = PRIMITIVE(TYPE_INTEGER, "System.UInt32", 4, false),
    [DOTNET_INT64] = PRIMITIVE(TYPE_INTEGER, "System.Int64", 8, true),
    [DOTNET_UINT64] = PRIMITIVE(TYPE_INTEGER, "System.UInt64", 8, false),
    [DOTNET_INTPTR] = NATIVE_INTEGER("System.IntPtr", true),
    [DOTNET_UINTPTR] = NATIVE_INTEGER("System.UIntPtr", false),
    [DOTNET_SINGLE] = PRIMITIVE(TYPE_FLOAT, "System.Single", 4, false),
    [DOTNET_DOUBLE] = PRIMITIVE(TYPE_FLOAT, "System.Double", 8, false),
};

// These two layouts are fixed by COM, with which the types are interchangeable.
struct decimal {
    uint32_t flags;
    uint32_t high;
    uint64_t low;
};

struct guid {
    uint32_t first;
    uint16_t second;
    uint16_t third;
    uint8_t rest[8];
};

static struct error *format_decimal(struct target *target, struct value value, struct text *text)
{
    struct decimal decimal;
    TRY(target_read(target, value.address, sizeof(decimal), &decimal));
    size_t scale = (uint8_t)(decimal.flags >> DECIMAL_SCALE_SHIFT);
    unsigned __int128 left = (unsigned __int128)decimal.high << 64 | decimal.low;
    char digits[UINT8_MAX + 1]; // The last digit comes first.
    size_t count = 0;
    for (; left > 0 || count <= scale; left /= 10)
        digits[count++] = (char)('0' + left % 10);

    text_append(text, decimal.flags >> DECIMAL_SIGN_SHIFT ? "-" : "");
    for (; count > 0; count--) {
        text_append(text, count == scale ? "." : "");
        text_append_char(text, digits[count - 1]);
    }
    return NULL;
}

// A decimal is converted by way of its digits, so that it equals a literal that is written with the
// same ones.
static struct error *unwrap_decimal(struct target *target, struct value value, struct value *number)
{
    AUTO_TEXT struct text digits = {0};
    TRY(format_decimal(target, value, &digits));
    TRY(text_check(&digits));
    *number = value_of_real(&type_double, strtod(digits.data, NULL));
    return NULL;
}

static void append_time_of_day(struct text *text, uint64_t ticks, bool with_fraction)
{
    uint64_t seconds = ticks / TICKS_PER_SECOND % SECONDS_PER_DAY;
    text_format(text, "%02" PRIu64 ":%02" PRIu64 ":%02" PRIu64, seconds / SECONDS_PER_HOUR,
                seconds % SECONDS_PER_HOUR / SECONDS_PER_MINUTE, seconds % SECONDS_PER_MINUTE);
    if (with_fraction)
        text_format(text, ".%07" PRIu64, ticks % TICKS_PER_SECOND);
}

static void append_day(struct text *text, uint64_t days)
{
    time_t seconds = (int64_t)(days * SECONDS_PER_DAY) - SECONDS_FROM_YEAR_1_TO_1970;
    struct tm date = {0};
    gmtime_r(&seconds, &date);
    text_format(text, "%04d-%02d-%02d", date.tm_year + 1900, date.tm_mon + 1, date.tm_mday);
}

// Dates compare as text, so every one has its fraction.
static void append_moment(struct text *text, uint64_t ticks)
{
    append_day(text, ticks / TICKS_PER_SECOND / SECONDS_PER_DAY);
    text_append_char(text, 'T');
    append_time_of_day(text, ticks, true);
}

// A local time has no suffix, since a dump does not say what its zone was.
static struct error *format_date(struct target *target, struct value value, struct text *text)
{
    uint64_t data;
    TRY(target_read_word(target, value.address, &data));
    append_moment(text, zero_extend(data, DATE_TICK_BITS));
    text_append(text, data >> DATE_TICK_BITS == DATE_KIND_UTC ? "Z" : "");
    return NULL;
}

// A DateTimeOffset keeps the time in UTC, and shows it in its own zone.
static struct error *format_offset_date(struct target *target, struct value value,
                                        struct text *text)
{
    struct value field;
    uint64_t data;
    uint64_t offset;
    TRY(value_find_member(target, value, "_dateTime", &field));
    TRY(target_read_word(target, field.address, &data));
    TRY(value_find_member(target, value, "_offsetMinutes", &field));
    TRY(value_bits(target, field, &offset));
    append_moment(
        text, zero_extend(data + offset * SECONDS_PER_MINUTE * TICKS_PER_SECOND, DATE_TICK_BITS));
    bool is_west = (int64_t)offset < 0;
    uint64_t minutes = is_west ? -offset : offset;
    text_format(text, "%c%02" PRIu64 ":%02" PRIu64, is_west ? '-' : '+', minutes / MINUTES_PER_HOUR,
                minutes % MINUTES_PER_HOUR);
    return NULL;
}

static struct error *format_day(struct target *target, struct value value, struct text *text)
{
    uint32_t days;
    TRY(target_read(target, value.address, sizeof(days), &days));
    append_day(text, days);
    return NULL;
}

static struct error *format_time(struct target *target, struct value value, struct text *text)
{
    uint64_t ticks;
    TRY(target_read_word(target, value.address, &ticks));
    append_time_of_day(text, ticks, true);
    return NULL;
}

static struct error *format_span(struct target *target, struct value value, struct text *text)
{
    uint64_t ticks;
    TRY(target_read_word(target, value.address, &ticks));
    if ((int64_t)ticks < 0) {
        text_append_char(text, '-');
        ticks = -ticks;
    }
    uint64_t days = ticks / TICKS_PER_SECOND / SECONDS_PER_DAY;
    if (days > 0)
        text_format(text, "%" PRIu64 ".", days);
    append_time_of_day(text, ticks, ticks % TICKS_PER_SECOND != 0);
    return NULL;
}

static struct error *unwrap_span(struct target *target, struct value value, struct value *seconds)
{
    int64_t ticks;
    TRY(target_read(target, value.address, sizeof(ticks), &ticks));
    *seconds = value_of_real(&type_double, (double)ticks / (double)TICKS_PER_SECOND);
    return NULL;
}

static struct error *format_guid(struct target *target, struct value value, struct text *text)
{
    struct guid guid;
    TRY(target_read(target, value.address, sizeof(guid), &guid));
    text_format(text, "%08x-%04x-%04x-", guid.first, guid.second, guid.third);
    for (size_t i = 0; i < sizeof(guid.rest); i++)
        text_format(text, "%s%02x", i == sizeof(uint16_t) ? "-" : "", guid.rest[i]);
    return NULL;
}

static struct error *unwrap_nullable(struct target *target, struct value value,
                                     struct value *contents)
{
    struct value flag;
    uint64_t has_value;
    TRY(value_find_member(target, value, "hasValue", &flag));
    TRY(value_bits(target, flag, &has_value));
    TRY(value_find_member(target, value, "value", contents));
    if (!has_value)
        *contents = value_unknown(contents->type);
    return NULL;
}

static struct error *unwrap_immutable_array(struct target *target, struct value value,
                                            struct value *array)
{
    (void)target;
    *array = value_at(&type_object, value.address);
    return NULL;
}

static const struct {
    const char *pattern;
    uint64_t size; // It is in whole words, as Native AOT's DWARF has it, or 0 if it varies.
    struct presentation presentation;
} known_types[] = {
    {"System.Decimal", sizeof(struct decimal), {format_decimal, unwrap_decimal}},
    {"System.DateTime", sizeof(uint64_t), {format_date, NULL}},
    {"System.DateTimeOffset", 2 * sizeof(uint64_t), {format_offset_date, NULL}},
    {"System.DateOnly", sizeof(uint64_t), {format_day, NULL}},
    {"System.TimeOnly", sizeof(uint64_t), {format_time, NULL}},
    {"System.Collections.Immutable.ImmutableArray<*>",
     sizeof(uint64_t),
     {NULL, unwrap_immutable_array}},
    {"System.TimeSpan", sizeof(int64_t), {format_span, unwrap_span}},
    {"System.Guid", sizeof(struct guid), {format_guid, NULL}},
    {"System.Nullable<*>", 0, {NULL, unwrap_nullable}},
};

const struct presentation *dotnet_presentation(const char *type_name, uint64_t size)
{
    array_each (known, known_types) {
        if (glob_match(known->pattern, type_name) &&
            (!known->size || known->size == align_up(size, sizeof(uint64_t))))
            return &known->presentation;
    }
    return NULL;
}
