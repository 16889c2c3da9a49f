#include "core/expr/display.h"

#include <inttypes.h>

#include "core/base/unicode.h"
#include "core/expr/parts.h"
#include "core/heap/objects/summary.h"

enum {
    BRIEF_LENGTH = 160,
    FULL_RECORD_LENGTH = 4000,
    FULL_STRING_LENGTH = 16 << 20,
    DEEPEST_DISPLAY = 8,
};

struct printer {
    struct program *program;
    struct target *target;
    struct text *text;
    size_t record_limit;
    size_t string_limit;
    unsigned depth;
    bool first_part;
    bool shows_hex;    // An integer that may be an address is written in hex.
    bool *met_address; // This is set when there is such an integer.
};

static const struct type type_address = {
    .kind = TYPE_POINTER, .name = "void *", .size = 8, .element = &type_void};

static struct error *print_value(struct printer *printer, struct value value);

static bool is_address_in_integer(const struct type *type)
{
    return type->kind == TYPE_INTEGER && type->may_be_address;
}

// Windows's wchar_t is a unit of UTF-16.
static bool is_c_string(const struct type *type)
{
    const struct type *element = type->element;
    return element && element->kind == TYPE_CHARACTER &&
           (element->size == 1 ||
            (element->size == sizeof(uint16_t) && string_ends_with(element->name, "wchar_t")));
}

// A flexible array, of length 0, is read up to its terminator.
static struct error *read_c_string(struct target *target, const struct type *type, uint64_t address,
                                   size_t limit, struct text *text)
{
    if (type->kind == TYPE_ARRAY && type->length > 0)
        limit = min_u64(type->length, limit);
    if (type->element->size == 1)
        return target_read_string(target, address, limit, text);
    AUTO_TEXT struct text units = {0};
    uint16_t unit = 1;
    for (size_t i = 0; i < limit && unit; i++) {
        TRY(target_read(target, address + i * sizeof(unit), sizeof(unit), &unit));
        text_append_bytes(&units, &unit, sizeof(unit));
    }
    text_append_utf16(text, text_bytes(&units));
    return text_check(&units);
}

static struct error *print_c_string(struct printer *printer, const struct type *type,
                                    uint64_t address)
{
    AUTO_TEXT struct text raw = {0};
    TRY(read_c_string(printer->target, type, address, printer->string_limit, &raw));
    text_append_char(printer->text, '"');
    text_append_escaped_string(printer->text, text_string(&raw), '"');
    text_append(printer->text, raw.length >= printer->string_limit ? "\"..." : "\"");
    return NULL;
}

static void print_integer(struct text *text, struct value value)
{
    text_append_cell(text, value.type->is_signed ? cell_integer((int64_t)value.bits)
                                                 : cell_unsigned(value.bits));
}

static void print_character(struct text *text, struct value value)
{
    uint32_t character =
        (uint32_t)zero_extend(value.bits, (unsigned)min_u64(value.type->size, 4) * 8);
    if (!value.type->is_managed) {
        print_integer(text, value);
        text_append_char(text, ' ');
    }
    text_append_char(text, '\'');
    if (value.type->size == 1 && character >= 0x80)
        text_format(text, "\\x%02x", character);
    else
        text_append_escaped(text, character, '\'');
    text_append_char(text, '\'');
}

// What a pointer points to is a courtesy: a dangling one is still shown.
static struct error *print_pointer(struct printer *printer, struct value value)
{
    struct text *text = printer->text;
    text_append_hex(text, value.bits);
    if (value.bits == 0 || !printer->program)
        return NULL;
    size_t bare = text->length;
    if (is_c_string(value.type)) {
        text_append_char(text, ' ');
        if (error_consume(print_c_string(printer, value.type, value.bits)))
            text_truncate(text, bare);
        return NULL;
    }
    text_append(text, " <");
    TRY(program_append_place(printer->program, value.bits, text));
    if (text->length == bare + strlen(" <"))
        text_truncate(text, bare);
    else
        text_append_char(text, '>');
    return NULL;
}

static struct error *print_quoted(struct printer *printer, struct heap *heap,
                                  const struct string_contents *pieces, size_t count,
                                  uint64_t length)
{
    text_append_char(printer->text, '"');
    TRY(string_append_pieces(heap, pieces, count, printer->string_limit, '"', printer->text));
    text_append(printer->text, length > printer->string_limit ? "\"..." : "\"");
    return NULL;
}

static struct error *print_summary(struct printer *printer, struct heap *heap,
                                   const struct object_summary *summary)
{
    if (summary->kind == SUMMARY_TEXT)
        return print_quoted(printer, heap, summary->pieces.items, summary->pieces.count,
                            summary_length(summary));
    if (summary->kind != SUMMARY_TARGET) {
        text_append(printer->text, text_string(&summary->text));
        return NULL;
    }
    if (printer->depth >= DEEPEST_DISPLAY) {
        text_append(printer->text, "...");
        return NULL;
    }
    struct printer inner = *printer;
    inner.string_limit = BRIEF_LENGTH;
    inner.depth++;
    return print_value(&inner, summary->value);
}

static struct error *print_object(struct printer *printer, struct heap *heap,
                                  const struct heap_object *object)
{
    struct text *text = printer->text;
    struct string_contents string;
    TRY(object_string(heap, object, &string));
    if (string.address)
        return print_quoted(printer, heap, &string, 1, string.length);
    const struct object_shape *shape;
    TRY(object_shape(heap, object, &shape));
    if (shape->boxed)
        return print_value(printer,
                           value_at(shape->boxed, object->address + shape->contents_offset));

    AUTO_SUMMARY struct object_summary summary = {0};
    TRY(object_summarise(heap, object, &summary));
    if (summary.kind == SUMMARY_TEXT || summary.kind == SUMMARY_VALUE)
        return print_summary(printer, heap, &summary);

    struct array_contents array;
    struct cell count;
    TRY(object_array(heap, object, &array));
    TRY(error_keep_fatal(object_entries(heap, object, NULL, NULL, &count)));
    text_append_hex(text, object->address);
    if (array.element)
        text_format(text, " (Length = %" PRIu64 ")", array.length);
    else if (count.kind != CELL_UNKNOWN)
        text_format(text, " (Count = %" PRId64 ")", count.integer);
    if (summary.kind != SUMMARY_NONE) {
        text_format(text, " (%s = ", summary_name(&summary));
        TRY(print_summary(printer, heap, &summary));
        text_append_char(text, ')');
    }
    return NULL;
}

// The object's type is NULL if the address is no object's.
static struct error *follow(struct program *program, uint64_t address, struct heap **heap,
                            struct heap_object *object)
{
    *object = (struct heap_object){0};
    if (!program || address == 0)
        return NULL;
    struct error *error = program_heap(program, heap);
    if (!error)
        error = heap_read_object(*heap, address, object);
    if (error)
        object->type = NULL;
    return error_keep_fatal(error);
}

static struct error *print_reference(struct printer *printer, uint64_t address)
{
    struct heap *heap;
    struct heap_object object;
    TRY(follow(printer->program, address, &heap, &object));
    if (object.type)
        return print_object(printer, heap, &object);
    if (address)
        text_format(printer->text, "0x%" PRIx64 " (no readable object)", address);
    else
        text_append(printer->text, "null");
    return NULL;
}

static struct error *print_part(void *context, const struct part *part)
{
    struct printer *printer = context;
    if (!printer->first_part)
        text_append(printer->text, ", ");
    if (printer->text->length > printer->record_limit) {
        text_append(printer->text, "...");
        return error_stop();
    }
    if (part->name[0] != '[')
        text_format(printer->text, "%s = ", part->name);
    TRY(print_value(printer, part->value));
    printer->first_part = false;
    return NULL;
}

static struct error *print_aggregate(struct printer *printer, struct value value)
{
    if (printer->depth >= DEEPEST_DISPLAY) {
        text_append(printer->text, "{...}");
        return NULL;
    }
    struct printer inner = *printer;
    inner.string_limit = BRIEF_LENGTH;
    inner.depth++;
    inner.first_part = true;
    text_append_char(printer->text, '{');
    TRY(error_ignore(
        value_each_part(printer->program, value, (struct part_options){0}, print_part, &inner),
        ERROR_STOP));
    text_append_char(printer->text, '}');
    return NULL;
}

static struct error *print_record(struct printer *printer, struct value value)
{
    const struct presentation *presentation = value_presentation(value);
    if (!presentation || printer->depth >= DEEPEST_DISPLAY)
        return print_aggregate(printer, value);
    if (presentation->format)
        return presentation->format(printer->target, value, printer->text);
    TRY(presentation->unwrap(printer->target, value, &value));
    if (value.storage == VALUE_UNKNOWN) {
        text_append(printer->text, "null");
        return NULL;
    }
    struct printer inner = *printer;
    inner.depth++;
    return print_value(&inner, value);
}

static struct error *print_value(struct printer *printer, struct value value)
{
    struct text *text = printer->text;
    const struct type *type = value.type;
    struct error *error = value_load(printer->target, value, &value);
    if (error && (printer->depth == 0 || error->code != ERROR_UNSUPPORTED))
        return error;
    if (error_consume(error) || value.storage == VALUE_UNKNOWN || type->kind == TYPE_VOID) {
        text_append(text, "unknown");
        return NULL;
    }

    switch (type->kind) {
    case TYPE_ARRAY:
        return is_c_string(type) ? print_c_string(printer, type, value.address)
                                 : print_aggregate(printer, value);
    case TYPE_RECORD:
        return print_record(printer, value);
    case TYPE_POINTER:
    case TYPE_FUNCTION:
        return print_pointer(printer, value);
    case TYPE_REFERENCE:
        return print_reference(printer, value.bits);
    case TYPE_TEXT:
        text_append(text, value.text);
        break;
    case TYPE_FLOAT:
        text_append_real(text, value.real, type->size == sizeof(float));
        break;
    case TYPE_CHARACTER:
        print_character(text, value);
        break;
    default:
        *printer->met_address |= is_address_in_integer(type);
        if (printer->shows_hex && is_address_in_integer(type))
            text_append_hex(text, value.bits);
        else if (type->kind == TYPE_BOOL && value.bits <= 1)
            text_append(text, value.bits ? "true" : "false");
        else if (!type_append_enum_name(type, value.bits, text))
            print_integer(text, value);
    }
    return NULL;
}

// With `keep_formats`, unwrapping stops at a value that has a text of its own.
static struct error *unwrap_presented(struct target *target, bool keep_formats, struct value *value)
{
    for (unsigned depth = 0; depth < DEEPEST_TYPE; depth++) {
        const struct presentation *presentation = value_presentation(*value);
        if (!presentation || !presentation->unwrap || (keep_formats && presentation->format))
            break;
        TRY(presentation->unwrap(target, *value, value));
    }
    return NULL;
}

struct error *value_unwrap(struct target *target, struct value value, struct value *contents)
{
    *contents = value;
    if (value.type->presentation)
        return unwrap_presented(target, false, contents);
    for (unsigned depth = 0;
         value.type->kind == TYPE_RECORD && !value.type->presentation && depth < DEEPEST_TYPE;
         depth++) {
        struct member_list members;
        TRY(type_members(value.type, &members));
        const struct member *only = NULL;
        size_t count = 0;
        vector_each (member, &members) {
            only = member->is_static ? only : member;
            count += !member->is_static;
        }
        if (count != 1)
            return NULL;
        TRY(value_of_member(target, value, only, &value));
    }
    if (type_is_scalar(value.type))
        *contents = value;
    return NULL;
}

static struct cell number_of(struct value loaded)
{
    if (loaded.storage != VALUE_HELD ||
        (!type_is_integral(loaded.type) && loaded.type->kind != TYPE_FLOAT))
        return cell_unknown();
    if (loaded.type->kind == TYPE_FLOAT)
        return cell_real(loaded.real);
    struct cell number =
        loaded.type->is_signed ? cell_integer((int64_t)loaded.bits) : cell_unsigned(loaded.bits);
    number.is_pointer = is_address_in_integer(loaded.type);
    return number;
}

// If the text for people differs, the printer's buffer has it after the other one's terminator.
static struct error *print_both_texts(struct printer printer, struct value value,
                                      struct display *display)
{
    struct text *buffer = printer.text;
    bool met_address = false;
    size_t start_for_people = 0;
    printer.met_address = &met_address;
    TRY(print_value(&printer, value));
    if (met_address) {
        AUTO_TEXT struct text in_hex = {0};
        printer.text = &in_hex;
        printer.shows_hex = true;
        TRY(print_value(&printer, value));
        TRY(text_check(&in_hex));
        text_append_char(buffer, '\0');
        start_for_people = buffer->length;
        text_append(buffer, text_string(&in_hex));
    }
    TRY(text_check(buffer));
    display->value = cell_text(text_string(buffer));
    display->for_people = cell_text(text_string(buffer) + start_for_people);
    return NULL;
}

struct error *display_value(struct program *program, struct value value, enum display_length length,
                            struct text *buffer, struct display *display)
{
    *display = (struct display){.type = value.type->name};
    text_truncate(buffer, 0);
    if (value.storage == VALUE_UNKNOWN)
        return NULL;
    struct printer printer = {
        .program = program,
        .target = program ? program->target : NULL,
        .text = buffer,
        .record_limit = length == DISPLAY_FULL ? FULL_RECORD_LENGTH : BRIEF_LENGTH,
        .string_limit = length == DISPLAY_FULL ? FULL_STRING_LENGTH : BRIEF_LENGTH,
    };
    TRY(print_both_texts(printer, value, display));

    struct value scalar;
    TRY(value_unwrap(printer.target, value, &scalar));
    TRY(error_ignore(value_load(printer.target, scalar, &scalar), ERROR_UNSUPPORTED));
    display->number = number_of(scalar);
    if (type_is_address(scalar.type) && scalar.storage == VALUE_HELD && scalar.bits)
        display->points_to = cell_address(scalar.bits);
    if (value.type->kind != TYPE_REFERENCE)
        return NULL;

    struct heap *heap;
    struct heap_object object;
    TRY(follow(program, scalar.bits, &heap, &object));
    if (!object.type)
        return NULL;
    display->type_id = cell_address(object.type->id);
    return heap_type_name(heap, object.type, &display->type);
}

static struct error *append_object_text(struct program *program, uint64_t address,
                                        struct text *text, bool *has_text)
{
    struct heap *heap;
    struct heap_object object;
    struct string_contents string;
    AUTO_SUMMARY struct object_summary summary = {0};
    TRY(follow(program, address, &heap, &object));
    *has_text = object.type != NULL;
    if (!object.type)
        return NULL;
    TRY(object_string(heap, &object, &string));
    if (string.address)
        return string_append(heap, &string, FULL_STRING_LENGTH, 0, text);
    TRY(object_summarise(heap, &object, &summary));
    if (summary.kind == SUMMARY_TEXT)
        return string_append_pieces(heap, summary.pieces.items, summary.pieces.count,
                                    FULL_STRING_LENGTH, 0, text);
    *has_text = summary.kind == SUMMARY_VALUE;
    text_append(text, *has_text ? text_string(&summary.text) : "");
    return NULL;
}

struct error *value_append_text(struct program *program, struct value value, struct text *text,
                                bool *has_text)
{
    struct target *target = program ? program->target : NULL;
    TRY(unwrap_presented(target, true, &value));
    const struct type *type = value.type;
    TRY(value_load(target, value, &value));
    *has_text = value.storage != VALUE_UNKNOWN;
    if (!*has_text)
        return NULL;
    if (value_presentation(value) && type->presentation->format)
        return type->presentation->format(target, value, text);
    if (program && is_c_string(type))
        return read_c_string(program->target, type, value.bits, FULL_STRING_LENGTH, text);

    if (type->kind == TYPE_TEXT) {
        text_append(text, value.text);
    } else if (type->kind == TYPE_CHARACTER) {
        text_append_utf8(text, (uint32_t)value.bits);
    } else if (type->kind == TYPE_ENUM) {
        if (!type_append_enum_name(type, value.bits, text))
            print_integer(text, value);
    } else if (type->kind == TYPE_REFERENCE) {
        TRY(append_object_text(program, value.bits, text, has_text));
    } else {
        *has_text = false;
    }
    return text_check(text);
}

struct error *value_to_cell(struct program *program, struct value value, struct arena *arena,
                            struct cell *cell)
{
    struct target *target = program ? program->target : NULL;
    TRY(value_unwrap(target, value, &value));
    TRY(value_load(target, value, &value));
    *cell = cell_unknown();
    bool is_null = type_is_address(value.type) && value.bits == 0;
    if (value.storage == VALUE_UNKNOWN || (is_null && value.type->kind == TYPE_REFERENCE))
        return NULL;

    AUTO_TEXT struct text text = {0};
    bool has_text = false;
    if (!is_null)
        TRY(value_append_text(program, value, &text, &has_text));
    if (!has_text && type_is_scalar(value.type)) {
        if (type_is_address(value.type))
            *cell = cell_address(value.bits);
        else
            *cell = value.type->kind == TYPE_BOOL ? cell_bool(value.bits) : number_of(value);
        return NULL;
    }
    struct display display;
    if (!has_text) {
        TRY(display_value(program, value, DISPLAY_BRIEF, &text, &display));
        text_truncate(&text, strlen(text_string(&text)));
    }
    *cell = cell_text(ALLOCATED(text_keep(&text, arena)));
    return NULL;
}

struct value value_from_cell(struct cell cell)
{
    if (cell_has_text(cell))
        return value_of_text(cell.text);
    if (cell_is_signed(cell))
        return value_of_bits(&type_long, cell.bits);
    switch (cell.kind) {
    case CELL_BOOL:
        return value_of_bits(&type_bool, cell.bits);
    case CELL_ADDRESS:
        return value_of_bits(&type_address, cell.bits);
    case CELL_UNSIGNED:
        return value_of_bits(&type_unsigned_long, cell.bits);
    case CELL_REAL:
        return value_of_real(&type_double, cell.real);
    default:
        return value_unknown(&type_object);
    }
}
