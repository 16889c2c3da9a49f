// The search is breadth first, since then it knows long in advance which nodes it will read.

#include "core/heap/digraph/spanning_tree.h"

#include <string.h>

#include "core/heap/digraph/edge_reader.h"

enum {
    LOOKAHEAD = 12
};

// Each has a bit for each of 64 nodes. They share a line of the cache.
struct node_marks {
    uint64_t seen;
    uint64_t is_join;
};

struct builder {
    const struct digraph *graph;
    const struct resources *resources;
    struct spanning_tree *tree;

    // These two go by the order of the search. The second has a place in the first.
    uint32_t *queue;
    uint32_t *parent;

    struct node_marks *marks;
    uint64_t *is_certain; // This is NULL until the doubtful roots' turn.
    uint64_t *is_source;  // This has a bit for each node.
    uint64_t *is_cross;   // This has a bit for each edge.
};

static void builder_deinit(struct builder *builder)
{
    storage_free(builder->queue);
    storage_free(builder->parent);
    storage_free(builder->marks);
    storage_free(builder->is_certain);
    storage_free(builder->is_source);
    storage_free(builder->is_cross);
}

static void expand(struct builder *builder, uint32_t head, const struct fetched_edges *all,
                   uint32_t count)
{
    const struct builder own = *builder;
    uint32_t tail = own.tree->count;
    uint32_t crossings = 0;
    for (const struct fetched_edges *edges = all; edges < all + count; edges++, head++) {
        if (edges + LOOKAHEAD < all + count && edges[LOOKAHEAD].count > 0) {
            __builtin_prefetch(&own.marks[edges[LOOKAHEAD].targets[0] / 64]);
            __builtin_prefetch(
                &own.marks[edges[LOOKAHEAD].targets[edges[LOOKAHEAD].count - 1] / 64]);
            __builtin_prefetch(&own.is_cross[edges[LOOKAHEAD].first / 64]);
            __builtin_prefetch(&own.is_source[own.queue[head + LOOKAHEAD] / 64]);
        }
        uint32_t node = own.queue[head];
        uint32_t earlier = crossings;
        for (uint32_t i = 0, degree = edges->count; i < degree; i++) {
            uint32_t target = edges->targets[i];
            struct node_marks *marks = &own.marks[target / 64];
            uint64_t bit = UINT64_C(1) << (target % 64);
            if (!(marks->seen & bit)) {
                marks->seen |= bit;
                own.queue[tail] = target;
                own.parent[tail++] = head;
            } else if (target != node && !(own.is_certain && bitmap_has(own.is_certain, target))) {
                marks->is_join |= bit;
                bitmap_set(own.is_cross, edges->first + i);
                crossings++;
            }
        }
        if (crossings > earlier)
            bitmap_set(own.is_source, node);
    }
    own.tree->count = tail;
    own.tree->cross_count += crossings;
}

static struct error *search_from(struct builder *builder, struct edge_reader *reader,
                                 uint32_t first_root, uint32_t end)
{
    struct spanning_tree *tree = builder->tree;
    uint32_t head = tree->count;
    for (uint32_t root = first_root; root < end; root++) {
        builder->marks[root / 64].seen |= UINT64_C(1) << (root % 64);
        builder->queue[tree->count++] = root;
    }
    for (uint32_t reported = head; head < tree->count;) {
        uint32_t count = edge_reader_fetch(reader, builder->queue + head, tree->count - head);
        expand(builder, head, reader->fetched, count);
        head += count;
        TRY(progress_catch_up(builder->resources->progress, head, &reported));
    }
    uint32_t depth = 0;
    for (uint32_t at = tree->count - 1; at > 0; at = builder->parent[at])
        depth++;
    tree->depth = (uint32_t)max_u64(tree->depth, depth);
    return NULL;
}

static struct error *search(struct builder *builder)
{
    const struct digraph *graph = builder->graph;
    struct storage *storage = builder->resources->storage;
    uint64_t words = bitmap_words(graph->node_count);
    CLEANUP(edge_reader_deinit) struct edge_reader reader = {0};
    TRY(storage_focus(storage, NULL, NULL));
    TRY(edge_reader_init(&reader, graph, storage));
    TRY(storage_new(storage, words, &builder->marks));
    TRY(storage_new(storage, words, &builder->is_source));
    TRY(storage_new(storage, bitmap_words(digraph_edge_count(graph)), &builder->is_cross));
    builder->tree->count = 1;
    TRY(search_from(builder, &reader, graph->first_root, graph->first_doubtful_root));
    TRY(storage_new(storage, words, &builder->is_certain));
    for (uint64_t word = 0; word < words; word++)
        builder->is_certain[word] = builder->marks[word].seen;
    TRY(search_from(builder, &reader, graph->first_doubtful_root, graph->node_count));
    storage_free(TAKE(builder->is_certain));
    return NULL;
}

static struct error *number_vertices(struct builder *builder)
{
    struct spanning_tree *tree = builder->tree;
    struct progress *progress = builder->resources->progress;
    uint32_t *parent = builder->parent;
    uint32_t *end = tree->end;

    // This counts each one's descendants, and once that is numbered has its next child's number.
    uint32_t *room = tree->node_of;
    for (uint32_t at = tree->count - 1; at > 0; at--)
        room[parent[at]] += room[at] + 1;
    TRY(storage_focus(builder->resources->storage, end, NULL));
    end[0] = tree->count;
    room[0] = 1;
    for (uint32_t at = 1; at < tree->count; at++) {
        TRY(progress_step(progress, at));
        uint32_t vertex = room[parent[at]];
        end[vertex] = room[parent[at]] = vertex + room[at] + 1;
        room[at] = vertex + 1;
        parent[at] = vertex;
    }
    tree->node_of[0] = NO_NODE;
    TRY(scatter(builder->resources, tree->node_of, parent, builder->queue, tree->count));
    storage_free(TAKE(builder->parent));
    tree->spare = TAKE(builder->queue);
    return NULL;
}

// The spare array gets the vertex of each node that is a join.
static void mark_vertices(void *context, uint32_t first, uint32_t end)
{
    const struct builder own = *(struct builder *)context;
    const struct spanning_tree tree = *own.tree;
    for (uint64_t word_start = first; word_start < end; word_start += 64) {
        uint64_t sources = 0;
        uint64_t joins = 0;
        for (uint32_t bit = word_start == 0; bit < min_u64(end - word_start, 64); bit++) {
            uint32_t node = tree.node_of[word_start + bit];
            sources |= (uint64_t)bitmap_has(own.is_source, node) << bit;
            joins |= (own.marks[node / 64].is_join >> (node % 64) & 1) << bit;
        }
        tree.is_source[word_start / 64] = sources;
        tree.is_join[word_start / 64] = joins;
        for (; joins; joins &= joins - 1) {
            uint32_t vertex = (uint32_t)word_start + (uint32_t)__builtin_ctzll(joins);
            tree.spare[tree.node_of[vertex]] = vertex;
        }
    }
}

static void keep_cross_edges(const struct builder *builder, const struct fetched_edges *all,
                             uint32_t count, uint32_t *kept)
{
    uint32_t *targets = builder->tree->cross_targets;
    uint32_t next = *kept;
    for (const struct fetched_edges *edges = all; edges < all + count; edges++) {
        if (edges + LOOKAHEAD < all + count)
            __builtin_prefetch(&builder->is_cross[edges[LOOKAHEAD].first / 64]);
        for (uint32_t i = 0, degree = edges->count; i < degree; i++) {
            targets[next] = edges->targets[i];
            next += bitmap_has(builder->is_cross, edges->first + i);
        }
        bitmap_set(builder->tree->ends_source, next - 1);
    }
    *kept = next;
}

// The targets are still nodes then.
static struct error *list_cross_edges(struct builder *builder)
{
    struct spanning_tree *tree = builder->tree;
    struct storage *storage = builder->resources->storage;
    CLEANUP(edge_reader_deinit) struct edge_reader reader = {0};
    TRY(storage_focus(storage, NULL, NULL));
    TRY(edge_reader_init(&reader, builder->graph, storage));
    TRY(storage_new(storage, (uint64_t)tree->cross_count + 1, &tree->cross_targets));
    TRY(storage_new(storage, bitmap_words(tree->cross_count), &tree->ends_source));
    AUTO_FREE uint32_t *nodes = ALLOCATED(calloc(reader.capacity, sizeof(*nodes)));
    uint32_t kept = 0;
    uint32_t reported = 0;
    for (uint32_t vertex = bitmap_next(tree->is_source, 0, tree->count); vertex < tree->count;) {
        uint32_t count = 0;
        while (count < reader.capacity && vertex < tree->count) {
            nodes[count++] = tree->node_of[vertex];
            vertex = bitmap_next(tree->is_source, (uint64_t)vertex + 1, tree->count);
        }
        edge_reader_fetch(&reader, nodes, count);
        keep_cross_edges(builder, reader.fetched, count, &kept);
        TRY(progress_catch_up(builder->resources->progress, vertex, &reported));
    }
    return NULL;
}

static void renumber_targets(void *context, uint32_t first, uint32_t end)
{
    const struct spanning_tree *tree = context;
    const uint32_t *vertex_of = tree->spare;
    uint32_t *targets = tree->cross_targets;
    for (uint32_t edge = first; edge < end; edge++)
        targets[edge] = vertex_of[targets[edge]];
}

struct error *spanning_tree_init(struct spanning_tree *tree, const struct digraph *graph,
                                 const struct resources *resources)
{
    struct storage *storage = resources->storage;
    uint64_t most = (uint64_t)graph->node_count + 1;
    CLEANUP(builder_deinit) struct builder builder = {graph, resources, tree, .queue = NULL};
    *tree = (struct spanning_tree){0};
    TRY(storage_new(storage, most, &builder.queue));
    TRY(storage_new(storage, most, &builder.parent));
    TRY(storage_new(storage, most, &tree->node_of));
    TRY(storage_new(storage, most, &tree->end));
    uint32_t *arrays[] = {builder.queue, builder.parent, tree->node_of, tree->end};
    array_each (array, arrays)
        storage_warm(*array, resources->workers);
    TRY(search(&builder));
    TRY(number_vertices(&builder));
    TRY(storage_new(storage, bitmap_words(tree->count), &tree->is_source));
    TRY(storage_new(storage, bitmap_words(tree->count), &tree->is_join));
    TRY(storage_focus(storage, tree->spare, NULL));
    TRY(share_range(resources, tree->count, mark_vertices, &builder));
    storage_free(TAKE(builder.marks));
    storage_free(TAKE(builder.is_source));
    TRY(list_cross_edges(&builder));
    TRY(storage_focus(storage, tree->spare, NULL));
    return share_range(resources, tree->cross_count, renumber_targets, tree);
}

void spanning_tree_drop_cross_edges(struct spanning_tree *tree)
{
    storage_free(TAKE(tree->cross_targets));
    storage_free(TAKE(tree->ends_source));
    storage_free(TAKE(tree->is_source));
    storage_free(TAKE(tree->is_join));
}

void spanning_tree_deinit(struct spanning_tree *tree)
{
    spanning_tree_drop_cross_edges(tree);
    storage_free(tree->node_of);
    storage_free(tree->end);
    storage_free(tree->spare);
}
