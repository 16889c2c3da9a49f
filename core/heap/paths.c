#include "core/heap/paths.h"

#include "core/heap/links.h"

enum {
    STEPS_AT_EACH_END = 6, // of a path that is written on one line
    PREFETCH_DISTANCE = 16,
};

void paths_destroy(struct paths *paths)
{
    if (!paths)
        return;
    storage_free(paths->previous);
    digraph_deinit(&paths->reversed);
    free(paths);
}

// A breadth-first search that can be given more starting points when it has run out.
struct search {
    const struct digraph *graph;
    struct progress *progress;
    uint32_t *previous;
    uint32_t *queue;
    uint32_t head;
    uint32_t tail;
};

#define AUTO_SEARCH CLEANUP(search_deinit)

static void search_deinit(struct search *search)
{
    storage_free(search->previous);
    storage_free(search->queue);
}

static struct error *search_init(struct search *search, struct storage *storage,
                                 struct progress *progress, const struct digraph *graph)
{
    *search = (struct search){.graph = graph, .progress = progress};
    TRY(storage_new(storage, graph->node_count, &search->previous));
    memset(search->previous, UINT8_MAX, graph->node_count * sizeof(uint32_t)); // NO_NODE
    return storage_new(storage, graph->node_count, &search->queue);
}

static void search_reach(struct search *search, uint32_t node, uint32_t from)
{
    search->previous[node] = from;
    search->queue[search->tail++] = node;
}

static struct error *search_run(struct search *search)
{
    const struct digraph *graph = search->graph;
    for (; search->head < search->tail; search->head++) {
        TRY(progress_step(search->progress, search->head));
        const uint32_t *next = &search->queue[search->head];
        if (search->tail - search->head > 3 * PREFETCH_DISTANCE) {
            __builtin_prefetch(&graph->first_edge[next[3 * PREFETCH_DISTANCE]]);
            __builtin_prefetch(&graph->targets[graph->first_edge[next[2 * PREFETCH_DISTANCE]]]);
            each_edge (edge, graph, next[PREFETCH_DISTANCE])
                __builtin_prefetch(&search->previous[graph->targets[edge]]);
        }
        uint32_t node = *next;
        each_edge (edge, graph, node) {
            if (search->previous[graph->targets[edge]] == NO_NODE)
                search_reach(search, graph->targets[edge], node);
        }
    }
    return NULL;
}

static int compare_nodes(const void *left, const void *right)
{
    return compare_u64(*(const uint32_t *)left, *(const uint32_t *)right);
}

enum word_role {
    WORD_OUTER,
    WORD_INNER,     // another word of its stack leads to its object
    WORD_ELSEWHERE, // an earlier holder has its object
};

// What one stack's words point to, in order.
struct stack_words {
    uint32_t *targets;
    enum word_role *roles;
    size_t count;
};

static void mark_inner(struct stack_words *words, uint32_t node)
{
    const uint32_t *word =
        bsearch(&node, words->targets, words->count, sizeof(node), compare_nodes);
    if (word && words->roles[word - words->targets] == WORD_OUTER)
        words->roles[word - words->targets] = WORD_INNER;
}

static struct error *search_from_word(struct search *search, struct stack_words *words,
                                      uint32_t start)
{
    const struct digraph *graph = search->graph;
    uint32_t first = search->tail;
    search_reach(search, start, start);
    TRY(search_run(search));
    for (uint32_t at = first; at < search->tail; at++) {
        each_edge (edge, graph, search->queue[at]) {
            if (graph->targets[edge] != start)
                mark_inner(words, graph->targets[edge]);
        }
    }
    return NULL;
}

// A thread that has filled a list leaves words that point at its array and its last item, which
// would take the list apart. So the edges of inner words become copies of an outer one's.
static struct error *drop_inner_words(struct search *search, struct digraph *graph, uint32_t stack)
{
    size_t count = graph->first_edge[stack + 1] - graph->first_edge[stack];
    AUTO_FREE enum word_role *roles = ALLOCATED(calloc(count + 1, sizeof(*roles)));
    struct stack_words words = {&graph->targets[graph->first_edge[stack]], roles, count};
    for (size_t i = 0; i < count; i++)
        roles[i] = search->previous[words.targets[i]] == NO_NODE ? WORD_OUTER : WORD_ELSEWHERE;

    // No search follows the last, so nothing can make its word an inner one.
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
    qsort(words.targets, count, sizeof(*words.targets), compare_nodes);
    return NULL;
}

// The search that tells inner words from outer ones is undone, since its paths are not the
// shortest.
static struct error *search_from_stacks(struct search *search, struct digraph *graph)
{
    uint32_t certain = search->tail;
    for (uint32_t stack = graph->first_doubtful_root; stack < graph->node_count; stack++)
        TRY(drop_inner_words(search, graph, stack));
    while (search->tail > certain)
        search->previous[search->queue[--search->tail]] = NO_NODE;
    search->head = certain;

    for (uint32_t stack = graph->first_doubtful_root; stack < graph->node_count; stack++)
        search_reach(search, stack, stack);
    return search_run(search);
}

static struct error *search_from_holders(struct heap *heap, struct search *search)
{
    struct digraph *graph = &heap->graph->edges;
    AUTO_PROGRESS struct progress *progress =
        progress_begin(heap->program->options.progress, "finding paths", graph->node_count);
    TRY(search_init(search, &heap->storage, progress, graph));
    enum root_kind kind = ROOT_STATIC;
    for (uint32_t node = graph->first_root; node < graph->first_doubtful_root; node++) {
        enum root_kind next_kind = node_holder(heap, node)->kind;
        if (next_kind != kind && next_kind >= ROOT_RUNTIME)
            TRY(search_run(search));
        kind = next_kind;
        search_reach(search, node, node);
    }
    TRY(search_run(search));
    return search_from_stacks(search, graph);
}

struct error *heap_find_paths(struct heap *heap, struct partial *partial)
{
    TRY(heap_build_graph(heap, partial));
    if (heap->paths)
        return NULL;
    AUTO_SEARCH struct search search = {0};
    TRY(search_from_holders(heap, &search));
    heap->paths = ALLOCATED(calloc(1, sizeof(struct paths)));
    heap->paths->previous = TAKE(search.previous);
    return NULL;
}

const struct holder *node_blame(const struct heap *heap, uint32_t node)
{
    while (!node_holder(heap, node))
        node = heap->paths->previous[node];
    return node_holder(heap, node);
}

struct error *heap_blame_all(struct heap *heap, uint32_t **holders)
{
    const struct digraph *graph = &heap->graph->edges;
    TRY(storage_new(&heap->storage, graph->node_count, holders));
    uint32_t *above = *holders;
    memcpy(above, heap->paths->previous, graph->node_count * sizeof(*above));
    for (uint32_t node = 0; node < graph->first_root; node++) {
        TRY(progress_step(heap->program->options.progress, node));
        uint32_t holder = node;
        while (holder < graph->first_root)
            holder = above[holder];
        // All on the way learn the answer, so that no long chain is climbed twice.
        for (uint32_t passed = node; passed < graph->first_root;) {
            uint32_t next = above[passed];
            above[passed] = holder;
            passed = next;
        }
    }
    return NULL;
}

struct error *node_path(const struct heap *heap, uint32_t node, struct path *path)
{
    const uint32_t *previous = heap->paths->previous;
    *path = (struct path){0};
    if (!node_is_live(heap, node))
        return NULL;
    size_t length = 0;
    for (uint32_t step = node; !node_holder(heap, step); step = previous[step])
        length++;
    TRY(vector_reserve(&path->nodes, length));
    path->nodes.count = length;
    for (; length > 0; node = previous[node])
        path->nodes.items[--length] = node;
    path->holder = node_holder(heap, node);
    return NULL;
}

struct error *heap_each_path(struct heap *heap, uint32_t node, path_visitor *visit, void *context)
{
    const struct digraph *graph = &heap->graph->edges;
    struct digraph *reversed = &heap->paths->reversed;
    AUTO_PATH struct path best = {0};
    TRY(node_path(heap, node, &best));
    if (!best.holder)
        return NULL;
    TRY(visit(context, &best));
    if (!reversed->first_edge)
        TRY(digraph_reverse(graph, &heap->storage, heap->program->options.progress, reversed));
    AUTO_SEARCH struct search search = {0};
    TRY(search_init(&search, &heap->storage, heap->program->options.progress, reversed));
    search_reach(&search, node, node);
    TRY(search_run(&search));

    const uint32_t *onward = search.previous;
    AUTO_PATH struct path path = {0};
    for (uint32_t holder = graph->first_root; holder < graph->node_count; holder++) {
        path.holder = node_holder(heap, holder);
        uint32_t last_start = NO_NODE;
        each_edge (edge, graph, holder) {
            uint32_t start = graph->targets[edge];
            bool is_best = path.holder == best.holder && start == best.nodes.items[0];
            if (onward[start] == NO_NODE || start == last_start || is_best)
                continue;
            last_start = start;
            path.nodes.count = 0;
            for (uint32_t step = start; step != node; step = onward[step])
                TRY(vector_push(&path.nodes, step));
            TRY(vector_push(&path.nodes, node));
            TRY(visit(context, &path));
        }
    }
    return NULL;
}

struct error *path_append_via(struct heap *heap, const struct path *path, size_t step,
                              struct text *text)
{
    uint64_t address = node_address(heap, path->nodes.items[step]);
    if (step == 0) {
        text_append(text, holder_root_name(path->holder, address));
        return text_check(text);
    }
    struct heap_object from;
    uint64_t offset;
    TRY(node_object(heap, path->nodes.items[step - 1], &from));
    TRY(object_find_link(heap, &from, address, &offset));
    return object_append_link(heap, &from, offset, text);
}

struct error *path_append(struct heap *heap, const struct path *path, struct text *text)
{
    size_t count = path->nodes.count;
    for (size_t step = 0; step < count; step++) {
        if (step == STEPS_AT_EACH_END && count > 3 * STEPS_AT_EACH_END) {
            step = count - STEPS_AT_EACH_END;
            text_format(text, ".(%zu steps)", step - STEPS_AT_EACH_END);
        }
        AUTO_TEXT struct text via = {0};
        TRY(path_append_via(heap, path, step, &via));
        if (step == 1 && path->holder->kind > ROOT_THREAD_STATIC)
            text_append(text, " -> ");
        else if (step > 0 && text_string(&via)[0] != '[')
            text_append_char(text, '.');
        text_append(text, text_string(&via));
    }
    return text_check(text);
}
