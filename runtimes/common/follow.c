#include "runtimes/common/follow.h"

struct error *follow_static(struct heap *heap, const char *owner, const char *name,
                            struct heap_object *object)
{
    struct value value;
    uint64_t address = 0;
    *object = (struct heap_object){0};
    TRY(program_find_static(heap_program(heap), owner, name, &value));
    if (value.storage != VALUE_UNKNOWN)
        TRY(value_bits(heap_target(heap), value, &address));
    return address ? heap_read_object(heap, address, object) : NULL;
}

struct error *follow_to_array(struct heap *heap, const struct heap_object *owner, const char *field,
                              struct array_contents *array)
{
    struct heap_object object;
    TRY(object_follow(heap, owner, field, &object));
    return object_array(heap, &object, array);
}
