#include "runtimes/dotnet/eventpipe/payload.h"

#include <math.h>

#define MOST_TEXT (4 * MIB)
#define FILE_TIME_UNITS_PER_SECOND 10000000
#define FILE_TIME_SECONDS_BEFORE_EPOCH INT64_C(11644473600)

enum {
    GUID_SIZE = 16,
    LAST_YEAR = 2500,
};

// One description stands for several encodings, which depend on how the program wrote the event.
// Only the right one ends where the payload does.
struct encoding {
    uint8_t bool_size;
    uint8_t length_size; // An array's length has this size.
    bool has_real_decimals;
    bool has_calendar_times;
};

static const struct encoding encodings[] = {
    {4, 2, false, false}, // This is EventSource.WriteEvent.
    {1, 2, true, false},  // This is EventSource.Write, and the self-describing format.
    {4, 4, false, false}, // This is WriteEvent with an array of bytes.
    {4, 2, false, true},  // This is the letter of version 6.
};

struct decoder {
    const struct encoding *encoding;
    struct payload_values *values;
    struct text *texts;
};

void payload_values_deinit(struct payload_values *values)
{
    vector_deinit(&values->cells);
    text_deinit(&values->texts);
}

uint64_t nettrace_take_calendar_time(struct cursor *cursor)
{
    int parts[8];
    array_each (part, parts)
        *part = (int)cursor_unsigned(cursor, sizeof(uint16_t));
    struct tm time = {.tm_year = parts[0] - 1900,
                      .tm_mon = parts[1] - 1,
                      .tm_mday = parts[3],
                      .tm_hour = parts[4],
                      .tm_min = parts[5],
                      .tm_sec = parts[6]};
    time_t seconds = timegm(&time);
    if (seconds < 0 || time.tm_year + 1900 > LAST_YEAR)
        return 0;
    return (uint64_t)seconds * NS_PER_SECOND + (uint64_t)parts[7] * NS_PER_MS;
}

static void append_time(const struct decoder *decoder, struct cursor *payload)
{
    struct timespec instant;
    if (decoder->encoding->has_calendar_times) {
        instant = timespec_from_ns(nettrace_take_calendar_time(payload));
    } else {
        uint64_t units = cursor_unsigned(payload, sizeof(uint64_t));
        instant.tv_sec =
            (time_t)(units / FILE_TIME_UNITS_PER_SECOND) - FILE_TIME_SECONDS_BEFORE_EPOCH;
        instant.tv_nsec = (long)(units % FILE_TIME_UNITS_PER_SECOND * 100);
    }
    struct tm parts = {0};
    char seconds[64] = "";
    gmtime_r(&instant.tv_sec, &parts);
    strftime(seconds, sizeof(seconds), "%FT%T", &parts);
    text_format(decoder->texts, "%s.%07ldZ", seconds, instant.tv_nsec / 100);
}

static void append_guid(struct text *text, const uint8_t *guid)
{
    if (!guid)
        return;
    text_format(text, "%08x-%04x-%04x", load_u32(guid), load_u16(guid + 4), load_u16(guid + 6));
    for (size_t i = 8; i < GUID_SIZE; i++)
        text_format(text, "%s%02x", i == 8 || i == 10 ? "-" : "", guid[i]);
}

static struct cell take_real(struct cursor *payload, size_t size)
{
    union {
        uint64_t bits;
        double wide;
        float narrow;
    } number = {cursor_unsigned(payload, size)};
    return cell_real(size == sizeof(double) ? number.wide : number.narrow);
}

// A decimal is a sign and a power of ten, and then 96 bits of which the high ones come first.
static struct cell take_decimal(struct cursor *payload)
{
    uint64_t flags = cursor_unsigned(payload, sizeof(uint32_t));
    double high = ldexp((double)cursor_unsigned(payload, sizeof(uint32_t)), 64);
    double size = (high + (double)cursor_unsigned(payload, sizeof(uint64_t))) /
                  pow(10, (double)(flags >> 16 & UINT8_MAX));
    return cell_real(flags >> 31 ? -size : size);
}

static struct cell take_integer(struct cursor *payload, enum field_code code)
{
    unsigned size = 1U << (code - FIELD_I8) / 2;
    uint64_t bits = cursor_unsigned(payload, size);
    if ((code - FIELD_I8) % 2 == 0)
        return cell_integer(sign_extend(bits, 8 * size));
    return code == FIELD_U64 ? cell_unsigned(bits) : cell_integer((int64_t)bits);
}

// The cell is unknown, and nothing has been read, if the field is no number.
static struct cell take_number(const struct encoding *encoding, struct cursor *payload,
                               enum field_code code)
{
    switch (code) {
    case FIELD_I8 ... FIELD_U64:
        return take_integer(payload, code);
    case FIELD_BOOL:
    case FIELD_BOOL8:
        return cell_bool(cursor_unsigned(payload, code == FIELD_BOOL ? encoding->bool_size : 1));
    case FIELD_FLOAT:
    case FIELD_DOUBLE:
        return take_real(payload, code == FIELD_FLOAT ? sizeof(float) : sizeof(double));
    case FIELD_DECIMAL:
        return encoding->has_real_decimals ? take_real(payload, sizeof(double))
                                           : take_decimal(payload);
    case FIELD_VARINT: {
        uint64_t folded = cursor_varint(payload);
        return cell_integer((int64_t)(folded >> 1 ^ -(folded & 1)));
    }
    case FIELD_VARUINT:
        return cell_unsigned(cursor_varint(payload));
    case FIELD_ADDRESS:
        return cell_address(cursor_unsigned(payload, sizeof(uint64_t)));
    case FIELD_SIZE:
        return cell_size(cursor_unsigned(payload, sizeof(uint64_t)));
    default:
        return cell_unknown();
    }
}

static void append_characters(struct text *text, struct cursor *payload, enum field_code code,
                              uint64_t count)
{
    uint64_t size = code == FIELD_CHAR16 ? 2 * count : count;
    const uint8_t *units = cursor_take(payload, size);
    if (units && code == FIELD_CHAR16)
        text_append_utf16(text, (struct bytes){units, size});
    else if (units)
        text_append_bytes(text, units, strnlen((const char *)units, size));
}

static void append_field(const struct decoder *decoder, struct cursor *payload,
                         const struct payload_field *field, bool is_nested);

// With UINT64_MAX as the count, the elements are all that the cursor has.
static void append_elements(const struct decoder *decoder, struct cursor *elements,
                            const struct payload_field *element, uint64_t count, bool is_nested)
{
    struct text *text = decoder->texts;
    bool takes_all = count == UINT64_MAX;
    if (element->code == FIELD_CHAR8 || element->code == FIELD_CHAR16) {
        uint64_t all = elements->bytes.size / (element->code == FIELD_CHAR16 ? 2 : 1);
        append_characters(text, elements, element->code, takes_all ? all : count);
        return;
    }
    text_append(text, is_nested ? "[" : "");
    for (uint64_t i = 0; takes_all ? cursor_has_more(elements) : i < count && !elements->overrun;
         i++) {
        size_t start = text->length;
        size_t offset = elements->offset;
        text_append(text, is_nested && i ? ", " : "");
        append_field(decoder, elements, element, true);
        if (!is_nested)
            text_end_line(text, start);
        elements->overrun |= text->length > MOST_TEXT || elements->offset == offset;
    }
    text_append(text, is_nested ? "]" : "");
}

static void append_array(const struct decoder *decoder, struct cursor *payload,
                         const struct payload_field *array, bool is_nested)
{
    uint64_t count = array->length;
    if (array->code == FIELD_RELATIVE_ARRAY || array->code == FIELD_PLACED_ARRAY) {
        uint64_t start = cursor_unsigned(payload, sizeof(uint16_t));
        uint64_t size = cursor_unsigned(payload, sizeof(uint16_t));
        start += array->code == FIELD_RELATIVE_ARRAY ? payload->offset : 0;
        struct cursor elements = cursor_at(bytes_slice(payload->bytes, start, size), 0);
        elements.overrun = elements.bytes.size != size || decoder->texts->length > MOST_TEXT;
        append_elements(decoder, &elements, array->members, UINT64_MAX, is_nested);
        payload->overrun |= elements.overrun;
        return;
    }
    if (array->code == FIELD_ARRAY)
        count = cursor_unsigned(payload, decoder->encoding->length_size);
    if (array->code == FIELD_COUNTED_ARRAY)
        count = (uint32_t)decoder->values->cells.items[array->length].bits;
    append_elements(decoder, payload, array->members, count, is_nested);
}

static void append_field(const struct decoder *decoder, struct cursor *payload,
                         const struct payload_field *field, bool is_nested)
{
    struct text *text = decoder->texts;
    struct cell number = take_number(decoder->encoding, payload, field->code);
    if (number.kind != CELL_UNKNOWN) {
        text_append_cell(text, number);
    } else if (field->code == FIELD_STRING) {
        text_append_utf16(text, nettrace_take_string(payload));
    } else if (field->code == FIELD_NARROW_STRING) {
        text_append(text, cursor_string(payload) ?: "");
    } else if (field->code == FIELD_CHAR8 || field->code == FIELD_CHAR16) {
        append_characters(text, payload, field->code, 1);
    } else if (field->code == FIELD_TIME) {
        append_time(decoder, payload);
    } else if (field->code == FIELD_GUID) {
        append_guid(text, cursor_take(payload, GUID_SIZE));
    } else if (field->code == FIELD_OBJECT) {
        for (size_t i = 0; i < field->member_count && !payload->overrun; i++) {
            text_format(text, "%s%s=", i ? ", " : "", field->members[i].name);
            append_field(decoder, payload, &field->members[i], true);
            payload->overrun |= text->length > MOST_TEXT;
        }
    } else {
        append_array(decoder, payload, field, is_nested);
    }
}

// The texts may still move, so a cell has the offset of its own for now.
static void take_columns(const struct decoder *decoder, struct cursor *payload,
                         const struct payload_field *object)
{
    struct payload_values *values = decoder->values;
    for (size_t i = 0; i < object->member_count; i++) {
        const struct payload_field *field = &object->members[i];
        if (field->code == FIELD_OBJECT) {
            take_columns(decoder, payload, field);
            continue;
        }
        struct cell cell = {values->schema->columns[values->cells.count].kind,
                            .bits = decoder->texts->length};
        if (!cell_has_text(cell)) {
            cell = take_number(decoder->encoding, payload, field->code);
        } else if (!payload->overrun) {
            append_field(decoder, payload, field, false);
            text_append_bytes(decoder->texts, "", 1);
        }
        values->cells.items[values->cells.count++] = cell_if(!payload->overrun, cell);
    }
}

// The result says whether the fields fill the payload exactly.
static bool decode_as(const struct encoding *encoding, struct bytes payload,
                      struct payload_values *values)
{
    struct cursor cursor = cursor_at(payload, 0);
    values->cells.count = 0;
    text_truncate(&values->texts, 0);
    take_columns(&(struct decoder){encoding, values, &values->texts}, &cursor,
                 &values->schema->root);
    values->is_cut_off = cursor.overrun;
    return !cursor.overrun && cursor.offset == payload.size;
}

struct error *payload_decode(const struct payload_schema *schema, struct bytes payload,
                             struct payload_values *values)
{
    values->schema = schema;
    values->cells.count = 0;
    TRY(vector_reserve(&values->cells, schema->column_count));
    size_t tried = 0;
    while (tried < ARRAY_SIZE(encodings) && !decode_as(&encodings[tried], payload, values))
        tried++;
    if (tried == ARRAY_SIZE(encodings))
        decode_as(&encodings[0], payload, values);
    vector_each (cell, &values->cells) {
        if (cell_has_text(*cell))
            cell->text = text_string(&values->texts) + min_u64(cell->bits, values->texts.length);
    }
    return text_check(&values->texts);
}

struct cell payload_cell(const struct payload_values *values, const char *column)
{
    for (size_t i = 0; i < values->cells.count; i++) {
        if (string_equal(values->schema->columns[i].name, column))
            return values->cells.items[i];
    }
    return cell_unknown();
}

const char *payload_text(const struct payload_values *values, const char *column)
{
    struct cell cell = payload_cell(values, column);
    return cell_has_text(cell) ? cell.text : NULL;
}

uint64_t payload_number(const struct payload_values *values, const char *column)
{
    struct cell cell = payload_cell(values, column);
    return cell_has_text(cell) || cell.kind == CELL_REAL ? 0 : cell.bits;
}
