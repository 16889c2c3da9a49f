#include "repl/lua/contents.h"

#include "core/expr/display.h"
#include "core/expr/parts.h"

static const struct type *ordinary_fields(const struct type_memory *memory,
                                          const struct heap_type *type)
{
    const struct ordinary_type *known = &memory->ordinary[type->index % REMEMBERED];
    return known->type == type ? known->fields : NULL;
}

static struct error *open_object(struct heap *heap, struct type_memory *memory,
                                 const struct heap_object *object, struct contents *contents)
{
    struct cell count;
    contents->record = value_at(ordinary_fields(memory, object->type), object->address);
    if (contents->record.type)
        return NULL;
    TRY(object_array(heap, object, &contents->array));
    TRY(object_entries(heap, object, NULL, NULL, &count));
    TRY(object_fields(heap, object, &contents->record));
    contents->kind = count.kind == CELL_UNKNOWN ? CONTENTS_FIELDS : CONTENTS_ENTRIES;
    contents->count = count.bits;
    if (contents->kind == CONTENTS_FIELDS && !contents->array.element &&
        contents->record.address == object->address)
        memory->ordinary[object->type->index % REMEMBERED] =
            (struct ordinary_type){object->type, contents->record.type};
    return NULL;
}

struct error *contents_of(struct program *program, struct type_memory *memory,
                          const struct loaded_value *loaded, struct contents *contents)
{
    struct value value = loaded->value;
    const struct type *type = value.type;
    *contents = (struct contents){.record = value};
    if (type->kind == TYPE_REFERENCE)
        TRY(open_object(program->heap, memory, &loaded->object, contents));
    else if (type->kind == TYPE_ARRAY)
        contents->array = (struct array_contents){type->element, value.address, type->element->size,
                                                  type->length};
    else if (type->kind == TYPE_POINTER)
        contents->record = value_at(type->element, value.bits);
    if (contents->array.element) {
        contents->kind = CONTENTS_ELEMENTS;
        contents->count = contents->array.length;
    }
    return NULL;
}

// Only managed types are remembered: a member of a C++ class may be at another place in each
// object.
struct error *contents_find_field(struct program *program, struct type_memory *memory,
                                  struct value record, const char *name, struct value *field)
{
    uint64_t hash = hash_number((uintptr_t)record.type ^ hash_bytes(name, strlen(name)));
    struct remembered_field *known = &memory->fields[(hash >> 32) % REMEMBERED];
    if (known->record != record.type || !string_equal(known->member.name, name)) {
        struct member member;
        if (!record.type->is_managed ||
            error_consume(type_find_member(record.type, name, &member)) || !member.name)
            return value_find_member(program->target, record, name, field);
        *known = (struct remembered_field){record.type, member};
    }
    return value_of_member(program->target, record, &known->member, field);
}

static struct error *add_entry(void *context, const struct entry *entry)
{
    return vector_push((entry_list *)context, *entry);
}

// A member's name lasts as long as its type.
static struct error *add_field(void *context, const struct part *part)
{
    return add_entry(context, &(struct entry){value_of_text(part->name), part->value});
}

struct error *contents_list(struct program *program, const struct loaded_value *loaded,
                            const struct contents *contents, entry_list *entries)
{
    struct cell count;
    entries->count = 0;
    if (contents->kind == CONTENTS_ENTRIES)
        return object_entries(program->heap, &loaded->object, add_entry, entries, &count);
    if (contents->record.type->kind != TYPE_RECORD)
        return NULL;
    return value_each_part(program, contents->record, (struct part_options){0}, add_field, entries);
}

// A string becomes its whole text, and a boxed number that number.
static struct error *open_reference(struct program *program, const struct type_memory *memory,
                                    struct loaded_value *loaded, struct text *buffer,
                                    struct cell *cell)
{
    struct heap *heap;
    struct heap_object *object = &loaded->object;
    struct string_contents string;
    const struct object_shape *shape;
    if (!program)
        return error_create(ERROR_USAGE, "there are no objects; `open` a core dump first");
    TRY(program_heap(program, &heap));
    TRY(heap_read_object(heap, loaded->value.bits, object));
    if (ordinary_fields(memory, object->type))
        return NULL;
    TRY(object_string(heap, object, &string));
    if (string.address) {
        TRY(string_append(heap, &string, heap->size, 0, buffer));
        *cell = cell_text(text_string(buffer));
        return NULL;
    }
    TRY(object_shape(heap, object, &shape));
    if (shape->boxed && (type_is_scalar(shape->boxed) || shape->boxed->presentation))
        loaded->value = value_at(shape->boxed, object->address + shape->contents_offset);
    return NULL;
}

static struct error *load_unwrapped(struct program *program, struct value *value)
{
    struct target *target = program ? program->target : NULL;
    if (value->type->presentation)
        TRY(value_unwrap(target, *value, value));
    return value_load(target, *value, value);
}

struct error *value_to_plain(struct program *program, const struct type_memory *memory,
                             struct loaded_value *loaded, struct text *buffer, struct cell *cell,
                             bool *is_plain)
{
    struct value *value = &loaded->value;
    *cell = cell_unknown();
    *is_plain = true;
    text_truncate(buffer, 0);
    TRY(load_unwrapped(program, value));
    if (value->storage == VALUE_UNKNOWN || (type_is_address(value->type) && value->bits == 0))
        return NULL;
    if (value->type->kind == TYPE_REFERENCE) {
        TRY(open_reference(program, memory, loaded, buffer, cell));
        *is_plain = cell->kind != CELL_UNKNOWN;
        if (value->type->kind == TYPE_REFERENCE)
            return NULL;
        TRY(load_unwrapped(program, value));
    }
    enum type_kind kind = value->type->kind;
    bool has_text = false;
    if (kind != TYPE_INTEGER && kind != TYPE_FLOAT && kind != TYPE_BOOL)
        TRY(value_append_text(program, *value, buffer, &has_text));
    if (has_text)
        *cell = cell_text(text_string(buffer));
    else if (kind == TYPE_INTEGER)
        *cell = cell_unsigned(value->bits);
    else if (kind == TYPE_FLOAT)
        *cell = cell_real(value->real);
    else if (kind == TYPE_BOOL)
        *cell = cell_bool(value->bits);
    *is_plain = cell->kind != CELL_UNKNOWN;
    return NULL;
}
