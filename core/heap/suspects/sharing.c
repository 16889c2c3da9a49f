#include "core/heap/suspects/sharing.h"

#include "core/heap/suspects/items.h"
#include "core/heap/suspects/members.h"
#include "core/heap/suspects/named_variables.h"
#include "core/heap/suspects/stale_loaders.h"
#include "core/heap/suspects/top_level.h"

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
            struct subtree_size size = suspects_measure_unclaimed(suspects, *claim);
            (*suspect)->retained += size.bytes;
            (*suspect)->objects += size.objects;
        }
        TRY(add_callback_to_name(suspects, *suspect));
    }
    vector_sort(&suspects->all, compare_suspects);
    return NULL;
}
