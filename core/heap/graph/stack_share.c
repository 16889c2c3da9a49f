#include "core/heap/graph/stack_share.h"

enum {
    MOST_PASSES = 8, // All searches together may take so many passes over the whole heap.
    LEAST_STEPS = 1 << 24,
};

enum mark {
    UNSEEN,
    PENDING,
    COUNTED, // All that the object dominates is counted too, by the end of the range in hand.
};

void stack_search_deinit(struct stack_search *search)
{
    vector_deinit(&search->entries);
    storage_free(search->marks);
    storage_free(search->pending);
}

// The graph has lost the edges of some words, so they come from the roots themselves.
static struct error *add_words(struct stack_search *search, const struct retention *retention,
                               const struct holder *stack)
{
    for (size_t i = 0; i < stack->root_count; i++) {
        uint32_t node = node_at(retention->graph, stack->roots[i].object);
        if (node != NO_NODE && root_holds(&stack->roots[i]))
            TRY(vector_push(&search->entries, retention->tree.position[node]));
    }
    return NULL;
}

// What only stacks reach comes last in the tree, and may refer to what other roots hold.
static struct error *add_references_from_stacks(struct stack_search *search,
                                                const struct retention *retention)
{
    const struct digraph *graph = &retention->graph->edges;
    const struct dominator_tree *tree = &retention->tree;
    uint32_t first = tree->position[graph->first_doubtful_root];
    uint32_t last = graph->node_count - 1;
    uint32_t end =
        node_holder(retention->graph, last)->is_unlisted ? tree->position[last] : tree->size;
    for (uint32_t at = first; at < end; at++) {
        TRY(progress_step(retention->heap->program->options.progress, at));
        each_edge (edge, graph, tree->node_at[at]) {
            uint32_t target = tree->position[graph->targets[edge]];
            if (target < first && search->marks[target] == UNSEEN) {
                search->marks[target] = PENDING;
                TRY(vector_push(&search->entries, target));
            }
        }
    }
    vector_each (entry, &search->entries)
        search->marks[*entry] = UNSEEN;
    return NULL;
}

static struct error *find_entries(struct stack_search *search, const struct retention *retention)
{
    const struct digraph *graph = &retention->graph->edges;
    TRY(storage_new(&retention->heap->storage, retention->tree.size, &search->marks));
    TRY(storage_new(&retention->heap->storage, retention->tree.size, &search->pending));
    for (uint32_t stack = graph->first_doubtful_root; stack < graph->node_count; stack++)
        TRY(add_words(search, retention, node_holder(retention->graph, stack)));
    if (graph->first_doubtful_root < graph->node_count)
        TRY(add_references_from_stacks(search, retention));
    vector_sort_by_key(&search->entries);
    return NULL;
}

// The positions that are searched lie after `top` and before `end`.
struct scope {
    uint32_t top;
    uint32_t end;
    uint32_t pending_count;
    uint64_t bytes;
};

static void reach(struct stack_search *search, struct scope *scope, uint32_t position)
{
    if (position <= scope->top || position >= scope->end || search->marks[position] != UNSEEN)
        return;
    search->marks[position] = PENDING;
    search->pending[scope->pending_count++] = position;
}

// Whatever reaches an object reaches all that it dominates, so those are taken in their order.
static struct error *count_subtree(struct stack_search *search, const struct retention *retention,
                                   struct scope *scope, uint32_t start)
{
    const struct digraph *graph = &retention->graph->edges;
    const struct dominator_tree *tree = &retention->tree;
    uint32_t end = subtree_end(tree, start);
    for (uint32_t at = start; at < end;) {
        if (search->marks[at] == COUNTED) {
            at = subtree_end(tree, at);
            continue;
        }
        TRY(progress_step(retention->heap->program->options.progress, search->steps++));
        search->marks[at] = COUNTED;
        scope->bytes += size_at(retention, at);
        each_edge (edge, graph, tree->node_at[at]) {
            uint32_t target = tree->position[graph->targets[edge]];
            if (target < start || target >= end)
                reach(search, scope, target);
        }
        at++;
    }
    return NULL;
}

struct error *stack_search_measure(struct stack_search *search, const struct retention *retention,
                                   uint32_t position, struct cell *size)
{
    enum {
        MARKS_CLEARED_IN_A_STEP = 256
    };
    const struct dominator_tree *tree = &retention->tree;
    const struct holder *holder = node_holder(retention->graph, tree->node_at[position]);
    *size = cell_size(0);
    if (holder && holder->kind == ROOT_STACK)
        return NULL;
    if (!search->marks)
        TRY(find_entries(search, retention));

    struct scope scope = {.top = position, .end = subtree_end(tree, position)};
    const uint64_t *entries = search->entries.items;
    size_t count = search->entries.count;
    size_t next = vector_count_keys_up_to(entries, count, sizeof(*entries), position);
    if (next == count || entries[next] >= scope.end)
        return NULL;
    *size = cell_unknown();
    if (search->steps > (uint64_t)tree->size * MOST_PASSES + LEAST_STEPS)
        return NULL;
    for (; next < count && entries[next] < scope.end; next++)
        reach(search, &scope, (uint32_t)entries[next]);
    while (scope.pending_count > 0)
        TRY(count_subtree(search, retention, &scope, search->pending[--scope.pending_count]));
    memset(search->marks + position, UNSEEN, tree->extent[position]);
    search->steps += tree->extent[position] / MARKS_CLEARED_IN_A_STEP;
    *size = cell_size(scope.bytes);
    return NULL;
}
