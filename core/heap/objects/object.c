#include "core/heap/objects/object.h"

#include <inttypes.h>

#include "core/base/unicode.h"
#include "core/heap/walk/description.h"

// This makes a record of the slots in `runs`, for types whose fields have no names.
static struct error *record_of_references(struct heap *heap, const char *name,
                                          const struct reference_runs *runs,
                                          const struct type **result)
{
    struct arena *arena = &heap->arena;
    struct type *reference = ALLOCATED(type_renamed(arena, &type_object, type_object.name));
    reference->encoding = heap->map.references;
    reference->size = reference->encoding.size;

    AUTO_VECTOR VECTOR(struct member) members = {0};
    vector_each (run, runs) {
        for (uint32_t i = 0; i < run->count; i++) {
            struct member member = {.type = reference, .offset = run->offset + i * reference->size};
            member.name = ALLOCATED(arena_format(arena, "+0x%" PRIx64, member.offset));
            TRY(vector_push(&members, member));
        }
    }
    struct record *record = ALLOCATED(arena_new(arena, struct record, 1));
    record->members.items =
        ALLOCATED(arena_copy(arena, members.items, members.count, sizeof(struct member)));
    record->members.count = members.count;
    struct type type = {.kind = TYPE_RECORD, .name = name, .is_managed = true, .record = record};
    *result = ALLOCATED(arena_copy(arena, &type, 1, sizeof(type)));
    return NULL;
}

struct error *object_shape(struct heap *heap, const struct heap_object *object,
                           const struct object_shape **shape)
{
    struct heap_type *type = object->type;
    struct program *program = heap->program;
    if (!type->shape) {
        struct object_shape made = {0};
        if (program->runtime.objects.shape_type)
            TRY(program->runtime.objects.shape_type(program->instance, type, &made));
        TRY(description_check_shape(type, &made));
        const char *name;
        TRY(heap_type_name(heap, type, &name));
        if (!made.fields)
            TRY(record_of_references(heap, name, &type->fields, &made.fields));
        if (!made.element && type->elements.count > 0) {
            TRY(record_of_references(heap, "(element)", &type->elements, &made.element));
            made.contents_offset = type->first_element;
        }
        type->shape = ALLOCATED(arena_copy(&heap->arena, &made, 1, sizeof(made)));
    }
    *shape = type->shape;
    return NULL;
}

struct error *object_fields(struct heap *heap, const struct heap_object *object,
                            struct value *record)
{
    const struct object_shape *shape;
    TRY(object_shape(heap, object, &shape));
    if (shape->boxed && shape->boxed->kind == TYPE_RECORD)
        *record = value_at(shape->boxed, object->address + shape->contents_offset);
    else
        *record = value_at(shape->fields, object->address);
    return NULL;
}

bool object_is_a(struct heap *heap, const struct heap_object *object, const char *class)
{
    const struct object_shape *shape;
    if (!object->type || error_consume(object_shape(heap, object, &shape)))
        return false;
    const struct type *type = shape->fields;
    for (unsigned depth = 0; depth < DEEPEST_TYPE && !string_equal(type->name, class); depth++) {
        struct member_list members;
        if (error_consume(type_members(type, &members)) || members.count == 0 ||
            !members.items->is_base)
            break;
        type = members.items->type;
    }
    return string_equal(type->name, class);
}

struct error *object_inherited_field(struct heap *heap, const struct heap_object *object,
                                     const char *class, const char *name, uint64_t *bits)
{
    struct value record;
    struct member_list members;
    TRY(object_fields(heap, object, &record));
    TRY(type_members(record.type, &members));
    while (!string_equal(record.type->name, class)) {
        if (members.count == 0 || !members.items[0].is_base)
            return error_create(ERROR_NOT_FOUND, "the object is no %s", class);
        record.type = members.items[0].type;
        TRY(type_members(record.type, &members));
    }
    struct value field;
    for (size_t i = 0; i < members.count; i++) {
        if (!members.items[i].name || !string_equal(members.items[i].name, name))
            continue;
        TRY(value_of_member(heap->program->target, record, &members.items[i], &field));
        return value_bits(heap->program->target, field, bits);
    }
    return error_create(ERROR_NOT_FOUND, "%s has no field %s", class, name);
}
struct error *object_field(struct heap *heap, const struct heap_object *object, const char *name,
                           struct value *value)
{
    struct value record;
    TRY(object_fields(heap, object, &record));
    return value_find_member(heap->program->target, record, name, value);
}

struct error *object_field_bits(struct heap *heap, const struct heap_object *object,
                                const char *name, uint64_t *bits)
{
    struct value field;
    TRY(object_field(heap, object, name, &field));
    return value_bits(heap->program->target, field, bits);
}

struct error *object_follow(struct heap *heap, const struct heap_object *object, const char *name,
                            struct heap_object *referenced)
{
    uint64_t address;
    *referenced = (struct heap_object){0};
    TRY(object_field_bits(heap, object, name, &address));
    return address ? heap_read_object(heap, address, referenced) : NULL;
}

struct error *object_array(struct heap *heap, const struct heap_object *object,
                           struct array_contents *array)
{
    const struct object_shape *shape;
    *array = (struct array_contents){0};
    if (!object->type || object->type->element_size == 0)
        return NULL;
    TRY(object_shape(heap, object, &shape));
    array->element = shape->element;
    array->address = object->address + shape->contents_offset;
    array->stride = object->type->element_size;
    uint64_t length_address = object->address + object->type->length_offset;
    return target_read_unsigned(heap->program->target, length_address, sizeof(uint32_t),
                                &array->length);
}

struct error *object_string(struct heap *heap, const struct heap_object *object,
                            struct string_contents *contents)
{
    struct program *program = heap->program;
    *contents = (struct string_contents){0};
    if (!object->type || !program->runtime.objects.string)
        return NULL;
    TRY(program->runtime.objects.string(program->instance, heap, object, contents));
    return description_check_string(contents);
}

struct error *string_append(struct heap *heap, const struct string_contents *contents,
                            uint64_t limit, char quote, struct text *text)
{
    return string_append_pieces(heap, contents, 1, limit, quote, text);
}

struct error *string_append_at(struct heap *heap, uint64_t address, uint64_t limit,
                               struct text *text)
{
    struct heap_object object;
    struct string_contents contents;
    TRY(heap_read_object(heap, address, &object));
    TRY(object_string(heap, &object, &contents));
    return string_append(heap, &contents, limit, 0, text);
}

// The pieces are joined first, since a character may begin in one and end in the next.
struct error *string_append_pieces(struct heap *heap, const struct string_contents *pieces,
                                   size_t count, uint64_t limit, char quote, struct text *text)
{
    size_t length = 0;
    for (size_t i = 0; i < count; i++)
        length += min_u64(pieces[i].length, limit - length);
    AUTO_FREE uint16_t *units = ALLOCATED(calloc(length + 1, sizeof(*units)));
    for (size_t i = 0, done = 0; done < length; i++) {
        size_t taken = min_u64(pieces[i].length, length - done);
        TRY(target_read(heap->program->target, pieces[i].address, taken * pieces->unit_size,
                        (uint8_t *)units + done * pieces->unit_size));
        done += taken;
    }
    for (size_t i = 0; i < length;) {
        uint32_t character;
        if (pieces->unit_size == sizeof(*units))
            i += utf16_next(units + i, length - i, &character);
        else
            character = ((const uint8_t *)units)[i++];
        if (quote)
            text_append_escaped(text, character, quote);
        else
            text_append_utf8(text, character);
    }
    return text_check(text);
}

struct error *object_entries(struct heap *heap, const struct heap_object *object,
                             entry_visitor *visit, void *context, struct cell *count)
{
    struct program *program = heap->program;
    *count = cell_unknown();
    if (!program->runtime.objects.entries)
        return NULL;
    return program->runtime.objects.entries(program->instance, heap, object, visit, context, count);
}
