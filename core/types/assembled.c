#include "core/types/assembled.h"

#define FIRST_ADDRESS UINT64_C(0xa55e000000000000)

struct assembled_value {
    uint64_t start;
    uint64_t end;
    const uint8_t *bytes;
    const bool *is_known;
};

struct assembled_values {
    struct target_overlay overlay; // It is first, so that its pointer can be cast to this type.
    VECTOR(struct assembled_value) all;
    struct arena arena;
};

static struct error *read_window(const struct target_overlay *overlay, uint64_t size,
                                 struct window *window)
{
    const struct assembled_values *values = (const struct assembled_values *)overlay;
    const struct assembled_value *value = vector_find_range(&values->all, window->address);
    if (!value)
        return error_fault(window->address, "is beyond the value");
    uint64_t first = window->address - value->start;
    size = min_u64(size, value->end - window->address);
    window->bytes.data = value->bytes + first;
    while (window->bytes.size < size && value->is_known[first + window->bytes.size])
        window->bytes.size++;
    return window->bytes.size ? NULL : error_fault(window->address, "was optimised out");
}

static void destroy_values(struct target_overlay *overlay)
{
    struct assembled_values *values = (struct assembled_values *)overlay;
    vector_deinit(&values->all);
    arena_deinit(&values->arena);
    free(values);
}

static struct assembled_values *values_of(const struct target *target)
{
    return (struct assembled_values *)target_overlay_at(target, FIRST_ADDRESS);
}

struct error *assembled_add(struct target *target, struct bytes bytes, const bool *is_known,
                            uint64_t *address)
{
    struct assembled_values *values = values_of(target);
    if (!values) {
        values = ALLOCATED(calloc(1, sizeof(*values)));
        values->overlay = (struct target_overlay){.range = {FIRST_ADDRESS, FIRST_ADDRESS + 1},
                                                  .window = read_window,
                                                  .destroy = destroy_values};
        target_add_overlay(target, &values->overlay);
    }
    *address = values->all.count > 0 ? align_up(values->overlay.range.end, KIB) : FIRST_ADDRESS;
    struct assembled_value value = {
        *address,
        *address + bytes.size,
        ALLOCATED(arena_copy(&values->arena, bytes.data, bytes.size, sizeof(*bytes.data))),
        ALLOCATED(arena_copy(&values->arena, is_known, bytes.size, sizeof(*is_known))),
    };
    values->overlay.range.end = value.end + 1;
    return vector_push(&values->all, value);
}

uint64_t assembled_count_missing(const struct target *target, uint64_t address, uint64_t size)
{
    const struct assembled_values *values = values_of(target);
    const struct assembled_value *value = values ? vector_find_range(&values->all, address) : NULL;
    uint64_t count = 0;
    for (uint64_t at = address; value && at < min_u64(value->end, address + size); at++)
        count += !value->is_known[at - value->start];
    return count;
}
