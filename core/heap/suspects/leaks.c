#include "core/heap/suspects/leaks.h"

#include "core/heap/suspects/ownership.h"

enum {
    LEAST_SHARE = 100, // A leak has one part in this many of the live heap.
};

void leaks_destroy(struct leaks *leaks)
{
    if (!leaks)
        return;
    vector_deinit(&leaks->all);
    suspects_deinit(&leaks->suspects);
    free(leaks);
}

static uint32_t find_largest_claim(const struct suspects *suspects, const struct suspect *suspect)
{
    const struct retention *retention = suspects->heap->retention;
    uint32_t largest = suspect->claims.items[0];
    vector_each (claim, &suspect->claims) {
        if (retained_at(retention, *claim) > retained_at(retention, largest))
            largest = *claim;
    }
    return largest;
}

static struct error *explain(struct suspects *suspects, struct leak *leak)
{
    struct heap *heap = suspects->heap;
    const struct dominator_tree *tree = &heap->retention->tree;
    TRY(suspect_find_items(suspects, leak->suspect, &leak->items));
    uint32_t node = tree->node_at[leak->items.example];
    uint32_t container = find_container(suspects, find_largest_claim(suspects, leak->suspect));
    const struct type_facts *facts = facts_at(&suspects->code, heap, container);
    leak->item = node_address(heap, node);
    if (facts->group != facts_at(&suspects->code, heap, leak->items.example)->group &&
        !has_role(facts, LIBRARY_MEMBER)) {
        node = tree->node_at[container];
        TRY(node_object(heap, node, &leak->container));
    }

    AUTO_PATH struct path path = {0};
    AUTO_TEXT struct text text = {0};
    AUTO_TEXT struct text steps = {0};
    TRY(node_path(heap, node, &path));
    TRY(path_append(heap, &path, &text));
    TRY(path_append_steps(heap, &path, &steps));
    leak->steps = ALLOCATED(text_keep(&steps, &suspects->arena));
    leak->root = path.holder;
    leak->root_name = holder_root_name(path.holder, node_address(heap, path.nodes.items[0]));
    leak->path = ALLOCATED(text_keep(&text, &suspects->arena));
    return NULL;
}

static struct error *build(struct heap *heap, const struct code_choice *choice, struct leaks *leaks)
{
    struct suspects *suspects = &leaks->suspects;
    struct root_count roots[MOST_LEAKS] = {0};
    _Static_assert((int)MOST_LEAKS <= (int)MOST_COUNTED_SUSPECTS, "each needs a bit");
    TRY(suspects_init(suspects, heap, choice, LEAST_SHARE, &leaks->omissions));
    leaks->choice.own = ALLOCATED(arena_string(&suspects->arena, choice->own ? choice->own : ""));
    leaks->choice.library =
        ALLOCATED(arena_string(&suspects->arena, choice->library ? choice->library : ""));
    vector_each (suspect, &suspects->all) {
        if (suspect_weight(*suspect) >= suspects->least && (*suspect)->claims.count > 0)
            leaks->count = (size_t)(suspect - suspects->all.items) + 1;
    }
    TRY(count_roots(suspects, min_u64(leaks->count, MOST_LEAKS), roots));
    for (size_t i = 0; i < min_u64(leaks->count, MOST_LEAKS); i++) {
        struct leak leak = {.suspect = suspects->all.items[i], .roots = roots[i]};
        TRY(explain(suspects, &leak));
        TRY(vector_push(&leaks->all, leak));
    }
    return heap_measure_footprint(heap, &leaks->footprint);
}

static bool is_same_choice(const struct code_choice *kept, const struct code_choice *choice)
{
    return equal(kept->own, choice->own ? choice->own : "") &&
           equal(kept->library, choice->library ? choice->library : "");
}

struct error *heap_find_leaks(struct heap *heap, const struct code_choice *choice,
                              struct partial *partial)
{
    TRY(heap_find_retention(heap, partial));
    if (heap->leaks && !is_same_choice(&heap->leaks->choice, choice))
        leaks_destroy(TAKE(heap->leaks));
    if (!heap->leaks) {
        struct leaks *leaks = ALLOCATED(calloc(1, sizeof(*leaks)));
        struct error *error = build(heap, choice, leaks);
        if (error) {
            leaks_destroy(leaks);
            return error;
        }
        heap->leaks = leaks;
    }
    partial_merge(partial, &heap->leaks->omissions);
    return NULL;
}

const struct suspect *leaks_find_claimant(const struct leaks *leaks, uint32_t position)
{
    vector_each (leak, &leaks->all) {
        const positions *claims = &leak->suspect->claims;
        if (bsearch(&position, claims->items, claims->count, sizeof(position), compare_positions))
            return leak->suspect;
    }
    return NULL;
}
