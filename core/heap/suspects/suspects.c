#include "core/heap/suspects/suspects.h"

#include <inttypes.h>

#include "core/heap/suspects/items.h"
#include "core/heap/suspects/members.h"
#include "core/heap/suspects/named_variables.h"
#include "core/heap/suspects/stale_loaders.h"
#include "core/heap/suspects/top_level.h"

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

struct subtree_size measure_unclaimed(const struct suspects *suspects, uint32_t top)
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

static int compare_suspects(const void *left, const void *right)
{
    const struct suspect *a = *(struct suspect *const *)left;
    const struct suspect *b = *(struct suspect *const *)right;
    return suspect_weight(a) != suspect_weight(b)
               ? compare_u64(suspect_weight(b), suspect_weight(a))
               : strcmp(a->holder.text, b->holder.text);
}

// An executor says little without the tasks that fill it.
static struct error *add_callback_to_name(struct suspects *suspects, struct suspect *suspect)
{
    struct holder_name *holder = &suspect->holder;
    struct items items;
    if (holder->kind != HOLDER_LIBRARY || holder->callback || suspect->retained < suspects->least)
        return NULL;
    TRY(suspect_find_items(suspects, suspect, &items));
    if (items.callback)
        holder->text =
            ALLOCATED(arena_format(&suspects->arena, "%s (%s)", holder->text, items.callback));
    return NULL;
}

// The more particular rules claim first.
struct error *suspects_init(struct suspects *suspects, const struct retention *retention,
                            const struct code_choice *choice, unsigned parts,
                            struct partial *partial)
{
    suspects->heap = retention->heap;
    suspects->graph = retention->graph;
    suspects->paths = retention->paths;
    suspects->retention = retention;
    suspects->least = retained_at(suspects->retention, TREE_TOP) / parts + 1;
    TRY(own_code_init(&suspects->code, retention, choice));
    TRY(storage_new(&suspects->heap->storage, suspects->retention->tree.size / 64 + 1,
                    &suspects->is_claimed));
    TRY(claim_stale_loaders(suspects, partial));
    TRY(claim_members(suspects));
    TRY(claim_named_variables(suspects));
    TRY(claim_top_level(suspects));
    vector_each (suspect, &suspects->all) {
        vector_sort(&(*suspect)->claims, compare_u32_items);
        vector_each (claim, &(*suspect)->claims) {
            struct subtree_size size = measure_unclaimed(suspects, *claim);
            (*suspect)->retained += size.bytes;
            (*suspect)->objects += size.objects;
        }
        TRY(add_callback_to_name(suspects, *suspect));
    }
    vector_sort(&suspects->all, compare_suspects);
    return NULL;
}
