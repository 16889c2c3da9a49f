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
    suspects->is_claimed[position / 64] |= UINT64_C(1) << (position % 64);
    return vector_push(&suspect->claims, position);
}

// Whole words of the bitmap are passed at once, since nearly all are empty.
static uint32_t next_claim(const struct suspects *suspects, uint32_t at, uint32_t end)
{
    for (uint64_t place = at; place < end; place = align_down(place, 64) + 64) {
        uint64_t bits = suspects->is_claimed[place / 64] >> (place % 64);
        if (bits)
            return (uint32_t)min_u64(place + (uint64_t)__builtin_ctzll(bits), end);
    }
    return end;
}

struct subtree_size suspects_measure_unclaimed(const struct suspects *suspects, uint32_t top)
{
    const struct retention *retention = suspects->retention;
    const struct dominator_tree *tree = &retention->tree;
    struct subtree_size size = {retained_at(retention, top), tree->extent[top]};
    uint32_t end = subtree_end(tree, top);
    for (uint32_t at = next_claim(suspects, top + 1, end); at < end;
         at = next_claim(suspects, subtree_end(tree, at), end)) {
        size.bytes -= retained_at(retention, at);
        size.objects -= tree->extent[at];
    }
    return size;
}
