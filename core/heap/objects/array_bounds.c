#include "core/heap/objects/array_bounds.h"

#include <inttypes.h>

struct error *object_array_bounds(struct heap *heap, const struct heap_object *object,
                                  const struct array_contents *array, struct array_bounds *bounds)
{
    struct target *target = heap->program->target;
    const struct object_shape *shape;
    TRY(object_shape(heap, object, &shape));
    unsigned rank = (unsigned)min_u64(max_u64(shape->rank, 1), MOST_ARRAY_DIMENSIONS);
    uint32_t lengths[MOST_ARRAY_DIMENSIONS];
    int32_t firsts[MOST_ARRAY_DIMENSIONS];
    if (rank > 1)
        TRY(target_read(target, object->address + shape->bounds_offset, rank * sizeof(*lengths),
                        lengths));
    if (shape->lower_bounds_offset)
        TRY(target_read(target, object->address + shape->lower_bounds_offset,
                        rank * sizeof(*firsts), firsts));
    bounds->rank = rank;
    uint64_t elements = 1;
    for (unsigned dimension = 0; dimension < rank; dimension++) {
        bounds->lengths[dimension] = rank > 1 ? lengths[dimension] : array->length;
        bounds->firsts[dimension] = shape->lower_bounds_offset ? firsts[dimension] : 0;
        elements *= bounds->lengths[dimension];
    }
    if (elements != array->length)
        return error_create(ERROR_CORRUPT,
                            "the dimensions of the array at 0x%" PRIx64
                            " disagree with its length; the dump is damaged",
                            object->address);
    return NULL;
}

void bounds_append_indices(const struct array_bounds *bounds, uint64_t position, struct text *text)
{
    int64_t indices[MOST_ARRAY_DIMENSIONS];
    for (unsigned dimension = bounds->rank; dimension-- > 0;) {
        uint64_t length = dimension > 0 ? max_u64(bounds->lengths[dimension], 1) : UINT64_MAX;
        indices[dimension] = bounds->firsts[dimension] + (int64_t)(position % length);
        position /= length;
    }
    for (unsigned dimension = 0; dimension < bounds->rank; dimension++) {
        if (dimension > 0)
            text_append_char(text, ',');
        if (indices[dimension] < 0)
            text_append_char(text, '-');
        text_append_decimal(text, (uint64_t)llabs(indices[dimension]));
    }
}

static struct error *outside(const struct array_bounds *bounds, unsigned dimension, int64_t index)
{
    AUTO_TEXT struct text extent = {0};
    text_format(&extent, "%s of %" PRIu64, bounds->rank > 1 ? "a dimension" : "an array",
                bounds->lengths[dimension]);
    if (bounds->firsts[dimension] != 0)
        text_format(&extent, " that starts at %" PRId64, bounds->firsts[dimension]);
    return error_create(ERROR_NOT_FOUND, "index %" PRId64 " is outside %s", index,
                        text_string(&extent));
}

struct error *bounds_find_position(const struct array_bounds *bounds, const int64_t *indices,
                                   uint64_t *position)
{
    *position = 0;
    for (unsigned dimension = 0; dimension < bounds->rank; dimension++) {
        uint64_t step = (uint64_t)indices[dimension] - (uint64_t)bounds->firsts[dimension];
        if (step >= bounds->lengths[dimension])
            return outside(bounds, dimension, indices[dimension]);
        *position = *position * bounds->lengths[dimension] + step;
    }
    return NULL;
}

struct error *object_append_index(struct heap *heap, const struct heap_object *object,
                                  uint64_t position, struct text *text)
{
    struct array_contents array;
    struct array_bounds bounds;
    TRY(object_array(heap, object, &array));
    TRY(object_array_bounds(heap, object, &array, &bounds));
    text_append_char(text, '[');
    bounds_append_indices(&bounds, position, text);
    text_append_char(text, ']');
    return NULL;
}
