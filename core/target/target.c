#include "core/target/target.h"

void target_destroy(struct target *target)
{
    if (!target)
        return;
    vector_deinit(&target->mappings);
    vector_deinit(&target->threads);
    vector_deinit(&target->images);
    while (target->overlays) {
        struct target_overlay *overlay = target->overlays;
        target_remove_overlay(target, overlay);
        if (overlay->destroy)
            overlay->destroy(overlay);
    }
    vector_deinit(&target->zeroed);

    arena_deinit(&target->arena);
    target->source->destroy(target);
}

void target_add_overlay(struct target *target, struct target_overlay *overlay)
{
    overlay->next = target->overlays;
    target->overlays = overlay;
}

void target_remove_overlay(struct target *target, struct target_overlay *overlay)
{
    struct target_overlay **link = &target->overlays;
    while (*link != overlay)
        link = &(*link)->next;
    *link = overlay->next;
}

struct target_overlay *target_overlay_at(const struct target *target, uint64_t address)
{
    struct target_overlay *overlay = target->overlays;
    while (overlay && (address < overlay->range.start || address >= overlay->range.end))
        overlay = overlay->next;
    return overlay;
}

static struct error *stop_before_zeroed(const struct target *target, uint64_t address,
                                        uint64_t *size)
{
    size_t next = ranges_first_after(&target->zeroed, address);
    if (next == target->zeroed.count)
        return NULL;
    if (target->zeroed.items[next].start <= address)
        return error_fault(address, ZEROED_STACK_EXPLANATION);
    *size = min_u64(*size, target->zeroed.items[next].start - address);
    return NULL;
}

struct error *target_window(struct target *target, uint64_t address, uint64_t size,
                            struct window *window)
{
    window->address = address;
    window->bytes = (struct bytes){0};
    if (UNLIKELY(target->zeroed.count > 0))
        TRY(stop_before_zeroed(target, address, &size));
    const struct target_overlay *overlay =
        UNLIKELY(target->overlays) ? target_overlay_at(target, address) : NULL;
    return overlay ? overlay->window(overlay, size, window)
                   : target->source->window(target, address, size, window);
}

struct error *target_supply_window(struct target *target, const struct mapping *mapping,
                                   uint64_t size, struct window *window)
{
    if (!mapping || !mapping->path || !target->supply_pages || (mapping->permissions & MAY_WRITE))
        return NULL;
    struct bytes supplied = {0};
    TRY(target->supply_pages(target->supplier_context, mapping, window->address, &supplied));
    window->bytes = bytes_slice(supplied, 0, min_u64(size, mapping->end - window->address));
    return NULL;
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
    window->bytes = (struct bytes){0};
    window->buffer = buffer;
    window->capacity = size;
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
    return size > sizeof(*value) ? error_fault(address, "is read as a number of over 8 bytes")
                                 : target_read(target, address, size, value);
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

uint64_t target_held(const struct target *target, uint64_t address, uint64_t size)
{
    size_t below = vector_count_keys_up_to(target->mappings.items, target->mappings.count,
                                           sizeof(struct mapping), address);
    uint64_t held = 0;
    for (size_t i = below ? below - 1 : 0;
         i < target->mappings.count && target->mappings.items[i].start < address + size; i++) {
        const struct mapping *mapping = &target->mappings.items[i];
        uint64_t start = max_u64(mapping->start, address);
        held += max_u64(min_u64(mapping->start + mapping->held, address + size), start) - start;
    }
    return held;
}

const struct mapping *target_find_mapping(const struct target *target, uint64_t address)
{
    return vector_find_range(&target->mappings, address);
}

static bool continues(const struct mapping *lower, const struct mapping *upper)
{
    return lower->end == upper->start && !lower->path && !upper->path &&
           lower->permissions == upper->permissions;
}

struct address_range target_joined_mappings(const struct target *target, uint64_t address)
{
    const struct mapping *first = target_find_mapping(target, address);
    const struct mapping *last = first;
    if (!first)
        return (struct address_range){0};
    while (first > target->mappings.items && continues(first - 1, first))
        first--;
    while (last < vector_last(&target->mappings) && continues(last, last + 1))
        last++;
    return (struct address_range){first->start, last->end};
}

bool target_page_is_zeros(struct target *target, uint64_t address)
{
    AUTO_WINDOW struct window page = {0};
    return !error_consume(
               target_span(target, align_down(address, SMALLEST_PAGE), SMALLEST_PAGE, &page)) &&
           bytes_are_zeros(page.bytes);
}

struct error *target_add_thread(struct target *target, const struct thread *thread)
{
    TRY(vector_push(&target->threads, *thread));
    if (thread->signal.number) {
        struct thread *all = target->threads.items;
        memmove(all + 1, all, (target->threads.count - 1) * sizeof(*all));
        all[0] = *thread;
    }
    return NULL;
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

uint64_t target_shown_thread_id(const struct target *target, uint64_t own_id)
{
    bool ids_differ = false;
    vector_each (thread, &target->threads) {
        if (thread->own_id == own_id)
            return thread->id;
        ids_differ |= thread->own_id != thread->id;
    }
    return ids_differ ? 0 : own_id;
}
