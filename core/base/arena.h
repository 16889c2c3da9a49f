// An arena has memory for many small things that die together. A zeroed arena is empty. Allocations
// are zeroed, never move, and are NULL when memory has run out.
#pragma once

#include "core/base/cleanup.h"

struct arena {
    struct arena_block *newest;
};

#define AUTO_ARENA CLEANUP(arena_deinit)
#define arena_new(arena, type, count) ((type *)arena_allocate(arena, count, sizeof(type)))

void arena_deinit(struct arena *arena);

void *arena_allocate(struct arena *arena, size_t count, size_t size);
void *arena_copy(struct arena *arena, const void *items, size_t count, size_t size);
char *arena_string(struct arena *arena, const char *string);
char *arena_substring(struct arena *arena, const char *start, size_t length);
char *arena_format(struct arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);
