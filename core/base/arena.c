#include "core/base/arena.h"

#include <stdalign.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum {
    SMALLEST_BLOCK = 1024,
    LARGEST_BLOCK = 256 * 1024
};

struct arena_block {
    struct arena_block *older;
    size_t used;
    size_t capacity;
    alignas(max_align_t) char data[];
};

void arena_deinit(struct arena *arena)
{
    while (arena->newest) {
        struct arena_block *older = arena->newest->older;
        free(arena->newest);
        arena->newest = older;
    }
}

void *arena_allocate(struct arena *arena, size_t count, size_t size)
{
    size_t wanted;
    if (__builtin_mul_overflow(count, size, &wanted) || wanted > SIZE_MAX / 4)
        return NULL;
    wanted = align_up(wanted, alignof(uint64_t));

    struct arena_block *block = arena->newest;
    if (!block || wanted > block->capacity - block->used) {
        size_t usual = block ? min_u64(block->capacity * 2, LARGEST_BLOCK) : SMALLEST_BLOCK;
        size_t capacity = max_u64(wanted, usual);
        block = calloc(1, sizeof(*block) + capacity);
        if (!block)
            return NULL;
        block->capacity = capacity;
        block->older = arena->newest;
        arena->newest = block;
    }
    void *allocation = block->data + block->used;
    block->used += wanted;
    return allocation;
}

void *arena_copy(struct arena *arena, const void *items, size_t count, size_t size)
{
    void *copy = arena_allocate(arena, count, size);
    if (copy && count)
        memcpy(copy, items, count * size);
    return copy;
}

char *arena_string(struct arena *arena, const char *string)
{
    return arena_substring(arena, string, strlen(string));
}

char *arena_substring(struct arena *arena, const char *start, size_t length)
{
    char *copy = arena_allocate(arena, length + 1, 1);
    if (copy && length)
        memcpy(copy, start, length);
    return copy;
}

char *arena_format(struct arena *arena, const char *format, ...)
{
    char *formatted;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&formatted, format, arguments);
    va_end(arguments);
    if (length < 0)
        return NULL;
    char *copy = arena_substring(arena, formatted, (size_t)length);
    free(formatted);
    return copy;
}
