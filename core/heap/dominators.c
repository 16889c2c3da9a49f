// Semi-NCA (Georgiadis, 2005). A "vertex" is a node's number in depth-first order; vertex 0 is the
// imaginary parent of the roots. Each stage frees what the next does not need, since the peak is
// what limits the size of heap.

#include "core/heap/dominators.h"

enum {
    PASSES = 6 // over the nodes, for progress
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

// The parents serve as the stack.
static struct error *search_from(struct solver *solver, uint32_t root, uint32_t *next_edge,
                                 uint32_t *edges_end)
{
    const struct digraph *graph = solver->graph;
    uint32_t current = 0;
    uint32_t node = root;
    while (node != NO_NODE) {
        uint32_t vertex = solver->count++;
        TRY(progress_step(solver->progress, vertex));
        solver->vertex_of[node] = vertex;
        solver->parent[vertex] = current;
        next_edge[vertex] = graph->first_edge[node];
        edges_end[vertex] = graph->first_edge[node + 1];

        node = NO_NODE;
        for (current = vertex; current != 0 && node == NO_NODE;) {
            if (next_edge[current] == edges_end[current]) {
                current = solver->parent[current];
                continue;
            }
            uint32_t target = graph->targets[next_edge[current]++];
            if (!solver->vertex_of[target])
                node = target;
        }
    }
    return NULL;
}

static struct error *number_vertices(struct solver *solver)
{
    const struct digraph *graph = solver->graph;
    uint64_t most = (uint64_t)graph->node_count + 1;
    AUTO_STORED uint32_t *next_edge = NULL;
    AUTO_STORED uint32_t *edges_end = NULL;
    TRY(storage_new(solver->storage, most, &solver->vertex_of));
    TRY(storage_new(solver->storage, most, &solver->parent));
    TRY(storage_new(solver->storage, most, &next_edge));
    TRY(storage_new(solver->storage, most, &edges_end));
    solver->count = 1;
    solver->first_doubtful = NO_NODE;
    for (uint32_t root = graph->first_root; root < graph->node_count; root++) {
        if (root == graph->first_doubtful_root)
            solver->first_doubtful = solver->count;
        TRY(search_from(solver, root, next_edge, edges_end));
    }
    return NULL;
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
        for (uint32_t i = solver->first_source[vertex]; i < solver->first_source[vertex + 1]; i++)
            semi = least(semi, least_semi_above(shortcuts, solver->sources[i], vertex));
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
    for (uint32_t node = 0; node < solver->graph->node_count; node++) {
        tree->position[node] = position_of[tree->position[node]];
        tree->node_at[tree->position[node]] = node;
    }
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
