#include "runtimes/hotspot/objects/shapes.h"

#include "runtimes/hotspot/stack_maps/rows.h"
#include "runtimes/hotspot/vm/fields.h"

enum {
    LAST_WITH_SHARED_TEXT = 7
};

struct error *java_name_type(void *instance, const struct heap_type *type, const char **name)
{
    struct java_class *class;
    TRY(class_find(instance, type->id, &class));
    *name = class->name;
    return NULL;
}

static struct error *record_of(struct hotspot *jvm, uint64_t address, unsigned depth,
                               const struct type **result)
{
    struct java_class *class;
    TRY(class_find(jvm, address, &class));
    *result = class->record;
    if (*result)
        return NULL;
    if (depth > DEEPEST_TYPE || class->layout < 0)
        return error_create(ERROR_CORRUPT, "the ancestors of %s are malformed", class->name);
    uint64_t parent;
    TRY(class_load_fields(jvm, class));
    TRY(class_follow(jvm, address, LINK_PARENT, &parent));
    struct member *members =
        ALLOCATED(arena_new(&jvm->arena, struct member, class->field_count + 1));
    size_t count = 0;
    if (parent && parent != jvm->object_class) {
        members[count].is_base = true;
        TRY(record_of(jvm, parent, depth + 1, &members[count++].type));
    }
    for (const struct java_field *field = class->fields; field < class->fields + class->field_count;
         field++) {
        if (!field->is_static)
            members[count++] =
                (struct member){.name = field->name, .type = field->type, .offset = field->offset};
    }
    struct type type = {.kind = TYPE_RECORD,
                        .name = class->name,
                        .size = align_down((uint64_t) class->layout, 2),
                        .is_managed = true};
    type.record = ALLOCATED(arena_new(&jvm->arena, struct record, 1));
    type.record->members = (struct member_list){members, count};
    *result = class->record = ALLOCATED(arena_copy(&jvm->arena, &type, 1, sizeof(type)));
    return NULL;
}

static struct error *note_box(struct object_shape *shape)
{
    static const char *const boxes[] = {
        "java.lang.Boolean", "java.lang.Byte",    "java.lang.Character", "java.lang.Double",
        "java.lang.Float",   "java.lang.Integer", "java.lang.Long",      "java.lang.Short"};
    array_each (box, boxes) {
        struct member contents;
        if (!shape->fields || !string_equal(shape->fields->name, *box))
            continue;
        TRY(type_find_member(shape->fields, "value", &contents));
        shape->boxed = contents.type;
        shape->contents_offset = (uint32_t)contents.offset;
    }
    return NULL;
}

struct error *java_shape_type(void *instance, const struct heap_type *type,
                              struct object_shape *shape)
{
    struct hotspot *jvm = instance;
    struct java_class *class;
    if (type->is_free)
        return NULL;
    if (type->element_size == 0) {
        TRY(error_keep_fatal(record_of(jvm, type->id, 0, &shape->fields)));
        return error_keep_fatal(note_box(shape));
    }
    TRY(class_find(jvm, type->id, &class));
    shape->contents_offset = type->first_element;
    shape->rank = 1;
    return class->descriptor[0] == '['
               ? descriptor_stored_type(jvm, class->descriptor + 1, &shape->element)
               : NULL;
}

// JDK 8 has a char[]. Later ones have bytes, which are Latin-1 if the coder is 0, and else UTF-16.
struct error *java_read_characters(struct heap *heap, const struct heap_object *owner,
                                   struct string_contents *contents)
{
    struct heap_object value;
    struct array_contents array;
    uint64_t coder = 0;
    TRY(object_follow(heap, owner, "value", &value));
    TRY(object_array(heap, &value, &array));
    bool has_chars = value.type && value.type->element_size == sizeof(uint16_t);
    if (!has_chars)
        TRY(object_field_bits(heap, owner, "coder", &coder));
    contents->address = array.address;
    contents->array_size = value.size;
    contents->unit_size = has_chars || coder ? sizeof(uint16_t) : 1;
    contents->length = coder ? array.length / sizeof(uint16_t) : array.length;
    return NULL;
}

struct error *java_string(void *instance, struct heap *heap, const struct heap_object *object,
                          struct string_contents *contents)
{
    const struct hotspot *jvm = instance;
    uint64_t first;
    uint64_t count;
    if (object->type->id != jvm->string_class)
        return NULL;
    TRY(java_read_characters(heap, object, contents));
    // Until an update of JDK 7, which only a heap dump can be of, a string may be a part of its
    // array.
    if (jvm->version > LAST_WITH_SHARED_TEXT ||
        error_consume(object_field_bits(heap, object, "offset", &first)))
        return NULL;
    TRY(object_field_bits(heap, object, "count", &count));
    if (first > contents->length || count > contents->length - first)
        return error_create(ERROR_CORRUPT, "a string lies outside its array");
    contents->address += first * contents->unit_size;
    contents->length = count;
    return NULL;
}
