// The algorithm is Semi-NCA (Georgiadis, 2005). A "vertex" is a node's number in depth-first order;
// vertex 0 is the imaginary parent of the root. The stages hand four arrays on to each other,
// since the peak is what limits the size of heap, and fresh memory is slow to come by.

#include "core/heap/digraph/semi_nca.h"

#include "core/base/bitmap.h"

enum {
    // Nearly all the time goes on waiting for memory, so loops ask for it this many steps early.
    LOOKAHEAD = 16,
    HINTS = 2,
    CLIMB_AHEAD = 4,
    BANDS_WHEN_SHORT = 4,
};

// This has what the stage in hand keeps for each node or vertex, in one line of the cache.
union scratch {
    // These are copies of a node's first targets, so that they can be prefetched along with its
    // edges.
    uint32_t hints[HINTS];

    // When memory is short the search has no hints, and lists the nodes in place of numbering them.
    uint32_t node;

    // These serve until the vertex is finished. `semi` must share its place with `ancestor`, since
    // a climb that is only being prefetched follows either.
    struct {
        uint32_t semi; // This is the semidominator, as far as earlier vertices bound it.

        // The list of the later vertices that have an edge to this one ends here in `sources`.
        uint32_t sources_end;
    };

    // These are a finished vertex's shortcut up the depth-first tree, and the least semidominator
    // that it skips.
    struct {
        uint32_t ancestor;
        uint32_t least_semi;
    };

    // These describe a jump up the dominator tree.
    struct {
        uint32_t jump_to;
        uint32_t jump_length;
    };
};

struct solver {
    const struct digraph *graph;
    struct storage *storage;
    struct progress *progress;
    uint32_t edge_count;
    uint32_t count;      // This counts the vertices.
    uint32_t *vertex_of; // This gives each node's vertex.

    // This gives each vertex's parent in the depth-first tree, and in the end its immediate
    // dominator.
    uint32_t *parent;

    uint32_t *semi; // This gives each vertex's semidominator.
    union scratch *scratch;
    uint32_t *sources;
};

static uint32_t least(uint32_t a, uint32_t b)
{
    return a < b ? a : b;
}

// This depth-first search reads a node's edges all at once, and so never goes back to them.
struct search {
    // This has a bit for each node, which stays in the cache where `vertex_of` would not.
    uint64_t *seen;

    uint32_t *pending; // This is a stack of the targets of edges yet to be followed.

    // These two borrow the solver's arrays.
    uint32_t *floor; // For each vertex, this is the height of `pending` below its own targets.
    const union scratch *hinted; // This is NULL when memory is short.
};

static void search_deinit(struct search *search)
{
    storage_free(search->seen);
    storage_free(search->pending);
}

PREFETCHER prefetch_node(const struct digraph *graph, const struct search *search, uint32_t node)
{
    sums_prefetch(&graph->degrees, node);
    if (search->hinted)
        __builtin_prefetch(&search->hinted[node]);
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
        if (bitmap_has(search->seen, node))
            continue;
        __builtin_prefetch(&graph->targets[first_edge(graph, node)]);
        for (size_t i = 0; search->hinted && i < HINTS; i++)
            prefetch_node(graph, search, search->hinted[node].hints[i]);
        while (search->floor[current] > height)
            current = solver->parent[current];
        uint32_t vertex = solver->count++;
        TRY(progress_step(solver->progress, vertex));
        bitmap_set(search->seen, node);
        search->floor[vertex] = height;
        if (search->hinted)
            solver->vertex_of[node] = vertex;
        else
            solver->scratch[vertex].node = node;
        solver->parent[vertex] = current;
        current = vertex;

        // The first edge goes on top: objects tend to lie in the order of their references.
        for (uint32_t first = first_edge(graph, node), edge = first_edge(graph, node + 1);
             edge-- > first;) {
            uint32_t target = graph->targets[edge];
            if (bitmap_has(search->seen, target))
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
    TRY(storage_new(solver->storage, bitmap_words(most), &search.seen));
    TRY(storage_new(solver->storage, (uint64_t)digraph_edge_count(graph) + 1, &search.pending));
    TRY(storage_new(solver->storage, most, &solver->semi));
    TRY(storage_new(solver->storage, most, &solver->scratch));
    search.floor = solver->semi;
    search.hinted = solver->storage->is_short ? NULL : solver->scratch;
    for (uint32_t node = 0; search.hinted && node < graph->node_count; node++) {
        uint32_t first = first_edge(graph, node);
        for (uint32_t i = 0; i < least(HINTS, out_degree(graph, node)); i++)
            solver->scratch[node].hints[i] = graph->targets[first + i];
    }
    solver->count = 1;
    TRY(search_from(solver, &search, graph->first_root));
    for (uint32_t vertex = 1; !search.hinted && vertex < solver->count; vertex++)
        solver->vertex_of[solver->scratch[vertex].node] = vertex;
    return NULL;
}

PREFETCHER prefetch_edges(const struct solver *solver, uint32_t edge)
{
    const uint32_t *targets = solver->graph->targets;
    if (solver->edge_count - edge <= 2 * LOOKAHEAD)
        return;
    __builtin_prefetch(&solver->vertex_of[targets[edge + 2 * LOOKAHEAD]]);
    uint32_t to = solver->vertex_of[targets[edge + LOOKAHEAD]];
    __builtin_prefetch(&solver->scratch[to]);
}

// An edge from an earlier vertex bounds the semidominator at once, so only those from later ones
// are kept: counted on the first call, and stored on the second.
static struct error *sort_edges_to(struct solver *solver, uint64_t first, uint64_t end)
{
    const struct digraph *graph = solver->graph;
    union scratch *scratch = solver->scratch;
    for (uint32_t node = 0; node < graph->node_count; node++) {
        TRY(progress_step(solver->progress, node));
        uint32_t from = solver->vertex_of[node];
        each_edge (edge, graph, node) {
            prefetch_edges(solver, edge);
            uint32_t to = solver->vertex_of[graph->targets[edge]];
            if (to < first || to >= end)
                continue;
            if (to < from) {
                uint32_t place = scratch[to].sources_end++;
                if (solver->sources)
                    solver->sources[place] = from;
            } else if (to > from && !solver->sources) {
                scratch[to].semi = least(scratch[to].semi, from);
            }
        }
    }
    return NULL;
}

static unsigned count_bands(const struct storage *storage)
{
    return storage->is_short ? BANDS_WHEN_SHORT : 1;
}

// Reading the edges again for each band of targets is far quicker than paging at random.
static struct error *sort_edges(struct solver *solver)
{
    uint64_t band = solver->count / count_bands(solver->storage) + 1;
    for (uint64_t first = 0; first < solver->count; first += band)
        TRY(sort_edges_to(solver, first, first + band));
    return NULL;
}

// This climbs through the vertices after `limit`, and halves the path for the next climb.
static uint32_t least_semi_above(union scratch *shortcuts, uint32_t vertex, uint32_t limit)
{
    uint32_t found = NO_NODE;
    while (vertex > limit) {
        union scratch *own = &shortcuts[vertex];
        if (own->ancestor > limit) {
            union scratch above = shortcuts[own->ancestor];
            own->ancestor = above.ancestor;
            own->least_semi = least(own->least_semi, above.least_semi);
        }
        found = least(found, own->least_semi);
        vertex = own->ancestor;
    }
    return found;
}

// The sources are taken last first. The nearer a climb is, the more of its steps are prefetched.
PREFETCHER prefetch_climbs(const union scratch *shortcuts, const uint32_t *sources, uint32_t next)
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

static struct error *list_sources(struct solver *solver)
{
    union scratch *scratch = solver->scratch;
    for (uint32_t vertex = 0; vertex < solver->count; vertex++)
        scratch[vertex] = (union scratch){.semi = solver->parent[vertex]};
    TRY(sort_edges(solver));
    // Each count becomes a start, which moves to the end as the sources are stored.
    uint32_t kept = 0;
    for (uint32_t vertex = 0; vertex < solver->count; vertex++) {
        uint32_t count = scratch[vertex].sources_end;
        scratch[vertex].sources_end = kept;
        kept += count;
    }
    TRY(storage_new(solver->storage, kept, &solver->sources));
    return sort_edges(solver);
}

static struct error *find_semidominators(struct solver *solver)
{
    TRY(list_sources(solver));
    union scratch *scratch = solver->scratch;
    const uint32_t *sources = solver->sources;
    for (uint32_t vertex = solver->count - 1; vertex > 0; vertex--) {
        TRY(progress_step(solver->progress, vertex));
        uint32_t semi = scratch[vertex].semi;
        for (uint32_t i = scratch[vertex].sources_end; i-- > scratch[vertex - 1].sources_end;) {
            prefetch_climbs(scratch, sources, i);
            semi = least(semi, least_semi_above(scratch, sources[i], vertex));
        }
        solver->semi[vertex] = semi;
        scratch[vertex] = (union scratch){.ancestor = solver->parent[vertex], .least_semi = semi};
    }
    storage_free(TAKE(solver->sources));
    return NULL;
}

// A vertex's dominator is the nearest dominator of its parent that is not after its semidominator.
// Climbing one by one would be quadratic on a long list whose items something else holds too, so
// each vertex has a longer jump as well, laid out as in Myers's random-access stack (1983).
static struct error *find_dominators(struct solver *solver)
{
    union scratch *jumps = solver->scratch;
    jumps[0] = (union scratch){.jump_to = 0, .jump_length = 0};
    for (uint32_t vertex = 1; vertex < solver->count; vertex++) {
        TRY(progress_step(solver->progress, vertex));
        uint32_t semi = solver->semi[vertex];
        uint32_t above = solver->parent[vertex];
        while (above > semi)
            above = jumps[above].jump_to > semi ? jumps[above].jump_to : solver->parent[above];
        solver->parent[vertex] = above;

        uint32_t further = jumps[above].jump_to;
        bool merge = jumps[above].jump_length == jumps[further].jump_length;
        jumps[vertex].jump_to = merge ? jumps[further].jump_to : above;
        jumps[vertex].jump_length = merge ? 2 * jumps[above].jump_length + 1 : 1;
    }
    return NULL;
}

static void solver_deinit(struct solver *solver)
{
    storage_free(solver->vertex_of);
    storage_free(solver->parent);
    storage_free(solver->semi);
    storage_free(solver->scratch);
    storage_free(solver->sources);
}

struct error *semi_nca_solve(const struct digraph *graph, const struct resources *resources,
                             uint32_t **dominators)
{
    CLEANUP(solver_deinit)
    struct solver solver = {graph, resources->storage, resources->progress,
                            .edge_count = digraph_edge_count(graph)};
    TRY(number_vertices(&solver));
    TRY(find_semidominators(&solver));
    TRY(find_dominators(&solver));
    uint32_t *node_of = solver.semi;
    for (uint32_t node = 0; node < graph->node_count; node++)
        node_of[solver.vertex_of[node]] = node;
    *dominators = TAKE(solver.vertex_of);
    for (uint32_t node = 0; node < graph->first_root; node++)
        (*dominators)[node] = node_of[solver.parent[(*dominators)[node]]];
    return NULL;
}
