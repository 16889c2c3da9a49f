#include "core/heap/suspects/suspects.h"

#include <inttypes.h>

void suspects_deinit(struct suspects *suspects)
{
    vector_each (suspect, &suspects->all)
        vector_deinit(&(*suspect)->claims);
    vector_deinit(&suspects->all);
    map_deinit(&suspects->by_name);
    storage_free(suspects->is_claimed);
    own_code_deinit(&suspects->code);
    arena_deinit(&suspects->arena);
}

struct error *suspects_find(struct suspects *suspects, const struct holder_name *name, uint32_t key,
                            struct suspect **result)
{
    AUTO_TEXT struct text whole = {0};
    text_format(&whole, "%" PRIu32 " %s\n%s", key, name->text,
                name->callback ? name->callback : "");
    *result = map_get_name(&suspects->by_name, text_string(&whole));
    if (*result) {
        (*result)->holder.is_shared |= name->is_shared;
        return NULL;
    }
    struct suspect *suspect = *result = ALLOCATED(arena_new(&suspects->arena, struct suspect, 1));
    suspect->holder = *name;
    TRY(vector_push(&suspects->all, suspect));
    return map_put_name(&suspects->by_name, ALLOCATED(text_keep(&whole, &suspects->arena)),
                        suspect);
}

struct error *suspect_claim(struct suspects *suspects, struct suspect *suspect, uint32_t position)
{
    if (is_claimed(suspects, position))
        return NULL;
    bitmap_set(suspects->is_claimed, position);
    return vector_push(&suspect->claims, position);
}

struct subtree_size suspects_measure_unclaimed(const struct suspects *suspects, uint32_t top)
{
    const struct retention *retention = suspects->retention;
    const struct dominator_tree *tree = &retention->tree;
    struct subtree_size size = {retained_at(retention, top), tree->extent[top]};
    uint32_t end = subtree_end(tree, top);
    for (uint32_t at = bitmap_next(suspects->is_claimed, top + 1, end); at < end;
         at = bitmap_next(suspects->is_claimed, subtree_end(tree, at), end)) {
        size.bytes -= retained_at(retention, at);
        size.objects -= tree->extent[at];
    }
    return size;
}
