#include "runtimes/common/field_path.h"

enum {
    LONGEST_FIELD = 64
};

static struct error *take_step(struct heap *heap, const char *name, struct value *value)
{
    struct target *target = heap_target(heap);
    if (value->storage == VALUE_UNKNOWN)
        return NULL;
    if (value->type->kind != TYPE_REFERENCE)
        return value_find_member(target, *value, name, value);
    uint64_t address;
    struct heap_object object;
    TRY(value_bits(target, *value, &address));
    *value = value_unknown(&type_object);
    if (!address)
        return NULL;
    TRY(heap_read_object(heap, address, &object));
    return object_field(heap, &object, name, value);
}

static struct error *follow_first_path(struct heap *heap, const char *path, struct value *value)
{
    do {
        char name[LONGEST_FIELD] = {0};
        size_t length = strcspn(path, ".|");
        memcpy(name, path, min_u64(length, sizeof(name) - 1));
        TRY(take_step(heap, name, value));
        path += length;
    } while (*path++ == '.');
    return NULL;
}

struct error *path_value(struct heap *heap, struct value start, const char *path,
                         struct value *value)
{
    for (*value = start; path; *value = start) {
        struct error *error = follow_first_path(heap, path, value);
        path = strchr(path, '|');
        if (!error || !path || error->code != ERROR_NOT_FOUND)
            return error;
        error_destroy(error);
        path++;
    }
    return NULL;
}

struct error *path_bits(struct heap *heap, struct value start, const char *path, uint64_t *bits)
{
    struct value value;
    *bits = 0;
    TRY(path_value(heap, start, path, &value));
    return value.storage == VALUE_UNKNOWN ? NULL : value_bits(heap_target(heap), value, bits);
}

struct error *path_array(struct heap *heap, struct value start, const char *path,
                         struct array_contents *array)
{
    uint64_t address;
    struct heap_object object = {0};
    TRY(path_bits(heap, start, path, &address));
    if (address)
        TRY(heap_read_object(heap, address, &object));
    TRY(object_array(heap, &object, array));
    return array->length > 0 && !array->element
               ? error_create(ERROR_NOT_FOUND, "the elements' type is unknown")
               : NULL;
}
