// Edges are found twice: first to count each node's, then to store them. An edge that turns out to
// lead nowhere keeps its place and leads back to its own node, where it changes nothing.

#include "core/heap/graph/edges.h"

#include "core/heap/graph/moving.h"
#include "core/heap/walk/references.h"

enum {
    MOST_WAITING = 32
};

// A reference waits like this while its target's part of the index is on its way from memory.
struct waiting_edge {
    uint32_t edge;
    uint32_t from;
    uint64_t target;
    const struct heap_run *run; // This is the target's run, or NULL if it is in none.
};

// Each worker has a linker of its own.
struct linker {
    struct heap *heap;
    struct graph *graph;
    bool storing;
    uint32_t node;
    uint32_t next_edge;
    uint32_t edges_end;
    const struct heap_run *last_run; // A reference tends to point near the one before.
    struct waiting_edge waiting[MOST_WAITING];
    size_t waiting_count;
    struct window spare;
    struct partial omissions;
} __attribute__((aligned(128)));

struct error *graph_too_large(const char *what)
{
    return error_create(ERROR_UNSUPPORTED,
                        "the heap has more %s than the graph's limit of 4 billion; `histogram` "
                        "and `objects` still work",
                        what);
}

static inline struct error *count_reference(void *context, struct reference reference)
{
    *(uint64_t *)context += reference.kind != EDGE_WEAK;
    return NULL;
}

static void store_waiting(struct linker *linker)
{
    const struct heap *heap = linker->heap;
    for (size_t i = 0; i < linker->waiting_count; i++) {
        const struct waiting_edge *edge = &linker->waiting[i];
        uint32_t target = edge->run ? node_in_run(linker->graph, edge->run, edge->target) : NO_NODE;
        linker->graph->edges.targets[edge->edge] = target == NO_NODE ? edge->from : target;
        // Bytes that the index skipped are the likelier cause, and are reported already.
        if (UNLIKELY(target == NO_NODE) && !heap_omits_objects(heap) &&
            !is_partial(&heap->index_omissions) && !heap_explains_dangling(heap, edge->target) &&
            !heap_is_unfinished(heap, node_address(linker->graph, edge->from)))
            partial_add(&linker->omissions, node_address(linker->graph, edge->from), 0,
                        "a reference leads to no object (`verify` lists them)");
    }
    linker->waiting_count = 0;
}

static inline struct error *store_reference(void *context, struct reference reference)
{
    struct linker *linker = context;
    if (reference.kind == EDGE_WEAK || linker->next_edge == linker->edges_end)
        return NULL;
    const struct heap_run *run = linker->last_run;
    if (reference.target < run->start || reference.target >= run->end)
        run = vector_find_range(&linker->heap->runs, reference.target);
    if (run) {
        size_t word = ((reference.target - run->start) >> linker->heap->alignment_shift) / 64;
        __builtin_prefetch(&run->starts[word]);
        __builtin_prefetch(&run->ranks[word]);
        linker->last_run = run;
    }
    linker->waiting[linker->waiting_count++] =
        (struct waiting_edge){linker->next_edge++, linker->node, reference.target, run};
    if (linker->waiting_count == MOST_WAITING)
        store_waiting(linker);
    return NULL;
}

static struct error *link_object(struct linker *linker, const struct heap_object *object,
                                 const struct window *window)
{
    struct heap *heap = linker->heap;
    const uint8_t *bytes;
    struct error *error = object_bytes(heap, object, window, &linker->spare, &bytes);
    if (UNLIKELY(error)) {
        if (!linker->storing && !is_partial(&heap->index_omissions))
            partial_add(&linker->omissions, object->address, object->size, "%s", error->message);
        return error_keep_fatal(error);
    }
    if (linker->storing)
        return object_each_reference(heap, object, bytes, store_reference, linker);
    uint64_t count = 0;
    TRY(object_each_reference(heap, object, bytes, count_reference, &count));
    linker->graph->edges.first_edge[linker->node] = (uint32_t)count;
    return count > UINT32_MAX / 2 ? graph_too_large("references") : NULL;
}

static struct error *link_batch(void *context, const struct object_batch *batch)
{
    struct linker *linker = (struct linker *)context + batch->worker;
    struct digraph *edges = &linker->graph->edges;
    uint16_t *node_types = linker->graph->node_types;
    linker->last_run = batch->run;
    uint32_t node = NO_NODE;
    for (size_t i = 0; i < batch->count; i++) {
        const struct heap_object *object = &batch->objects[i];
        node = node_after(linker->graph, batch->run, object->address, node);
        if (node == NO_NODE)
            continue;
        linker->node = node;
        if (linker->storing) {
            linker->next_edge = edges->first_edge[node];
            linker->edges_end = edges->first_edge[node + 1];
        } else {
            node_types[node] = (uint16_t)min_u64(object->type_index, OTHER_NODE_TYPE);
        }
        if (type_has_references(object->type))
            TRY(link_object(linker, object, batch->window));
        while (linker->next_edge < linker->edges_end)
            edges->targets[linker->next_edge++] = node;
    }
    store_waiting(linker);
    return NULL;
}

static struct error *link_objects(struct graph *graph, bool storing)
{
    unsigned workers = heap_workers(graph->heap);
    AUTO_FREE struct linker *linkers =
        ALLOCATED(aligned_alloc(_Alignof(struct linker), workers * sizeof(*linkers)));
    for (unsigned i = 0; i < workers; i++)
        linkers[i] = (struct linker){.heap = graph->heap, .graph = graph, .storing = storing};
    struct heap_walk walk = {
        .label = storing ? "following references" : "counting references",
        .visit = link_batch,
        .context = linkers,
    };
    struct error *error = heap_walk_again(graph->heap, &walk);
    for (unsigned i = 0; i < workers; i++) {
        partial_merge(&graph->omissions, &linkers[i].omissions);
        window_deinit(&linkers[i].spare);
    }
    return error;
}

// An extra edge is one that is in no object's memory.
struct extra_edge {
    uint32_t from;
    uint32_t to;
};

typedef VECTOR(struct extra_edge) extra_edges;

static struct error *list_root_edge(struct graph *graph, const struct root *root, uint32_t holder,
                                    extra_edges *extras)
{
    if (root->strength == EDGE_WEAK)
        return NULL;
    struct extra_edge edge = {root_holds(root) ? holder : node_at(graph, root->key),
                              node_at(graph, root->object)};
    if (edge.from != NO_NODE && edge.to != NO_NODE)
        return vector_push(extras, edge);
    if (!is_partial(&graph->heap->index_omissions) && !heap_omits_objects(graph->heap))
        partial_add(&graph->omissions, root->slot, 0, "%s leads to no object", root->name);
    return NULL;
}

static struct error *list_frozen_edges(struct graph *graph, uint32_t holder, extra_edges *extras)
{
    vector_each (run, &graph->heap->runs) {
        if (!region_is_frozen(run->region))
            continue;
        bool is_last = run == vector_last(&graph->heap->runs);
        uint32_t end = is_last ? graph->edges.first_root : run[1].ranks[0];
        for (uint32_t node = run->ranks[0]; node < end; node++)
            TRY(vector_push(extras, (struct extra_edge){holder, node}));
    }
    return NULL;
}

static struct error *add_moving_edge(void *context, const struct graph *graph, uint32_t node)
{
    extra_edges *extras = context;
    return vector_push(extras, (struct extra_edge){graph->edges.node_count - 1, node});
}

static int compare_extra_edges(const void *left, const void *right)
{
    const struct extra_edge *a = left;
    const struct extra_edge *b = right;
    return a->from != b->from ? compare_u64(a->from, b->from) : compare_u64(a->to, b->to);
}

static struct error *list_extra_edges(struct graph *graph, extra_edges *extras)
{
    const struct digraph *edges = &graph->edges;
    for (uint32_t node = edges->first_root; node < edges->node_count; node++) {
        const struct holder *holder = node_holder(graph, node);
        if (holder_is_moving_objects(holder))
            TRY(moving_each_held(graph, add_moving_edge, extras));
        else if (!holder->roots && !holder->is_unlisted)
            TRY(list_frozen_edges(graph, node, extras));
        for (size_t i = 0; holder->roots && i < holder->root_count; i++)
            TRY(list_root_edge(graph, &holder->roots[i], node, extras));
    }
    vector_sort(extras, compare_extra_edges);
    return NULL;
}

// Extra edges take the last places among their node's edges.
static void store_extra_edges(struct digraph *edges, const extra_edges *extras)
{
    uint32_t from = NO_NODE;
    uint32_t place = 0;
    for (size_t i = extras->count; i-- > 0;) {
        if (extras->items[i].from != from) {
            from = extras->items[i].from;
            place = edges->first_edge[from + 1];
        }
        edges->targets[--place] = extras->items[i].to;
    }
}

// Without this, the object that stores a static field would share all that the field holds.
static struct error *unlink_root_slots(struct graph *graph)
{
    struct digraph *edges = &graph->edges;
    vector_each (root, &graph->roots->all) {
        if (!root_holds(root) || !heap_region_at(graph->heap, root->slot))
            continue;
        struct heap_object store;
        struct partial reported = {0};
        TRY(heap_locate(graph->heap, root->slot, &store, &reported));
        if (!store.type)
            continue;
        uint32_t node = node_at(graph, store.address);
        uint32_t target = node_at(graph, root->object);
        each_edge (edge, edges, node) {
            if (edges->targets[edge] == target) {
                edges->targets[edge] = node;
                break;
            }
        }
    }
    return NULL;
}

struct error *graph_add_edges(struct graph *graph)
{
    struct digraph *edges = &graph->edges;
    AUTO_VECTOR extra_edges extras = {0};
    TRY(list_extra_edges(graph, &extras));
    size_t entries = (size_t)edges->node_count + 1;
    TRY(storage_new(&graph->heap->storage, entries, &edges->first_edge));
    TRY(storage_new(&graph->heap->storage, entries, &graph->node_types));
    for (uint32_t holder = edges->first_root; holder < edges->node_count; holder++)
        graph->node_types[holder] = OTHER_NODE_TYPE;
    TRY(link_objects(graph, false));
    vector_each (extra, &extras)
        edges->first_edge[extra->from]++;
    uint64_t count = digraph_sum_counts(edges->first_edge, entries);
    count += graph->heap->map.unlisted_roots.most;
    if (count > UINT32_MAX)
        return graph_too_large("references");
    TRY(storage_new(&graph->heap->storage, count, &edges->targets));
    TRY(link_objects(graph, true));
    store_extra_edges(edges, &extras);
    return unlink_root_slots(graph);
}
