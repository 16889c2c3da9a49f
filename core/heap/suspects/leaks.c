#include "core/heap/suspects/leaks.h"

#include "core/heap/objects/object.h"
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

// Gives the child that has nearly all of the object's bytes, or else TREE_TOP.
static uint32_t find_main_child(const struct suspects *suspects, uint32_t position)
{
    const struct retention *retention = suspects->heap->retention;
    each_child (child, &retention->tree, position) {
        if (!is_claimed(suspects, child) &&
            is_nearly_all(retained_at(retention, child), retained_at(retention, position)))
            return child;
    }
    return TREE_TOP;
}

// Looks through wrappers for a collection whose entries the plugin can list. Failing that, it gives
// the outermost part of any collection, or else the claim itself.
static struct error *find_container(struct suspects *suspects, uint32_t claim, uint32_t *container)
{
    struct heap *heap = suspects->heap;
    bool is_found = false;
    *container = claim;
    for (uint32_t at = claim, depth = 0; at != TREE_TOP && depth < DEEPEST_SITE;
         at = find_main_child(suspects, at), depth++) {
        struct heap_object object;
        struct cell entries = cell_unknown();
        const struct type_facts *facts = facts_at(&suspects->code, heap, at);
        if (!facts->is_internal || facts->rule->name_fields)
            continue;
        TRY(node_object(heap, heap->retention->tree.node_at[at], &object));
        if (object.type->element_size == 0)
            TRY(error_keep_fatal(object_entries(heap, &object, NULL, NULL, &entries)));
        bool is_collection = entries.kind != CELL_UNKNOWN && entries.bits > 1;
        if (is_collection || !is_found)
            *container = at;
        if (is_collection)
            break;
        is_found = true;
    }
    return NULL;
}

static struct error *explain(struct suspects *suspects, struct leak *leak)
{
    struct heap *heap = suspects->heap;
    const struct dominator_tree *tree = &heap->retention->tree;
    TRY(suspect_find_items(suspects, leak->suspect, &leak->items));
    uint32_t node = tree->node_at[leak->items.example];
    uint32_t container;
    TRY(find_container(suspects, find_largest_claim(suspects, leak->suspect), &container));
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
        if (bsearch(&position, claims->items, claims->count, sizeof(position), compare_u32_items))
            return leak->suspect;
    }
    return NULL;
}
