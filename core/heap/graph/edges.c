// One walk finds the edges. Where they belong is known only at its end, so each worker lists them
// in pieces of its own meanwhile. An edge that turns out to lead nowhere keeps its place and leads
// back to its own node, where it changes nothing.

#include "core/heap/graph/edges.h"

#include "core/base/workers.h"
#include "core/heap/graph/extra_edges.h"
#include "core/heap/graph/run_hints.h"
#include "core/heap/walk/references.h"

enum {
    MOST_WAITING = 128,
    LARGEST_PIECE = 1 << 21,
};

// A piece is a series of these, each followed by its targets. One that has no targets ends it.
struct stretch {
    uint32_t node; // The edges are those of this node and the next ones, but for the first few.
    uint32_t skipped;
    uint32_t count;
    uint32_t targets[];
};

enum {
    STRETCH_WORDS = sizeof(struct stretch) / sizeof(uint32_t)
};

// The workers share this.
struct linking {
    struct graph *graph;
    extra_edges extras;
    struct amounts degrees;
    VECTOR(uint32_t *) pieces;
    size_t next_piece;
    pthread_mutex_t lock; // It guards the pieces and the storage.
    struct linker *linkers;
};

// Each worker has a linker of its own.
struct linker {
    struct linking *linking;
    uint32_t *piece; // This is the unused part of its piece.
    uint64_t words_left;
    uint64_t piece_words; // Each piece is larger than the one before.

    // The references wait like this, so that their targets' parts of the index arrive together.
    uint64_t addresses[MOST_WAITING];
    uint32_t sources[MOST_WAITING];
    uint32_t first_skipped; // So many edges of the first source are stored already.

    struct run_hints hints;
    struct window spare;
    struct partial omissions;
} __attribute__((aligned(128)));

// This is apart from the linker so that it can stay in registers.
struct gathering {
    struct linker *linker;
    uint32_t waiting;
    uint32_t node;
    uint64_t degree;
};

struct error *graph_too_large(const char *what)
{
    return error_create(ERROR_UNSUPPORTED,
                        "the heap has more %s than the graph's limit of 4 billion; `histogram` "
                        "and `objects` still work",
                        what);
}

static struct error *add_piece(struct linking *linking, uint64_t words, uint32_t **piece)
{
    TRY(vector_reserve(&linking->pieces, linking->pieces.count + 1));
    TRY(storage_new(&linking->graph->heap->storage, words + STRETCH_WORDS, piece));
    return vector_push(&linking->pieces, *piece);
}

static struct error *begin_stretch(struct linker *linker, uint32_t count, struct stretch **stretch)
{
    struct linking *linking = linker->linking;
    uint32_t words = STRETCH_WORDS + count;
    if (linker->words_left < words) {
        linker->piece_words = min_u64(2 * linker->piece_words + SMALLEST_PAGE, LARGEST_PIECE);
        pthread_mutex_lock(&linking->lock);
        struct error *error = add_piece(linking, linker->piece_words, &linker->piece);
        pthread_mutex_unlock(&linking->lock);
        TRY(error);
        linker->words_left = linker->piece_words;
    }
    *stretch = (struct stretch *)linker->piece;
    **stretch = (struct stretch){linker->sources[0], linker->first_skipped, count};
    linker->piece += words;
    linker->words_left -= words;
    return NULL;
}

// Bytes that the index skipped are the likelier cause, and are reported already.
static void note_dangling(struct linker *linker, uint32_t source, uint64_t target)
{
    const struct graph *graph = linker->linking->graph;
    const struct heap *heap = graph->heap;
    if (!heap_omits_objects(heap) && !is_partial(&heap->index_omissions) &&
        !heap_explains_dangling(heap, target) &&
        !heap_is_unfinished(heap, node_address(graph, source)))
        partial_add(&linker->omissions, node_address(graph, source), 0,
                    "a reference leads to no object (`verify` lists them)");
}

static struct error *store_waiting(struct linker *linker, uint32_t count)
{
    const struct graph *graph = linker->linking->graph;
    const struct heap *heap = graph->heap;
    const struct heap_run *runs[MOST_WAITING];
    struct stretch *stretch;
    TRY(begin_stretch(linker, count, &stretch));
    for (uint32_t i = 0; i < count; i++) {
        const struct heap_run *run = runs[i] =
            run_hints_find(&linker->hints, heap, linker->addresses[i]);
        if (UNLIKELY(!run))
            continue;
        size_t word = ((linker->addresses[i] - run->start) >> heap->alignment_shift) / 64;
        __builtin_prefetch(&run->starts[word]);
        __builtin_prefetch(&run->ranks[word]);
    }
    for (uint32_t i = 0; i < count; i++) {
        uint32_t target = runs[i] ? node_in_run(graph, runs[i], linker->addresses[i]) : NO_NODE;
        if (UNLIKELY(target == NO_NODE)) {
            target = linker->sources[i];
            note_dangling(linker, target, linker->addresses[i]);
        }
        stretch->targets[i] = target;
    }
    return NULL;
}

__attribute__((always_inline)) static inline struct error *
take_reference(void *context, struct reference reference)
{
    struct gathering *gathering = context;
    struct linker *linker = gathering->linker;
    if (UNLIKELY(reference.kind == EDGE_WEAK))
        return NULL;
    if (UNLIKELY(gathering->waiting == MOST_WAITING)) {
        TRY(store_waiting(linker, MOST_WAITING));
        linker->first_skipped = (uint32_t)gathering->degree;
        gathering->waiting = 0;
    }
    linker->addresses[gathering->waiting] = reference.target;
    linker->sources[gathering->waiting++] = gathering->node;
    gathering->degree++;
    return NULL;
}

static inline struct error *link_object(struct gathering *gathering, struct heap *heap,
                                        const struct heap_object *object,
                                        const struct window *window)
{
    struct linker *linker = gathering->linker;
    const uint8_t *bytes;
    struct error *error = object_bytes(heap, object, window, &linker->spare, &bytes);
    if (LIKELY(!error))
        return object_each_reference(heap, object, bytes, take_reference, gathering);
    if (!is_partial(&heap->index_omissions))
        partial_add(&linker->omissions, object->address, object->size, "%s", error->message);
    return error_keep_fatal(error);
}

// The list ends with an edge from NO_NODE.
static const struct edge *find_extras_from(const extra_edges *extras, uint32_t node)
{
    const struct edge *low = extras->items;
    for (size_t left = extras->count; left > 1; left -= left / 2)
        low += low[left / 2 - 1].source < node ? left / 2 : 0;
    return low;
}

static struct error *link_batch(void *context, const struct object_batch *batch)
{
    struct linking *linking = context;
    struct gathering gathering = {&linking->linkers[batch->worker], .node = NO_NODE};
    struct graph *graph = linking->graph;
    const struct edge *extra = NULL;
    gathering.linker->first_skipped = 0;
    // The types' records are apart from each other, and most are not in the nearest cache.
    for (size_t i = 0; i < batch->count; i++)
        __builtin_prefetch(batch->objects[i].type->fields.items);
    for (size_t i = 0; i < batch->count; i++) {
        const struct heap_object *object = &batch->objects[i];
        uint32_t node = gathering.node =
            node_after(graph, batch->run, object->address, gathering.node);
        if (node == NO_NODE)
            continue;
        gathering.degree = 0;
        graph->node_types[node] = (uint16_t)min_u64(object->type_index, OTHER_NODE_TYPE);
        if (type_has_references(object->type))
            TRY(link_object(&gathering, graph->heap, object, batch->window));
        if (UNLIKELY(!extra || extra->source < node))
            extra = find_extras_from(&linking->extras, node);
        for (; UNLIKELY(extra->source == node); extra++)
            TRY(take_reference(&gathering,
                               (struct reference){.target = node_address(graph, extra->target)}));
        TRY(amounts_set(&linking->degrees, node, gathering.degree));
    }
    return gathering.waiting > 0 ? store_waiting(gathering.linker, gathering.waiting) : NULL;
}

static struct error *link_objects(struct linking *linking)
{
    struct graph *graph = linking->graph;
    unsigned workers = heap_workers(graph->heap);
    AUTO_FREE struct linker *linkers = linking->linkers =
        ALLOCATED(aligned_alloc(_Alignof(struct linker), workers * sizeof(*linkers)));
    for (unsigned i = 0; i < workers; i++)
        linkers[i] = (struct linker){.linking = linking};
    struct heap_walk walk = {
        .label = "following references", .visit = link_batch, .context = linking};
    struct error *error = heap_walk_again(graph->heap, &walk);
    for (unsigned i = 0; i < workers; i++) {
        partial_merge(&graph->omissions, &linkers[i].omissions);
        window_deinit(&linkers[i].spare);
    }
    return error;
}

// Each piece is freed as soon as it is copied, so the edges never take twice their memory.
static struct error *copy_pieces(void *context, unsigned worker)
{
    (void)worker;
    struct linking *linking = context;
    const struct digraph *edges = &linking->graph->edges;
    for (uint32_t *piece = NULL;;) {
        pthread_mutex_lock(&linking->lock);
        storage_free(piece);
        piece = linking->next_piece < linking->pieces.count
                    ? linking->pieces.items[linking->next_piece++]
                    : NULL;
        pthread_mutex_unlock(&linking->lock);
        if (!piece)
            return NULL;
        for (const struct stretch *stretch = (const void *)piece; stretch->count > 0;
             stretch = (const void *)(stretch->targets + stretch->count))
            memcpy(&edges->targets[first_edge(edges, stretch->node) + stretch->skipped],
                   stretch->targets, stretch->count * sizeof(*stretch->targets));
    }
}

static struct error *count_holders_edges(struct linking *linking)
{
    struct graph *graph = linking->graph;
    const struct edge *extra = find_extras_from(&linking->extras, graph->edges.first_root);
    for (uint32_t holder = graph->edges.first_root; holder < graph->edges.node_count; holder++) {
        const struct edge *first = extra;
        while (extra->source == holder)
            extra++;
        graph->node_types[holder] = OTHER_NODE_TYPE;
        TRY(amounts_set(&linking->degrees, holder, (uint64_t)(extra - first)));
    }
    return NULL;
}

static void store_holders_edges(struct linking *linking)
{
    struct digraph *edges = &linking->graph->edges;
    uint32_t *target = &edges->targets[first_edge(edges, edges->first_root)];
    for (const struct edge *extra = find_extras_from(&linking->extras, edges->first_root);
         extra->source != NO_NODE; extra++)
        *target++ = extra->target;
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

static void linking_deinit(struct linking *linking)
{
    while (linking->next_piece < linking->pieces.count)
        storage_free(linking->pieces.items[linking->next_piece++]);
    vector_deinit(&linking->pieces);
    vector_deinit(&linking->extras);
    amounts_deinit(&linking->degrees);
}

struct error *graph_add_edges(struct graph *graph)
{
    struct digraph *edges = &graph->edges;
    struct storage *storage = &graph->heap->storage;
    CLEANUP(linking_deinit) struct linking linking = {graph, .lock = PTHREAD_MUTEX_INITIALIZER};
    TRY(graph_list_extra_edges(graph, &linking.extras));
    TRY(vector_push(&linking.extras, (struct edge){NO_NODE, NO_NODE}));
    TRY(amounts_init(&linking.degrees, storage, edges->node_count));
    TRY(storage_new(storage, edges->node_count, &graph->node_types));
    TRY(storage_focus(storage, linking.degrees.small, graph->node_types));
    TRY(link_objects(&linking));
    TRY(count_holders_edges(&linking));
    TRY(amounts_add_up(&linking.degrees, storage, &edges->degrees));
    uint64_t count =
        sum_before(&edges->degrees, edges->node_count) + graph->heap->map.unlisted_roots.most;
    if (count > UINT32_MAX)
        return graph_too_large("references");
    TRY(storage_new(storage, count, &edges->targets));
    TRY(workers_run(heap_workers(graph->heap), copy_pieces, &linking));
    store_holders_edges(&linking);
    return unlink_root_slots(graph);
}
