#include "core/expr/parts.h"

#include "core/expr/display.h"
#include "core/heap/objects/array_bounds.h"
#include "core/heap/objects/summary.h"

enum {
    LONGEST_TEXT_PART = 160
};

struct opening {
    struct program *program;
    struct part_options options;
    part_visitor *visit;
    void *context;
    uint64_t position;
    struct text name;
    struct text key;
};

static struct error *visit_part(struct opening *opening, struct part part)
{
    if (opening->program)
        TRY(progress_check(opening->program->options.progress));
    if (!part.name) {
        TRY(text_check(&opening->name));
        part.name = text_string(&opening->name);
    }
    return opening->visit(opening->context, &part);
}

static struct error *open_record(struct opening *opening, struct value record, struct cell offset,
                                 unsigned depth)
{
    if (depth > DEEPEST_TYPE)
        return error_create(ERROR_CORRUPT, "%s inherits too deeply", record.type->name);
    struct target *target = opening->program ? opening->program->target : NULL;
    struct member_list members;
    TRY(type_members(record.type, &members));
    vector_each (member, &members) {
        if (member->is_static && !opening->options.statics)
            continue;
        struct value value = value_unknown(member->type);
        struct error *error = value_of_member(target, record, member, &value);
        TRY(member->is_static ? error_keep_fatal(error) : error);
        bool placed = value.storage == VALUE_IN_MEMORY && !member->is_static;
        // Only an object can say where its virtual bases are.
        struct cell at =
            cell_if(offset.kind != CELL_UNKNOWN && !member->is_static &&
                        (placed || !member->virtual_base_slot),
                    cell_unsigned(offset.bits +
                                  (placed ? value.address - record.address : member->offset)));
        if (member->name)
            TRY(visit_part(opening, (struct part){member->name, at, value, member->is_static}));
        else
            TRY(open_record(opening, value, at, depth + 1));
    }
    return NULL;
}

static void name_by_position(struct opening *opening, uint64_t position)
{
    text_truncate(&opening->name, 0);
    text_append_char(&opening->name, '[');
    text_append_decimal(&opening->name, position);
    text_append_char(&opening->name, ']');
}

static struct error *open_array(struct opening *opening, struct value array)
{
    const struct type *element = array.type->element;
    for (uint64_t i = 0; array.storage == VALUE_IN_MEMORY && i < array.type->length; i++) {
        uint64_t offset = i * element->size;
        name_by_position(opening, i);
        TRY(visit_part(opening, (struct part){.offset = cell_unsigned(offset),
                                              .value = value_at(element, array.address + offset)}));
    }
    return NULL;
}

static struct error *open_entry(void *context, const struct entry *entry)
{
    struct opening *opening = context;
    name_by_position(opening, opening->position++);
    if (entry->key.type) {
        struct display key;
        TRY(display_value(opening->program, entry->key, DISPLAY_BRIEF, &opening->key, &key));
        text_truncate(&opening->name, 0);
        text_format(&opening->name, "[%s]", text_string(&opening->key));
    }
    return visit_part(opening, (struct part){.value = entry->value});
}

static struct error *open_elements(struct opening *opening, struct heap *heap,
                                   const struct heap_object *object,
                                   const struct array_contents *array)
{
    struct array_bounds bounds;
    TRY(object_array_bounds(heap, object, array, &bounds));
    for (uint64_t i = 0; i < array->length; i++) {
        struct value element = array_element(array, i);
        text_truncate(&opening->name, 0);
        text_append_char(&opening->name, '[');
        bounds_append_indices(&bounds, i, &opening->name);
        text_append_char(&opening->name, ']');
        TRY(visit_part(opening,
                       (struct part){.offset = cell_unsigned(element.address - object->address),
                                     .value = element}));
    }
    return NULL;
}

// The summary comes after the fields, so that those keep their places.
static struct error *open_summary(struct opening *opening, struct heap *heap,
                                  const struct heap_object *object)
{
    AUTO_SUMMARY struct object_summary summary = {0};
    TRY(object_summarise(heap, object, &summary));
    if (summary.kind == SUMMARY_NONE)
        return NULL;
    struct part part = {.name = summary_name(&summary)};
    TRY(summary_value(heap, &summary, LONGEST_TEXT_PART, &part.value));
    if (summary_length(&summary) > LONGEST_TEXT_PART) {
        text_append(&summary.text, "...");
        part.value = value_of_text(text_string(&summary.text));
    }
    return visit_part(opening, part);
}

static struct error *open_object(struct opening *opening, uint64_t address)
{
    struct heap *heap;
    struct heap_object object;
    struct string_contents string;
    TRY(program_heap(opening->program, &heap));
    TRY(heap_read_object(heap, address, &object));
    TRY(object_string(heap, &object, &string));
    if (string.address && !opening->options.raw)
        return NULL;

    struct array_contents array;
    TRY(object_array(heap, &object, &array));
    if (array.element)
        return open_elements(opening, heap, &object, &array);
    struct cell count = cell_unknown();
    if (!opening->options.raw)
        TRY(object_entries(heap, &object, open_entry, opening, &count));
    if (count.kind != CELL_UNKNOWN)
        return NULL;

    struct value fields;
    TRY(object_fields(heap, &object, &fields));
    TRY(open_record(opening, fields, cell_unsigned(fields.address - address), 0));
    return opening->options.raw ? NULL : open_summary(opening, heap, &object);
}

static struct error *open_value(struct opening *opening, struct value value)
{
    // A structure that only wraps an array opens as that array does.
    struct value wrapped = value;
    if (value_presentation(value) && opening->program && !opening->options.raw)
        TRY(value_unwrap(opening->program->target, value, &wrapped));
    if (wrapped.type->kind == TYPE_REFERENCE)
        value = wrapped;

    const struct type *type = value.type;
    if (type->kind == TYPE_RECORD)
        return open_record(opening, value, cell_unsigned(0), 0);
    if (type->kind == TYPE_ARRAY)
        return open_array(opening, value);
    if (!type_is_address(type) || value.storage == VALUE_UNKNOWN || !opening->program)
        return NULL;

    uint64_t address;
    TRY(value_bits(opening->program->target, value, &address));
    if (address == 0)
        return NULL;
    if (type->kind == TYPE_REFERENCE)
        return open_object(opening, address);
    struct value pointee = value_at(type->element, address);
    if (pointee.type->kind == TYPE_RECORD || pointee.type->kind == TYPE_ARRAY)
        return open_value(opening, pointee);
    return NULL;
}

struct error *value_each_part(struct program *program, struct value value,
                              struct part_options options, part_visitor *visit, void *context)
{
    struct opening opening = {
        .program = program, .options = options, .visit = visit, .context = context};
    struct error *error = open_value(&opening, value);
    text_deinit(&opening.name);
    text_deinit(&opening.key);
    return error;
}
