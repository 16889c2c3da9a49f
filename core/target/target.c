#include "core/target/target.h"

void target_destroy(struct target *target)
{
    if (!target)
        return;
    vector_deinit(&target->mappings);
    vector_deinit(&target->threads);
    vector_deinit(&target->embedded_files);
    arena_deinit(&target->arena);
    target->source->destroy(target);
}

struct error *target_window(struct target *target, uint64_t address, uint64_t size,
                            struct window *window)
{
    window->address = address;
    window->bytes = (struct bytes){0};
    return target->source->window(target, address, size, window);
}

struct error *target_span(struct target *target, uint64_t address, uint64_t size,
                          struct window *window)
{
    TRY(target_window(target, address, size, window));
    if (window->bytes.size == size)
        return NULL;
    window->bytes = (struct bytes){0};
    // The size may come from damaged data, so see that it has an end before making room for it.
    uint8_t last;
    TRY(target_read(target, address + size - 1, sizeof(last), &last));
    TRY(window_reserve(window, size));
    TRY(target_read(target, address, size, window->buffer));
    window->bytes = (struct bytes){window->buffer, size};
    return NULL;
}

struct error *window_reserve(struct window *window, size_t size)
{
    // The kernel copies into a page-aligned buffer about three times as fast.
    enum {
        ALIGNMENT = 4096
    };
    if (size <= window->capacity)
        return NULL;
    size = size < ALIGNMENT ? size : align_up(size, ALIGNMENT);
    uint8_t *buffer = ALLOCATED(size < ALIGNMENT ? malloc(size) : aligned_alloc(ALIGNMENT, size));
    free(window->buffer);
    *window = (struct window){.address = window->address, .buffer = buffer, .capacity = size};
    return NULL;
}

void window_deinit(struct window *window)
{
    free(window->buffer);
    *window = (struct window){0};
}

static struct error *copy_out(struct target *target, uint64_t address, size_t size, uint8_t *buffer,
                              size_t *copied)
{
    AUTO_WINDOW struct window window = {0};
    for (*copied = 0; *copied < size; *copied += window.bytes.size) {
        TRY(target_window(target, address + *copied, size - *copied, &window));
        memcpy(buffer + *copied, window.bytes.data, window.bytes.size);
    }
    return NULL;
}

struct error *target_read(struct target *target, uint64_t address, size_t size, void *buffer)
{
    size_t copied;
    return copy_out(target, address, size, buffer, &copied);
}

size_t target_read_some(struct target *target, uint64_t address, size_t size, void *buffer)
{
    size_t copied;
    error_destroy(copy_out(target, address, size, buffer, &copied));
    return copied;
}

struct error *target_read_unsigned(struct target *target, uint64_t address, size_t size,
                                   uint64_t *value)
{
    *value = 0;
    return target_read(target, address, size, value);
}

struct error *target_read_word(struct target *target, uint64_t address, uint64_t *value)
{
    return target_read_unsigned(target, address, sizeof(*value), value);
}

struct error *target_read_string(struct target *target, uint64_t address, size_t limit,
                                 struct text *text)
{
    enum {
        PIECE = 256
    };
    AUTO_WINDOW struct window window = {0};
    for (size_t done = 0; done < limit; done += window.bytes.size) {
        TRY(target_window(target, address + done, min_u64(limit - done, PIECE), &window));
        size_t length = strnlen((const char *)window.bytes.data, window.bytes.size);
        text_append_bytes(text, window.bytes.data, length);
        if (length < window.bytes.size)
            break;
    }
    return text_check(text);
}

const struct mapping *target_find_mapping(const struct target *target, uint64_t address)
{
    return vector_find_range(&target->mappings, address);
}

const struct thread *target_find_thread(const struct target *target, uint64_t id)
{
    vector_each (thread, &target->threads) {
        if (thread->id == id)
            return thread;
    }
    return NULL;
}

uint64_t target_auxiliary_value(const struct target *target, uint64_t type)
{
    struct cursor cursor = cursor_at(target->auxiliary_vector, 0);
    while (cursor_has_more(&cursor)) {
        uint64_t entry_type = cursor_unsigned(&cursor, sizeof(uint64_t));
        uint64_t value = cursor_unsigned(&cursor, sizeof(uint64_t));
        if (entry_type == type)
            return value;
    }
    return 0;
}
