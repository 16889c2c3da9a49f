// Most objects have one referrer, which is their dominator, and a sweep or two over a spanning tree
// settles nearly all the others. Only the graph that is left goes to Semi-NCA, whose depth-first
// search has to wait for memory at every step.

#include "core/heap/digraph/dominators.h"

#include <string.h>

#include "core/heap/digraph/semi_nca.h"
#include "core/heap/digraph/sweep.h"

enum {
    FEW_UNSETTLED = 32, // Another sweep pays while more than one vertex in so many is unsettled.
    PASSES = 7,         // Progress expects so many passes over the nodes.
};

struct remainder {
    uint64_t *is_kept;
    uint32_t *kept_before; // For each word of `is_kept`, this counts the bits of earlier ones.
    uint32_t *vertex_of;   // This gives the vertex of each node of the graph.
    struct edge *edges;
    struct digraph graph;
};

static void remainder_deinit(struct remainder *remainder)
{
    storage_free(remainder->is_kept);
    storage_free(remainder->kept_before);
    storage_free(remainder->vertex_of);
    storage_free(remainder->edges);
    digraph_deinit(&remainder->graph);
}

static struct error *sweep_while_it_pays(struct sweep *sweep, uint32_t *unsettled)
{
    for (uint32_t before = NO_NODE;; before = *unsettled) {
        TRY(sweep_run(sweep, unsettled));
        if (*unsettled <= sweep->tree->count / FEW_UNSETTLED || *unsettled > before / 2)
            return NULL;
    }
}

// The top becomes the graph's last node, and its only root.
static uint32_t node_in_remainder(const struct remainder *remainder, uint32_t vertex)
{
    if (vertex == 0)
        return remainder->graph.first_root;
    return remainder->kept_before[vertex / 64] + bitmap_rank_in_word(remainder->is_kept, vertex) -
           1;
}

static struct error *keep_vertices(struct remainder *remainder, const struct sweep *sweep,
                                   struct storage *storage)
{
    uint32_t count = sweep->tree->count;
    uint64_t words = bitmap_words(count);
    TRY(storage_new(storage, words, &remainder->is_kept));
    TRY(storage_new(storage, words, &remainder->kept_before));
    uint64_t *is_kept = memcpy(remainder->is_kept, sweep->is_unsettled, words * sizeof(uint64_t));
    bitmap_set(is_kept, 0);
    for (uint32_t vertex = count; (vertex = bitmap_previous(is_kept, vertex - 1));)
        bitmap_set(is_kept, sweep->dominator[vertex]);
    uint32_t kept = 0;
    for (uint64_t word = 0; word < words; word++) {
        remainder->kept_before[word] = kept;
        kept += count_bits(is_kept[word]);
    }
    remainder->graph = (struct digraph){kept, kept - 1, kept, .targets = NULL};
    return NULL;
}

// This finishes the sweep.
static struct error *link_remainder(struct remainder *remainder, struct sweep *sweep,
                                    struct storage *storage)
{
    uint64_t most = 2 * (uint64_t)remainder->graph.node_count + sweep->tree->cross_count;
    if (most > UINT32_MAX)
        return error_create(ERROR_UNSUPPORTED,
                            "the heap has too many shared objects for retained sizes; `histogram` "
                            "and `path` still work");
    uint32_t count;
    TRY(storage_new(storage, most, &remainder->edges));
    TRY(sweep_list_kept_edges(sweep, remainder->is_kept, remainder->edges, &count));
    sweep_finish(sweep);
    for (struct edge *edge = remainder->edges; edge < remainder->edges + count; edge++)
        *edge = (struct edge){node_in_remainder(remainder, edge->source),
                              node_in_remainder(remainder, edge->target)};
    TRY(digraph_add_edges(&remainder->graph, storage, remainder->edges, count));
    storage_free(TAKE(remainder->edges));
    return NULL;
}

static struct error *find_dominators(struct sweep *sweep, const struct resources *resources)
{
    struct storage *storage = resources->storage;
    CLEANUP(remainder_deinit) struct remainder remainder = {0};
    uint32_t unsettled;
    TRY(sweep_while_it_pays(sweep, &unsettled));
    if (unsettled == 0)
        return NULL;
    TRY(keep_vertices(&remainder, sweep, storage));
    TRY(link_remainder(&remainder, sweep, storage));
    AUTO_STORED uint32_t *dominators = NULL;
    TRY(storage_focus(storage, NULL, NULL));
    TRY(semi_nca_solve(&remainder.graph, resources, &dominators));
    TRY(storage_new(storage, remainder.graph.node_count, &remainder.vertex_of));
    each_bit (vertex, remainder.is_kept, 0, sweep->tree->count)
        remainder.vertex_of[node_in_remainder(&remainder, vertex)] = vertex;
    for (uint32_t node = 0; node < remainder.graph.first_root; node++)
        sweep->dominator[remainder.vertex_of[node]] = remainder.vertex_of[dominators[node]];
    return NULL;
}

// Each head's dominator is replaced with its position, and its end with that of what it dominates.
static struct error *place_heads(struct sweep *sweep, uint32_t *room)
{
    const struct spanning_tree *tree = sweep->tree;
    uint32_t *dominator = sweep->dominator;

    // `room` counts what a head dominates, and once that is placed has its next child's position.
    for (uint32_t end = tree->count, head; (head = bitmap_previous(sweep->is_head, end - 1));
         end = head) {
        room[head] += end - head;
        room[dominator[head]] += room[head];
    }
    room[0] = TREE_TOP + 1;
    dominator[0] = TREE_TOP;
    uint32_t reported = 0;
    each_bit (head, sweep->is_head, 1, tree->count) {
        TRY(progress_catch_up(sweep->progress, head, &reported));
        uint32_t position = room[dominator[head]];
        room[dominator[head]] += room[head];
        tree->end[head] = head + room[head];
        room[head] = position + 1;
        dominator[head] = position;
    }
    return NULL;
}

// A block keeps its order, so it moves as a whole.
struct moving {
    const struct sweep *sweep;
    uint32_t *to;
    const uint32_t *from;
    bool takes_extents; // The values are ends, and become extents.
};

static void move_blocks(void *context, uint32_t first, uint32_t end)
{
    const struct moving own = *(struct moving *)context;
    const uint64_t *is_head = own.sweep->is_head;
    const uint32_t *position = own.sweep->dominator;
    uint32_t head = bitmap_previous(is_head, first);
    uint32_t mask = own.takes_extents ? UINT32_MAX : 0;
    for (uint32_t vertex = first; vertex < end; vertex++) {
        head = bitmap_has(is_head, vertex) ? vertex : head;
        own.to[position[head] + (vertex - head)] = own.from[vertex] - (vertex & mask);
    }
}

static struct error *lay_out(struct sweep *sweep, struct spanning_tree *spanning,
                             uint32_t node_count, const struct resources *resources,
                             struct dominator_tree *tree)
{
    tree->size = spanning->count;
    TRY(storage_new(resources->storage, tree->size, &tree->extent));
    TRY(storage_focus(resources->storage, tree->extent, NULL));
    storage_warm(tree->extent, resources->workers);
    TRY(place_heads(sweep, tree->extent));
    TRY(share_range(resources, tree->size, move_blocks,
                    &(struct moving){sweep, tree->extent, spanning->end, true}));
    tree->node_at = TAKE(spanning->end);
    TRY(storage_focus(resources->storage, tree->node_at, NULL));
    TRY(share_range(resources, tree->size, move_blocks,
                    &(struct moving){sweep, tree->node_at, spanning->node_of, false}));
    tree->position = TAKE(spanning->node_of);
    TRY(storage_focus(resources->storage, tree->position, NULL));
    TRY(fill_array(resources, tree->position, node_count, TREE_TOP));
    return scatter(resources, tree->position, tree->node_at, NULL, tree->size);
}

struct error *dominator_tree_build(const struct digraph *graph, const struct resources *resources,
                                   struct dominator_tree *tree)
{
    AUTO_PROGRESS struct progress *progress = progress_begin(
        resources->progress, "finding dominators", (uint64_t)graph->node_count * PASSES);
    CLEANUP(spanning_tree_deinit) struct spanning_tree spanning = {0};
    CLEANUP(sweep_deinit) struct sweep sweep = {.tree = &spanning};
    *tree = (struct dominator_tree){0};
    TRY(spanning_tree_init(&spanning, graph, resources));
    TRY(sweep_init(&sweep, &spanning, resources));
    TRY(find_dominators(&sweep, resources));
    sweep_finish(&sweep);
    return lay_out(&sweep, &spanning, graph->node_count, resources, tree);
}

void dominator_tree_deinit(struct dominator_tree *tree)
{
    storage_free(tree->position);
    storage_free(tree->node_at);
    storage_free(tree->extent);
    *tree = (struct dominator_tree){0};
}
