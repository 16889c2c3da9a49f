#include "core/heap/suspects/leaks.h"

#include "core/api/objects.h"
#include "core/heap/suspects/ownership.h"
#include "core/heap/suspects/sharing.h"

enum {
    LEAST_SHARE = 100, // A leak has at least one part in this many of the live heap.
};

void leaks_destroy(struct leaks *leaks)
{
    if (!leaks)
        return;
    vector_deinit(&leaks->all);
    suspects_deinit(&leaks->suspects);
    free(leaks);
}

// This gives the child that has nearly all of the object's bytes, or else TREE_TOP.
static uint32_t find_main_child(const struct suspects *suspects, uint32_t position)
{
    const struct retention *retention = suspects->retention;
    each_child (child, &retention->tree, position) {
        if (!is_claimed(suspects, child) &&
            is_nearly_all(retained_at(retention, child), retained_at(retention, position)))
            return child;
    }
    return TREE_TOP;
}

// This looks through wrappers for a collection whose entries the plugin can list. Failing that, it
// gives the outermost part of any collection, or else the claim itself.
static struct error *find_container(struct suspects *suspects, uint32_t claim, uint32_t *container)
{
    struct heap *heap = suspects->heap;
    bool is_found = false;
    *container = claim;
    for (uint32_t at = claim, depth = 0; at != TREE_TOP && depth < DEEPEST_SITE;
         at = find_main_child(suspects, at), depth++) {
        struct heap_object object;
        struct cell entries = cell_unknown();
        const struct type_facts *facts = facts_at(&suspects->code, at);
        if (!facts->is_internal || facts->rule->name_fields)
            continue;
        TRY(node_object(suspects->graph, suspects->retention->tree.node_at[at], &object));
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

// The claims of one holder, such as a stack, may have nothing in common.
static uint64_t count_claims_like(const struct retention *retention, const struct suspect *suspect,
                                  uint32_t example)
{
    uint64_t count = 0;
    uint64_t bytes = 0;
    uint64_t all_bytes = 0;
    vector_each (claim, &suspect->claims) {
        bool is_alike = type_at(retention, *claim) == type_at(retention, example);
        count += is_alike;
        bytes += is_alike ? retained_at(retention, *claim) : 0;
        all_bytes += retained_at(retention, *claim);
    }
    return is_nearly_all(bytes, all_bytes) ? count : 0;
}

static struct error *explain(struct suspects *suspects, struct leak *leak)
{
    const struct dominator_tree *tree = &suspects->retention->tree;
    TRY(suspect_find_items(suspects, leak->suspect, &leak->items));
    uint32_t node = tree->node_at[leak->items.example];
    uint32_t container;
    uint32_t claim = suspect_largest_claim(suspects->retention, leak->suspect);
    TRY(find_container(suspects, claim, &container));
    const struct type_facts *facts = facts_at(&suspects->code, container);
    leak->item = node_address(suspects->graph, node);
    if (facts->group != facts_at(&suspects->code, leak->items.example)->group &&
        !has_role(facts, LIBRARY_MEMBER)) {
        node = tree->node_at[container];
        TRY(node_object(suspects->graph, node, &leak->container));
        leak->containers = count_claims_like(suspects->retention, leak->suspect, claim);
    }

    AUTO_PATH struct path path = {0};
    AUTO_TEXT struct text text = {0};
    AUTO_TEXT struct text steps = {0};
    TRY(node_path(suspects->paths, node, &path));
    TRY(path_append(suspects->graph, &path, &text));
    TRY(path_append_steps(suspects->graph, &path, &steps));
    leak->steps = ALLOCATED(text_keep(&steps, &suspects->arena));
    for (size_t i = 0; i + 1 < path.nodes.count && !leak->is_soft; i++) {
        uint32_t type = type_at(suspects->retention, tree->position[path.nodes.items[i]]);
        leak->is_soft = type != NO_TYPE && type_has_soft_field(suspects->heap->types.items[type]);
    }
    leak->root = path.holder;
    leak->root_name =
        holder_root_name(path.holder, node_address(suspects->graph, path.nodes.items[0]));
    leak->path = ALLOCATED(text_keep(&text, &suspects->arena));
    return NULL;
}

static struct error *build(const struct retention *retention, const struct code_choice *choice,
                           struct leaks *leaks)
{
    struct suspects *suspects = &leaks->suspects;
    struct root_count roots[MOST_LEAKS] = {0};
    _Static_assert((int)MOST_LEAKS <= (int)MOST_COUNTED_SUSPECTS, "each needs a bit");
    TRY(suspects_init(suspects, retention, choice, LEAST_SHARE, &leaks->omissions));
    leaks->choice.own = ALLOCATED(arena_string(&suspects->arena, choice->own ? choice->own : ""));
    leaks->choice.library =
        ALLOCATED(arena_string(&suspects->arena, choice->library ? choice->library : ""));
    vector_each (suspect, &suspects->all) {
        if (suspect_weight(*suspect) >= suspects->least && (*suspect)->claims.count > 0)
            leaks->count = (size_t)(suspect - suspects->all.items) + 1;
    }
    TRY(suspects_count_roots(suspects, min_u64(leaks->count, MOST_LEAKS), roots));
    for (size_t i = 0; i < min_u64(leaks->count, MOST_LEAKS); i++) {
        struct leak leak = {.suspect = suspects->all.items[i], .roots = roots[i]};
        TRY(explain(suspects, &leak));
        TRY(vector_push(&leaks->all, leak));
    }
    return footprint_measure(retention, &leaks->footprint);
}

bool leaks_have_choice(const struct leaks *leaks, const struct code_choice *choice)
{
    return string_equal(leaks->choice.own, choice->own ? choice->own : "") &&
           string_equal(leaks->choice.library, choice->library ? choice->library : "");
}

struct error *leaks_create(const struct retention *retention, const struct code_choice *choice,
                           struct leaks **result)
{
    struct leaks *leaks = ALLOCATED(calloc(1, sizeof(*leaks)));
    struct error *error = build(retention, choice, leaks);
    if (error)
        leaks_destroy(leaks);
    else
        *result = leaks;
    return error;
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

uint32_t suspect_largest_claim(const struct retention *retention, const struct suspect *suspect)
{
    uint32_t largest = TREE_TOP;
    vector_each (claim, &suspect->claims) {
        if (largest == TREE_TOP || retained_at(retention, *claim) > retained_at(retention, largest))
            largest = *claim;
    }
    return largest;
}
