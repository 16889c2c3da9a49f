#include "core/heap/graph/paths.h"

enum {
    STEPS_AT_EACH_END = 6, // A path that is written on one line keeps so many at each end.
    LINES_AT_START = 1,    // A path that has a line for each step keeps so many at its start.
    LINES_AT_END = 4,
};

void paths_destroy(struct paths *paths)
{
    if (!paths)
        return;
    storage_free(paths->previous);
    vector_deinit(&paths->redundant_edges);
    digraph_deinit(&paths->reversed);
    free(paths);
}

void paths_swap_redundant_edges(struct paths *paths)
{
    uint32_t *targets = paths->graph->edges.targets;
    vector_each (redundant, &paths->redundant_edges) {
        uint32_t present = targets[redundant->edge];
        targets[redundant->edge] = redundant->other_target;
        redundant->other_target = present;
    }
}

const struct holder *node_blame(const struct paths *paths, uint32_t node)
{
    while (!node_holder(paths->graph, node))
        node = paths->previous[node];
    return node_holder(paths->graph, node);
}

struct error *paths_blame_all(const struct paths *paths, uint32_t **holders)
{
    const struct digraph *edges = &paths->graph->edges;
    TRY(storage_new(&paths->heap->storage, edges->node_count, holders));
    uint32_t *above = *holders;
    memcpy(above, paths->previous, edges->node_count * sizeof(*above));
    for (uint32_t node = 0; node < edges->first_root; node++) {
        TRY(progress_step(paths->heap->program->options.progress, node));
        uint32_t holder = node;
        while (holder < edges->first_root)
            holder = above[holder];
        // All nodes on the way learn the answer, so that no long chain is climbed twice.
        for (uint32_t passed = node; passed < edges->first_root;) {
            uint32_t next = above[passed];
            above[passed] = holder;
            passed = next;
        }
    }
    return NULL;
}

struct error *node_path(const struct paths *paths, uint32_t node, struct path *path)
{
    const uint32_t *previous = paths->previous;
    *path = (struct path){0};
    if (!node_is_live(paths, node))
        return NULL;
    size_t length = 0;
    for (uint32_t step = node; !node_holder(paths->graph, step); step = previous[step])
        length++;
    TRY(vector_reserve(&path->nodes, length));
    path->nodes.count = length;
    for (; length > 0; node = previous[node])
        path->nodes.items[--length] = node;
    path->holder = node_holder(paths->graph, node);
    return NULL;
}

// For each node that leads to the target, this finds the next on its way there. A node of the best
// path goes along that, and any other takes the shortest way to that path, so paths share their
// tails.
static struct error *find_ways_to(struct paths *paths, const struct path *best, uint32_t **onward)
{
    struct progress *progress = paths->heap->program->options.progress;
    struct digraph *reversed = &paths->reversed;
    AUTO_STORED uint32_t *queue = NULL;
    if (!reversed->targets)
        TRY(digraph_reverse(&paths->graph->edges, &paths->heap->storage, progress, reversed));
    TRY(storage_new(&paths->heap->storage, reversed->node_count, &queue));
    TRY(storage_new(&paths->heap->storage, reversed->node_count, onward));
    // Each entry becomes NO_NODE.
    memset(*onward, UINT8_MAX, reversed->node_count * sizeof(uint32_t));
    uint32_t tail = 0;
    for (size_t step = best->nodes.count; step-- > 0;) {
        queue[tail++] = best->nodes.items[step];
        (*onward)[best->nodes.items[step]] =
            best->nodes.items[min_u64(step + 1, best->nodes.count - 1)];
    }
    for (uint32_t head = 0; head < tail; head++) {
        TRY(progress_step(progress, head));
        each_edge (edge, reversed, queue[head]) {
            uint32_t source = reversed->targets[edge];
            if ((*onward)[source] == NO_NODE) {
                (*onward)[source] = queue[head];
                queue[tail++] = source;
            }
        }
    }
    return NULL;
}

struct error *paths_each_to(struct paths *paths, uint32_t node, const struct path_choice *choice,
                            path_visitor *visit, void *context)
{
    const struct digraph *edges = &paths->graph->edges;
    AUTO_PATH struct path best = {0};
    AUTO_STORED uint32_t *onward = NULL;
    AUTO_STORED bool *was_visited = NULL;
    uint32_t end = choice->leaves_out_stacks ? edges->first_doubtful_root : edges->node_count;
    TRY(node_path(paths, node, &best));
    if (!best.holder)
        return NULL;
    TRY(storage_new(&paths->heap->storage, edges->node_count, &was_visited));
    if (best.holder->kind != ROOT_STACK || !choice->leaves_out_stacks) {
        TRY(visit(context, &best));
        vector_each (step, &best.nodes)
            was_visited[*step] = choice->merges_tails;
    }
    TRY(find_ways_to(paths, &best, &onward));

    AUTO_PATH struct path path = {0};
    for (uint32_t holder = edges->first_root; holder < end; holder++) {
        path.holder = node_holder(paths->graph, holder);
        uint32_t last_start = NO_NODE;
        each_edge (edge, edges, holder) {
            uint32_t start = edges->targets[edge];
            bool is_best = path.holder == best.holder && start == best.nodes.items[0];
            if (onward[start] == NO_NODE || start == last_start || is_best)
                continue;
            last_start = start;
            path.nodes.count = 0;
            uint32_t step = start;
            for (; step != node && !was_visited[step]; step = onward[step]) {
                TRY(vector_push(&path.nodes, step));
                was_visited[step] = choice->merges_tails;
            }
            TRY(vector_push(&path.nodes, step));
            TRY(visit(context, &path));
        }
    }
    return NULL;
}

struct error *path_route(const struct graph *graph, const struct path *path, struct route *route)
{
    vector_each (node, &path->nodes)
        TRY(vector_push(&route->objects, node_address(graph, *node)));
    route->kind = path->holder->kind;
    route->root_name = holder_root_name(path->holder, route->objects.items[0]);
    return NULL;
}

struct error *path_append_via(const struct graph *graph, const struct path *path, size_t step,
                              struct text *text)
{
    uint64_t address = node_address(graph, path->nodes.items[step]);
    if (step == 0) {
        text_append(text, holder_root_name(path->holder, address));
        return text_check(text);
    }
    return step_append_via(graph->heap, graph->roots,
                           node_address(graph, path->nodes.items[step - 1]), address, text);
}

struct error *path_append(const struct graph *graph, const struct path *path, struct text *text)
{
    size_t count = path->nodes.count;
    for (size_t step = 0; step < count; step++) {
        if (step == STEPS_AT_EACH_END && count > 3 * STEPS_AT_EACH_END) {
            step = count - STEPS_AT_EACH_END;
            text_format(text, ".(%zu steps)", step - STEPS_AT_EACH_END);
        }
        AUTO_TEXT struct text via = {0};
        TRY(path_append_via(graph, path, step, &via));
        if (step == 1 && path->holder->kind > ROOT_THREAD_STATIC)
            text_append(text, " -> ");
        else if (step > 0 && text_string(&via)[0] != '[')
            text_append_char(text, '.');
        text_append(text, text_string(&via));
    }
    return text_check(text);
}

// This gives the last step that is a static of a class that can be unloaded, or else 0.
static size_t find_last_static(const struct graph *graph, const struct path *path)
{
    size_t step = path->nodes.count - 1;
    while (step > 0 &&
           !roots_dependent_static(graph->roots, node_address(graph, path->nodes.items[step - 1]),
                                   node_address(graph, path->nodes.items[step])))
        step--;
    return step;
}

struct error *path_append_steps(const struct graph *graph, const struct path *path,
                                struct text *text)
{
    size_t count = path->nodes.count;
    size_t last_static = find_last_static(graph, path);
    size_t tail = count > LINES_AT_END ? count - LINES_AT_END : 0;
    for (size_t step = 0; step < count; step++) {
        size_t next = step <= last_static ? min_u64(last_static, tail) : tail;
        if (step >= LINES_AT_START && next > step + 1) {
            text_format(text, "(%zu steps)\n", next - step);
            step = next;
        }
        struct heap_object object;
        const char *type;
        TRY(node_object(graph, path->nodes.items[step], &object));
        TRY(heap_type_name(graph->heap, object.type, &type));
        TRY(path_append_via(graph, path, step, text));
        text_format(text, ": %s\n", type);
    }
    return text_check(text);
}
