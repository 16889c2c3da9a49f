#include "runtimes/dotnet/library/object_layout.h"

#include "runtimes/dotnet/gc/gc.h"

enum {
    STRING_CHARACTERS = 12,
    BYTES_PER_DIMENSION = 2 * sizeof(int32_t), // Each has a length and a lower bound.
};

unsigned dotnet_array_rank(uint32_t base_size)
{
    return base_size > GC_MIN_OBJECT_SIZE ? (base_size - GC_MIN_OBJECT_SIZE) / BYTES_PER_DIMENSION
                                          : 0;
}

struct error *dotnet_shape_array(struct arena *arena, const struct heap_type *type, unsigned rank,
                                 const struct type *element, struct object_shape *shape)
{
    shape->contents_offset = type->base_size - GC_OBJECT_HEADER;
    shape->rank = rank;
    shape->bounds_offset = DOTNET_ARRAY_CONTENTS;
    if (dotnet_array_rank(type->base_size) == rank)
        shape->lower_bounds_offset = shape->bounds_offset + rank * (uint32_t)sizeof(int32_t);
    shape->element = element;
    if (!element && type->elements.count == 0)
        shape->element =
            ALLOCATED(type_array_of(arena, type_builtin("uint8_t"), type->element_size));
    return NULL;
}

struct error *dotnet_read_string(struct target *target, const struct heap_object *object,
                                 struct string_contents *contents)
{
    contents->address = object->address + STRING_CHARACTERS;
    contents->unit_size = sizeof(uint16_t);
    return target_read_unsigned(target, object->address + GC_LENGTH_OFFSET, sizeof(uint32_t),
                                &contents->length);
}

struct error *dotnet_read_element(struct target *target, uint64_t array, uint64_t index,
                                  uint64_t *element)
{
    uint32_t length = 0;
    *element = 0;
    if (array)
        TRY(target_read(target, array + GC_LENGTH_OFFSET, sizeof(length), &length));
    if (index >= length)
        return NULL;
    return target_read_word(target, array + DOTNET_ARRAY_CONTENTS + index * sizeof(array), element);
}

// The name has the size of the variables, and then the place and the length of each run of
// references among them.
void dotnet_append_continuation_name(const struct heap_type *type, struct text *name)
{
    enum {
        FIRST_VARIABLE = 32,
        EMPTY_SIZE = 40,
    };
    text_format(name, "Continuation_%d", (int)(type->base_size - EMPTY_SIZE));
    for (size_t i = 0; i < type->fields.count; i++) {
        const struct reference_run *run = &type->fields.items[i];
        if (run->offset >= FIRST_VARIABLE)
            text_format(name, "_%u_%u", (unsigned)(run->offset - FIRST_VARIABLE),
                        (unsigned)run->count);
    }
}
