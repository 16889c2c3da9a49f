#include "core/heap/leaks.h"

// Naming the other holders is a courtesy, and each look for referrers reads every edge.
enum {
    MOST_STEPS_SEARCHED = 16,
    MOST_REFERRERS_ASKED = 64,
};

void leaks_destroy(struct leaks *leaks)
{
    if (!leaks)
        return;
    vector_deinit(&leaks->all);
    arena_deinit(&leaks->arena);
    free(leaks);
}

static void add_other_holder(struct leak *leak, const struct holder *holder)
{
    bool is_stale_word = holder->kind == ROOT_STACK && leak->holder->kind != ROOT_STACK;
    if (holder == leak->holder || is_stale_word)
        return;
    array_each (other, leak->others) {
        if (!*other)
            *other = holder;
        if (*other == holder)
            return;
    }
}

// Another holder's way must join the path somewhere.
static void find_other_holders(const struct heap *heap, const struct path *path, struct leak *leak)
{
    const struct digraph *graph = &heap->graph->edges;
    for (size_t step = 0; step < min_u64(path->nodes.count, MOST_STEPS_SEARCHED); step++) {
        uint32_t node = path->nodes.items[step];
        uint32_t referrer = digraph_next_source(graph, node, 0);
        for (unsigned asked = 0; asked < MOST_REFERRERS_ASKED && referrer != NO_NODE; asked++) {
            if (node_is_live(heap, referrer))
                add_other_holder(leak, node_blame(heap, referrer));
            referrer = digraph_next_source(graph, node, referrer + 1);
        }
        if (leak->others[0])
            return;
    }
}

static struct error *explain(struct heap *heap, const struct pile *pile, struct leaks *leaks)
{
    const struct dominator_tree *tree = &heap->retention->tree;
    uint32_t item = tree->node_at[pile->example];
    uint32_t node = tree->node_at[pile->position];
    struct leak leak = {.pile = *pile, .item = node_address(heap, item)};
    if (node_holder(heap, node))
        node = item;
    else if (node != item)
        TRY(node_object(heap, node, &leak.container));

    AUTO_PATH struct path path = {0};
    AUTO_TEXT struct text text = {0};
    TRY(node_path(heap, node, &path));
    TRY(path_append(heap, &path, &text));
    leak.holder = path.holder;
    leak.path = ALLOCATED(text_keep(&text, &leaks->arena));
    if (pile->is_shared)
        find_other_holders(heap, &path, &leak);
    return vector_push(&leaks->all, leak);
}

static struct error *build(struct heap *heap, struct leaks *leaks)
{
    AUTO_VECTOR piles found = {0};
    TRY(heap_find_piles(heap, &found));
    for (size_t i = 0; i < min_u64(found.count, MOST_LEAKS); i++)
        TRY(explain(heap, &found.items[i], leaks));
    return heap_measure_footprint(heap, &leaks->footprint);
}

struct error *heap_find_leaks(struct heap *heap, struct partial *partial)
{
    TRY(heap_find_retention(heap, partial));
    if (heap->leaks)
        return NULL;
    struct leaks *leaks = ALLOCATED(calloc(1, sizeof(*leaks)));
    struct error *error = build(heap, leaks);
    if (error)
        leaks_destroy(leaks);
    else
        heap->leaks = leaks;
    return error;
}
