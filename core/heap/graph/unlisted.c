#include "core/heap/graph/unlisted.h"

typedef VECTOR(uint32_t) node_list;

static struct error *mark_referred(const struct paths *paths, bool **is_referred)
{
    const struct digraph *edges = &paths->graph->edges;
    TRY(storage_new(&paths->heap->storage, edges->node_count, is_referred));
    for (uint32_t node = 0; node < edges->first_root; node++) {
        if (node_is_live(paths, node))
            continue;
        TRY(progress_step(paths->heap->program->options.progress, node));
        each_edge (edge, edges, node)
            (*is_referred)[edges->targets[edge]] |= edges->targets[edge] != node;
    }
    return NULL;
}

// An orphan is an object that nothing refers to. The search ends once they prove to be garbage.
static struct error *find_orphans(const struct paths *paths, const uint16_t *types,
                                  node_list *orphans, bool *has_garbage)
{
    const struct heap *heap = paths->heap;
    AUTO_STORED bool *is_referred = NULL;
    uint32_t unusual = 0;
    TRY(mark_referred(paths, &is_referred));
    for (uint32_t node = 0; node < paths->graph->edges.first_root && !*has_garbage; node++) {
        struct heap_object object;
        if (node_is_live(paths, node) || is_referred[node])
            continue;
        if (types[node] == OTHER_NODE_TYPE)
            TRY(node_object(paths->graph, node, &object));
        else
            object.type = heap->types.items[types[node]];
        if (object.type->is_free || object.type->orphans == ORPHAN_FILLER)
            continue;
        unusual += object.type->orphans == ORPHAN_GARBAGE;
        TRY(vector_push(orphans, node));
        *has_garbage = unusual > heap->map.unlisted_roots.most_of_any_type ||
                       orphans->count > heap->map.unlisted_roots.most;
    }
    return NULL;
}

// If a key was guessed and is dead, the object may have another holder, and keep that key alive.
static struct error *find_wrong_guesses(const struct paths *paths, node_list *objects)
{
    vector_each (root, &paths->graph->roots->all) {
        bool is_guess = root->is_possible && root->strength == EDGE_DEPENDENT;
        uint32_t node = is_guess ? node_at(paths->graph, root->object) : NO_NODE;
        if (node != NO_NODE && !node_is_live(paths, node))
            TRY(vector_push(objects, node));
    }
    return NULL;
}

// What is alive already is not shared with the objects that are adopted.
static struct error *adopt(struct paths *paths, node_list *queue)
{
    struct digraph *edges = &paths->graph->edges;
    uint32_t holder = edges->node_count - 1;
    AUTO_STORED bool *is_adopted = NULL;
    TRY(storage_new(&paths->heap->storage, edges->node_count, &is_adopted));
    vector_sort(queue, compare_u32_items);
    vector_each (node, queue) {
        edges->targets[digraph_edge_count(edges)] = *node;
        sums_raise_last(&edges->degrees);
        paths->previous[*node] = holder;
        is_adopted[*node] = true;
    }
    for (size_t head = 0; head < queue->count; head++) {
        uint32_t node = queue->items[head];
        TRY(progress_step(paths->heap->program->options.progress, head));
        each_edge (edge, edges, node) {
            uint32_t target = edges->targets[edge];
            if (!node_is_live(paths, target)) {
                paths->previous[target] = node;
                is_adopted[target] = true;
                TRY(vector_push(queue, target));
            } else if (!is_adopted[target]) {
                TRY(vector_push(&paths->redundant_edges, (struct set_aside_edge){edge, node}));
            }
        }
    }
    return NULL;
}

struct error *paths_add_unlisted(struct paths *paths, const uint16_t *types)
{
    const struct unlisted_roots *unlisted = &paths->heap->map.unlisted_roots;
    AUTO_VECTOR node_list nodes = {0};
    if (unlisted->most == 0)
        return NULL;
    TRY(find_wrong_guesses(paths, &nodes));
    size_t guesses = nodes.count;
    paths->may_miss_live = guesses > unlisted->most;
    TRY(find_orphans(paths, types, &nodes, &paths->may_miss_live));
    if (!paths->may_miss_live)
        return adopt(paths, &nodes);
    if (guesses > 0)
        partial_add(&paths->omissions, node_address(paths->graph, nodes.items[0]), 0,
                    "a class loader that counts as garbage may be kept alive by an object whose "
                    "holder the dump does not record (%zu in all); take one after a collection",
                    guesses);
    return NULL;
}
