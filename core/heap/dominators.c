// Semi-NCA (Georgiadis, 2005). A "vertex" is a node's number in depth-first order; vertex 0 is the
// imaginary parent of the roots. Each stage frees what the next does not need, since the peak is
// what limits the size of heap.

#include "core/heap/dominators.h"

enum {
    PASSES = 6, // over the nodes, for progress
    // Nearly all the time goes on waiting for memory, so loops ask for it this many steps early.
    LOOKAHEAD = 16,
    HINTS = 2,
    CLIMB_AHEAD = 4,
};

struct solver {
    const struct digraph *graph;
    struct storage *storage;
    struct progress *progress;
    uint32_t count;          // of vertices
    uint32_t first_doubtful; // vertex
    uint32_t *vertex_of;     // by node; 0 if it is not reached
    uint32_t *parent;        // in the depth-first tree, and in the end the immediate dominator
    uint32_t *semi;          // the semidominator

    // For each vertex, the later ones that have an edge to it.
    uint32_t *first_source;
    uint32_t *sources;
};

static uint32_t least(uint32_t a, uint32_t b)
{
    return a < b ? a : b;
}

// A depth-first search that reads a node's edges all at once, and so never goes back to them.
struct search {
    uint64_t *seen;    // a bit for each node, which stays in the cache where `vertex_of` would not
    uint32_t *pending; // a stack of the targets of edges yet to be followed
    uint32_t *floor;   // by vertex: the height of that stack below its own targets

    // By node: a copy of its first targets, so that they can be asked for along with its edges.
    uint32_t (*hints)[HINTS];
};

static void search_deinit(struct search *search)
{
    storage_free(search->seen);
    storage_free(search->pending);
    storage_free(search->floor);
    storage_free(search->hints);
}

static bool is_seen(const struct search *search, uint32_t node)
{
    return search->seen[node / 64] >> (node % 64) & 1;
}

// Without the attribute gcc takes a function that only prefetches for one that does nothing.
#define PREFETCHER __attribute__((always_inline)) static inline void

PREFETCHER prefetch_node(const struct digraph *graph, const struct search *search, uint32_t node)
{
    __builtin_prefetch(&graph->first_edge[node]);
    __builtin_prefetch(&search->hints[node]);
    __builtin_prefetch(&search->seen[node / 64]);
}

static struct error *search_from(struct solver *solver, const struct search *search, uint32_t root)
{
    const struct digraph *graph = solver->graph;
    uint32_t current = 0;
    uint32_t height = 0;
    search->pending[height++] = root;
    while (height > 0) {
        uint32_t node = search->pending[--height];
        if (height >= LOOKAHEAD)
            prefetch_node(graph, search, search->pending[height - LOOKAHEAD]);
        if (is_seen(search, node))
            continue;
        __builtin_prefetch(&graph->targets[graph->first_edge[node]]);
        array_each (hint, search->hints[node])
            prefetch_node(graph, search, *hint);
        while (search->floor[current] > height)
            current = solver->parent[current];
        uint32_t vertex = solver->count++;
        TRY(progress_step(solver->progress, vertex));
        search->seen[node / 64] |= UINT64_C(1) << (node % 64);
        search->floor[vertex] = height;
        solver->vertex_of[node] = vertex;
        solver->parent[vertex] = current;
        current = vertex;

        // The first edge goes on top: objects tend to lie in the order of their references.
        for (uint32_t edge = graph->first_edge[node + 1]; edge-- > graph->first_edge[node];) {
            uint32_t target = graph->targets[edge];
            if (is_seen(search, target))
                continue;
            prefetch_node(graph, search, target);
            __builtin_prefetch(&solver->vertex_of[target]);
            search->pending[height++] = target;
        }
    }
    return NULL;
}

static struct error *number_vertices(struct solver *solver)
{
    const struct digraph *graph = solver->graph;
    uint64_t most = (uint64_t)graph->node_count + 1;
    CLEANUP(search_deinit) struct search search = {0};
    TRY(storage_new(solver->storage, most, &solver->vertex_of));
    TRY(storage_new(solver->storage, most, &solver->parent));
    TRY(storage_new(solver->storage, most / 64 + 1, &search.seen));
    TRY(storage_new(solver->storage, (uint64_t)digraph_edge_count(graph) + 1, &search.pending));
    TRY(storage_new(solver->storage, most, &search.floor));
    TRY(storage_new(solver->storage, most, &search.hints));
    for (uint32_t node = 0; node < graph->node_count; node++) {
        uint32_t first = graph->first_edge[node];
        for (uint32_t i = 0; i < least(HINTS, graph->first_edge[node + 1] - first); i++)
            search.hints[node][i] = graph->targets[first + i];
    }
    solver->count = 1;
    solver->first_doubtful = NO_NODE;
    for (uint32_t root = graph->first_root; root < graph->node_count; root++) {
        if (root == graph->first_doubtful_root)
            solver->first_doubtful = solver->count;
        TRY(search_from(solver, &search, root));
    }
    return NULL;
}

PREFETCHER prefetch_edges(const struct solver *solver, uint32_t edge)
{
    const uint32_t *targets = solver->graph->targets;
    if (digraph_edge_count(solver->graph) - edge <= 2 * LOOKAHEAD)
        return;
    __builtin_prefetch(&solver->vertex_of[targets[edge + 2 * LOOKAHEAD]]);
    uint32_t to = solver->vertex_of[targets[edge + LOOKAHEAD]];
    __builtin_prefetch(&solver->first_source[to + 1]);
    if (!solver->sources)
        __builtin_prefetch(&solver->semi[to]);
}

// An edge from an earlier vertex bounds the semidominator at once, so only those from later ones
// are kept: counted on the first call, and stored on the second.
static struct error *sort_edges(struct solver *solver)
{
    const struct digraph *graph = solver->graph;
    uint32_t *cursors = solver->first_source + 1;
    for (uint32_t node = 0; node < graph->node_count; node++) {
        TRY(progress_step(solver->progress, node));
        uint32_t from = solver->vertex_of[node];
        if (!from)
            continue;
        uint32_t lowest_target = from >= solver->first_doubtful ? solver->first_doubtful : 0;
        each_edge (edge, graph, node) {
            prefetch_edges(solver, edge);
            uint32_t to = solver->vertex_of[graph->targets[edge]];
            if (to < from && to >= lowest_target) {
                uint32_t place = cursors[to]++;
                if (solver->sources)
                    solver->sources[place] = from;
            } else if (to > from && !solver->sources) {
                solver->semi[to] = least(solver->semi[to], from);
            }
        }
    }
    return NULL;
}

// A finished vertex's shortcut up the depth-first tree, and the least semidominator that it skips.
struct shortcut {
    uint32_t ancestor;
    uint32_t least_semi;
};

// Climbs through the vertices after `limit`, and halves the way for the next climb.
static uint32_t least_semi_above(struct shortcut *shortcuts, uint32_t vertex, uint32_t limit)
{
    uint32_t found = NO_NODE;
    while (vertex > limit) {
        struct shortcut *own = &shortcuts[vertex];
        if (own->ancestor > limit) {
            struct shortcut above = shortcuts[own->ancestor];
            *own = (struct shortcut){above.ancestor, least(own->least_semi, above.least_semi)};
        }
        found = least(found, own->least_semi);
        vertex = own->ancestor;
    }
    return found;
}

// The sources are taken last first. The nearer a climb is, the more of its steps are asked for.
PREFETCHER prefetch_climbs(const struct shortcut *shortcuts, const uint32_t *sources, uint32_t next)
{
    if (next < CLIMB_AHEAD * LOOKAHEAD)
        return;
    for (uint32_t distance = 1; distance <= CLIMB_AHEAD; distance++) {
        uint32_t vertex = sources[next - distance * LOOKAHEAD];
        for (uint32_t step = distance; step < CLIMB_AHEAD; step++)
            vertex = shortcuts[vertex].ancestor;
        __builtin_prefetch(&shortcuts[vertex]);
    }
}

static struct error *find_semidominators(struct solver *solver)
{
    TRY(storage_new(solver->storage, solver->count, &solver->semi));
    TRY(storage_new(solver->storage, (uint64_t)solver->count + 1, &solver->first_source));
    for (uint32_t vertex = 0; vertex < solver->count; vertex++)
        solver->semi[vertex] = solver->parent[vertex];
    TRY(sort_edges(solver));
    uint64_t kept = counts_to_offsets(solver->first_source + 1, solver->count);
    TRY(storage_new(solver->storage, kept, &solver->sources));
    TRY(sort_edges(solver));

    AUTO_STORED struct shortcut *shortcuts = NULL;
    TRY(storage_new(solver->storage, solver->count, &shortcuts));
    for (uint32_t vertex = solver->count - 1; vertex > 0; vertex--) {
        TRY(progress_step(solver->progress, vertex));
        uint32_t semi = solver->semi[vertex];
        const uint32_t *sources = solver->sources;
        for (uint32_t i = solver->first_source[vertex + 1]; i-- > solver->first_source[vertex];) {
            prefetch_climbs(shortcuts, sources, i);
            semi = least(semi, least_semi_above(shortcuts, sources[i], vertex));
        }
        solver->semi[vertex] = semi;
        shortcuts[vertex] = (struct shortcut){solver->parent[vertex], semi};
    }
    storage_free(TAKE(solver->first_source));
    storage_free(TAKE(solver->sources));
    return NULL;
}

// A vertex's dominator is the nearest dominator of its parent that is not after its semidominator.
// Climbing one by one would be quadratic on a long list whose items something else holds too, so
// each vertex has a longer jump as well, laid out as in Myers's random-access stack (1983).
static struct error *find_dominators(struct solver *solver)
{
    AUTO_STORED struct {
        uint32_t to;
        uint32_t length;
    } *jumps = NULL;
    TRY(storage_new(solver->storage, solver->count, &jumps));
    for (uint32_t vertex = 1; vertex < solver->count; vertex++) {
        TRY(progress_step(solver->progress, vertex));
        uint32_t semi = solver->semi[vertex];
        uint32_t above = solver->parent[vertex];
        while (above > semi)
            above = jumps[above].to > semi ? jumps[above].to : solver->parent[above];
        solver->parent[vertex] = above;

        uint32_t further = jumps[above].to;
        bool merge = jumps[above].length == jumps[further].length;
        jumps[vertex].to = merge ? jumps[further].to : above;
        jumps[vertex].length = merge ? 2 * jumps[above].length + 1 : 1;
    }
    storage_free(TAKE(solver->semi));
    return NULL;
}

static struct error *lay_out(struct solver *solver, struct dominator_tree *tree)
{
    uint32_t count = solver->count;
    AUTO_STORED uint32_t *room = NULL; // the extent, and once placed, the next child's position
    TRY(storage_new(solver->storage, count, &room));
    TRY(storage_new(solver->storage, count, &tree->extent));
    TRY(storage_new(solver->storage, count, &tree->node_at));
    for (uint32_t vertex = count - 1; vertex > 0; vertex--)
        room[solver->parent[vertex]] += ++room[vertex];

    uint32_t *position_of = solver->parent; // a vertex's dominator is needed only to place it
    tree->size = tree->extent[TREE_TOP] = count;
    room[0] = TREE_TOP + 1;
    for (uint32_t vertex = 1; vertex < count; vertex++) {
        TRY(progress_step(solver->progress, vertex));
        uint32_t dominator = solver->parent[vertex];
        uint32_t position = room[dominator];
        tree->extent[position] = room[vertex];
        room[dominator] += room[vertex];
        room[vertex] = position + 1;
        position_of[vertex] = position;
    }
    tree->position = TAKE(solver->vertex_of);
    for (uint32_t node = 0; node < solver->graph->node_count; node++)
        tree->position[node] = position_of[tree->position[node]];
    for (uint32_t node = 0; node < solver->graph->node_count; node++)
        tree->node_at[tree->position[node]] = node;
    tree->node_at[TREE_TOP] = NO_NODE;
    return NULL;
}

static void solver_deinit(struct solver *solver)
{
    storage_free(solver->vertex_of);
    storage_free(solver->parent);
    storage_free(solver->semi);
    storage_free(solver->first_source);
    storage_free(solver->sources);
}

struct error *dominator_tree_build(const struct digraph *graph, struct storage *storage,
                                   struct progress *progress, struct dominator_tree *tree)
{
    AUTO_PROGRESS struct progress *work =
        progress_begin(progress, "finding dominators", (uint64_t)graph->node_count * PASSES);
    CLEANUP(solver_deinit)
    struct solver solver = {.graph = graph, .storage = storage, .progress = work};
    *tree = (struct dominator_tree){0};
    TRY(number_vertices(&solver));
    TRY(find_semidominators(&solver));
    TRY(find_dominators(&solver));
    return lay_out(&solver, tree);
}

void dominator_tree_deinit(struct dominator_tree *tree)
{
    storage_free(tree->position);
    storage_free(tree->node_at);
    storage_free(tree->extent);
    *tree = (struct dominator_tree){0};
}
