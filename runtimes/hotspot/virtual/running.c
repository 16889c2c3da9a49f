#include "runtimes/hotspot/virtual/running.h"

#include "runtimes/hotspot/stack_maps/rows.h"
#include "runtimes/hotspot/vm/fields.h"

enum {
    DEEPEST_CLASS = 64,
    HEADER_SIZE_SHIFT = 16,
};

struct error *running_class_address(struct hotspot *jvm, uint64_t object, uint64_t *class)
{
    TRY(target_read_word(jvm->target, object + jvm->format.class_offset, class));
    *class = decode_class(&jvm->format, *class);
    return NULL;
}

struct error *running_class(struct hotspot *jvm, uint64_t object, struct java_class **class)
{
    uint64_t address;
    TRY(running_class_address(jvm, object, &address));
    return class_find(jvm, address, class);
}

// The result has no type if there is no such field.
static struct error *search_field(struct hotspot *jvm, uint64_t address, const char *name,
                                  const struct java_field **result)
{
    static const struct java_field none;
    *result = &none;
    for (size_t depth = 0; address && depth < DEEPEST_CLASS; depth++) {
        struct java_class *class;
        TRY(class_find(jvm, address, &class));
        if (class->layout < 0)
            break;
        TRY(class_load_fields(jvm, class));
        for (size_t i = 0; i < class->field_count; i++) {
            if (string_equal(class->fields[i].name, name)) {
                *result = &class->fields[i];
                return NULL;
            }
        }
        TRY(class_follow(jvm, address, LINK_PARENT, &address));
    }
    return NULL;
}

// The JDK's classes are never unloaded, so their fields are kept for good.
static struct error *find_field(struct hotspot *jvm, uint64_t class, const char *name,
                                const struct java_field **field)
{
    uint64_t key = hash_number(class) + (uintptr_t)name;
    *field = map_get(&jvm->running_fields, key);
    if (!*field) {
        TRY(search_field(jvm, class, name, field));
        TRY(map_put(&jvm->running_fields, key, (void *)*field));
    }
    return (*field)->type ? NULL : error_create(ERROR_NOT_FOUND, "an object has no field %s", name);
}

static struct error *read_field(struct hotspot *jvm, uint64_t holder,
                                const struct java_field *field, uint64_t *bits)
{
    TRY(target_read_unsigned(jvm->target, holder + field->offset, field->type->size, bits));
    *bits = field->type->kind == TYPE_REFERENCE ? reference_decode(field->type->encoding, *bits)
                                                : *bits;
    return NULL;
}

struct error *running_offset(struct hotspot *jvm, uint64_t object, const char *name,
                             uint64_t *offset)
{
    const struct java_field *field;
    TRY(running_class_address(jvm, object, offset));
    TRY(find_field(jvm, *offset, name, &field));
    *offset = field->offset;
    return NULL;
}

struct error *running_field(struct hotspot *jvm, uint64_t object, const char *name, uint64_t *bits)
{
    const struct java_field *field;
    uint64_t class;
    TRY(running_class_address(jvm, object, &class));
    TRY(find_field(jvm, class, name, &field));
    return read_field(jvm, object, field, bits);
}

struct error *running_static(struct hotspot *jvm, uint64_t class, const char *name, uint64_t *bits)
{
    const struct java_field *field;
    uint64_t mirror;
    TRY(find_field(jvm, class, name, &field));
    TRY(class_follow(jvm, class, LINK_STATICS, &mirror));
    *bits = 0;
    return mirror ? read_field(jvm, mirror, field, bits) : NULL;
}

struct error *running_array(struct hotspot *jvm, uint64_t array, uint64_t *first, uint64_t *length)
{
    struct java_class *class;
    TRY(running_class(jvm, array, &class));
    if (class->layout >= 0)
        return error_create(ERROR_CORRUPT, "an array has moved");
    *first = array + (uint8_t)((uint32_t) class->layout >> HEADER_SIZE_SHIFT);
    return target_read_unsigned(jvm->target, array + jvm->format.length_offset, sizeof(uint32_t),
                                length);
}
