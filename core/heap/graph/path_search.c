// The search is breadth first, and goes in rounds. Each round allows worse edges than the one
// before, and goes on from the nodes at which those were passed over.

#include "core/heap/graph/path_search.h"

#include "core/heap/digraph/edge_reader.h"
#include "core/heap/graph/unlisted.h"
#include "core/heap/walk/references.h"

enum {
    LOOKAHEAD = 12
};

struct search {
    struct heap *heap;
    struct digraph *edges;
    struct progress *progress;
    struct paths *paths;
    uint32_t *previous;
    uint32_t *queue;
    uint32_t head;
    uint32_t tail;

    enum edge_rank allowed;
    uint16_t *types; // This has the index of each node's type.

    struct edge_reader reader;
    struct edge_ranks ranks;
    uint32_t *deferred; // These nodes have an edge that is not allowed yet.
    uint32_t deferred_count;
};

static void search_deinit(struct search *search)
{
    storage_free(search->queue);
    storage_free(search->deferred);
    storage_free(search->types);
    edge_reader_deinit(&search->reader);
    edge_ranks_deinit(&search->ranks);
}

static struct error *search_init(struct search *search)
{
    struct heap *heap = search->heap;
    uint32_t count = search->edges->node_count;
    search->types = TAKE(search->paths->graph->node_types);
    TRY(storage_new(&heap->storage, count, &search->paths->previous));
    search->previous = search->paths->previous;
    TRY(storage_focus(&heap->storage, search->previous, search->types));
    TRY(edge_reader_init(&search->reader, search->edges, &heap->storage));
    struct resources resources = heap_resources(heap);
    TRY(fill_array(&resources, search->previous, count, NO_NODE));
    TRY(storage_new(&heap->storage, count, &search->queue));
    storage_warm(search->queue, heap_workers(heap));
    TRY(storage_new(&heap->storage, count, &search->deferred));
    return edge_ranks_init(&search->ranks, heap);
}

static void reach(struct search *search, uint32_t node, uint32_t from)
{
    search->previous[node] = from;
    search->queue[search->tail++] = node;
}

// The reader has fetched the nodes' edges.
static void expand(struct search *search, const uint32_t *nodes, uint32_t count)
{
    const struct search own = *search;
    const struct fetched_edges *fetched = own.reader.fetched;
    uint32_t tail = own.tail;
    for (uint32_t i = 0; i < count; i++) {
        if (i + LOOKAHEAD < count) {
            const struct fetched_edges *later = &fetched[i + LOOKAHEAD];
            __builtin_prefetch(&own.types[nodes[i + LOOKAHEAD]]);
            for (uint32_t edge = 0; edge < min_u64(later->count, LOOKAHEAD); edge++) {
                __builtin_prefetch(&own.previous[later->targets[edge]]);
                __builtin_prefetch(&own.types[later->targets[edge]]);
            }
        }
        uint32_t node = nodes[i];
        bool is_deferred = false;
        for (uint32_t edge = 0, degree = fetched[i].count; edge < degree; edge++) {
            uint32_t target = fetched[i].targets[edge];
            if (own.previous[target] != NO_NODE)
                continue;
            if (rank_edge(&own.ranks, own.types[node], own.types[target]) > own.allowed) {
                is_deferred = true;
                continue;
            }
            own.previous[target] = node;
            own.queue[tail++] = target;
        }
        if (is_deferred)
            own.deferred[search->deferred_count++] = node;
    }
    search->tail = tail;
}

static struct error *run(struct search *search)
{
    for (uint32_t reported = search->head; search->head < search->tail;) {
        const uint32_t *nodes = search->queue + search->head;
        uint32_t count = edge_reader_fetch(&search->reader, nodes, search->tail - search->head);
        expand(search, nodes, count);
        search->head += count;
        TRY(progress_catch_up(search->progress, search->head, &reported));
    }
    return NULL;
}

// A node that is deferred again takes a place in `deferred` that has already been read.
static struct error *allow(struct search *search, enum edge_rank rank)
{
    uint32_t end = search->deferred_count;
    search->allowed = rank;
    search->deferred_count = 0;
    for (uint32_t at = 0, count; at < end; at += count) {
        TRY(progress_check(search->progress));
        count = edge_reader_fetch(&search->reader, search->deferred + at, end - at);
        expand(search, search->deferred + at, count);
    }
    return run(search);
}

// This searches from the holders from `first` up to `end`. Once soft edges are allowed, all edges
// are.
static struct error *run_from(struct search *search, uint32_t first, uint32_t end)
{
    for (uint32_t holder = first; holder < end; holder++)
        reach(search, holder, holder);
    if (search->allowed == RANK_SOFT)
        return run(search);
    for (enum edge_rank rank = RANK_PLAIN; rank < RANK_SOFT; rank++)
        TRY(allow(search, rank));
    return NULL;
}

// A static explains more than a thread or a handle that happens to be nearer. But a thread's own
// object is kept for its thread, since a static leads there only while it waits for a lock.
static struct error *run_from_statics(struct search *search, uint32_t end)
{
    const struct digraph *graph = search->edges;
    for (uint32_t holder = graph->first_root; holder < graph->node_count; holder++) {
        if (holder < end)
            reach(search, holder, holder);
        if (!holder_is_thread(node_holder(search->paths->graph, holder)))
            continue;
        each_edge (edge, graph, holder) {
            uint32_t thread = graph->targets[edge];
            if (search->previous[thread] == NO_NODE) {
                search->previous[thread] = holder;
                search->deferred[search->deferred_count++] = thread;
            }
        }
    }
    return run(search);
}

enum word_role {
    WORD_OUTER,
    WORD_INNER,     // Another word of the same stack leads to the word's object.
    WORD_ELSEWHERE, // An earlier holder has the word's object.
};

// These are the nodes that one stack's words point to, in order.
struct stack_words {
    uint32_t *targets;
    enum word_role *roles;
    size_t count;
};

static void mark_inner(struct stack_words *words, uint32_t node)
{
    const uint32_t *word =
        bsearch(&node, words->targets, words->count, sizeof(node), compare_u32_items);
    if (word && words->roles[word - words->targets] == WORD_OUTER)
        words->roles[word - words->targets] = WORD_INNER;
}

static struct error *search_from_word(struct search *search, struct stack_words *words,
                                      uint32_t start)
{
    const struct digraph *graph = search->edges;
    uint32_t first = search->tail;
    reach(search, start, start);
    TRY(run(search));
    for (uint32_t at = first; at < search->tail; at++) {
        each_edge (edge, graph, search->queue[at]) {
            if (graph->targets[edge] != start)
                mark_inner(words, graph->targets[edge]);
        }
    }
    return NULL;
}

// A thread that has filled a list has words that point at its array and its last item, which would
// take the list apart. So the edges of inner words become copies of an outer one's.
static struct error *drop_inner_words(struct search *search, uint32_t stack)
{
    struct digraph *graph = search->edges;
    size_t count = out_degree(graph, stack);
    AUTO_FREE enum word_role *roles = ALLOCATED(calloc(count + 1, sizeof(*roles)));
    struct stack_words words = {&graph->targets[first_edge(graph, stack)], roles, count};
    for (size_t i = 0; i < count; i++)
        roles[i] = search->previous[words.targets[i]] == NO_NODE ? WORD_OUTER : WORD_ELSEWHERE;

    // `outer` ends as the last word that is searched from, so no search can make it an inner one.
    uint32_t outer = NO_NODE;
    for (size_t i = 0; i < count; i++) {
        if (search->previous[words.targets[i]] != NO_NODE)
            continue;
        outer = words.targets[i];
        TRY(search_from_word(search, &words, outer));
    }
    for (size_t i = 0; i < count; i++) {
        if (roles[i] == WORD_INNER)
            words.targets[i] = outer;
    }
    qsort(words.targets, count, sizeof(*words.targets), compare_u32_items);
    return NULL;
}

// The search that tells inner words from outer ones is undone, since its paths are not the best.
static struct error *run_from_stacks(struct search *search, uint32_t first, uint32_t end)
{
    uint32_t settled = search->tail;
    uint32_t deferred_count = search->deferred_count;
    for (uint32_t stack = first; stack < end; stack++)
        TRY(drop_inner_words(search, stack));
    while (search->tail > settled)
        search->previous[search->queue[--search->tail]] = NO_NODE;
    search->head = settled;
    search->deferred_count = deferred_count;
    return run_from(search, first, end);
}

// A word that may be stale takes no share of what has a certain path. The path of the word's own
// object is a single step, unless that object has a certain path.
static struct error *note_redundant_words(struct search *search, uint32_t stack,
                                          uint32_t first_possible)
{
    each_edge (edge, search->edges, stack) {
        if (search->previous[search->edges->targets[edge]] < first_possible)
            TRY(vector_push(&search->paths->redundant_edges, (struct set_aside_edge){edge, stack}));
    }
    return NULL;
}

struct soft_reference {
    struct search *search;
    uint32_t node;
};

static struct error *note_soft_edge(void *context, struct reference reference)
{
    const struct soft_reference *soft = context;
    struct search *search = soft->search;
    uint32_t target =
        reference.kind == EDGE_SOFT ? node_at(search->paths->graph, reference.target) : NO_NODE;
    if (target == NO_NODE || search->previous[target] == NO_NODE)
        return NULL;
    each_edge (edge, search->edges, soft->node) {
        if (search->edges->targets[edge] == target)
            return vector_push(&search->paths->redundant_edges,
                               (struct set_aside_edge){edge, soft->node});
    }
    return NULL;
}

static struct error *note_redundant_soft_edges(struct search *search)
{
    struct heap *heap = search->heap;
    AUTO_WINDOW struct window window = {0};
    if (!memchr(search->ranks.is_soft, true, OTHER_NODE_TYPE))
        return NULL;
    for (uint32_t node = 0; node < search->edges->first_root; node++) {
        struct heap_object object;
        if (!search->ranks.is_soft[search->types[node]] ||
            error_consume(node_object(search->paths->graph, node, &object)) ||
            error_consume(target_span(heap->program->target, object.address, object.size, &window)))
            continue;
        TRY(object_each_reference(heap, &object, window.bytes.data, note_soft_edge,
                                  &(struct soft_reference){search, node}));
    }
    return NULL;
}

static uint32_t first_holder_where(const struct graph *graph, enum root_kind kind, bool is_possible)
{
    uint32_t node = graph->edges.first_root;
    vector_each (holder, &graph->holders) {
        if (holder->kind >= kind && holder->is_possible >= is_possible)
            break;
        node++;
    }
    return node;
}

static struct error *search_all(struct paths *paths)
{
    struct heap *heap = paths->heap;
    struct digraph *graph = &paths->graph->edges;
    AUTO_PROGRESS struct progress *progress =
        progress_begin(heap->program->options.progress, "finding paths", graph->node_count);
    CLEANUP(search_deinit)
    struct search search = {.heap = heap, .edges = graph, .progress = progress, .paths = paths};
    uint32_t first_after_statics = first_holder_where(paths->graph, ROOT_THREAD_STATIC, false);
    uint32_t first_of_runtime = first_holder_where(paths->graph, ROOT_RUNTIME, false);
    uint32_t first_possible = first_holder_where(paths->graph, ROOT_STACK, true);
    TRY(search_init(&search));
    TRY(run_from_statics(&search, first_after_statics));
    TRY(run_from(&search, first_after_statics, first_of_runtime));
    TRY(run_from(&search, first_of_runtime, graph->first_doubtful_root));
    TRY(run_from_stacks(&search, graph->first_doubtful_root, first_possible));
    TRY(note_redundant_soft_edges(&search));
    TRY(allow(&search, RANK_SOFT));

    TRY(run_from_stacks(&search, first_possible, graph->node_count));
    for (uint32_t stack = first_possible; stack < graph->node_count; stack++)
        TRY(note_redundant_words(&search, stack, first_possible));
    return paths_add_unlisted(paths, search.types);
}

struct error *paths_create(struct graph *graph, struct paths **result)
{
    struct paths *paths = ALLOCATED(calloc(1, sizeof(*paths)));
    *paths = (struct paths){.heap = graph->heap, .graph = graph};
    struct error *error = search_all(paths);
    if (error)
        paths_destroy(paths);
    else
        *result = paths;
    return error;
}
