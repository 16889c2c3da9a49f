#include "runtimes/common/published.h"

void published_deinit(struct published *published)
{
    map_deinit(&published->values);
    arena_deinit(&published->arena);
}

struct error *published_put(struct published *published, const struct text *key, uint64_t value)
{
    const char *name = ALLOCATED(text_keep(key, &published->arena));
    uint64_t *kept = ALLOCATED(arena_copy(&published->arena, &value, 1, sizeof(value)));
    return map_put_name(&published->values, name, kept);
}

bool published_find(void *context, const char *key, uint64_t *value)
{
    const struct published *published = context;
    const uint64_t *found = map_get_name(&published->values, key);
    if (found)
        *value = *found;
    return found != NULL;
}
