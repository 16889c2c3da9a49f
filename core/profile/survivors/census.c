#include "core/profile/survivors/census.h"

#include "core/heap/analysis/analyses.h"
#include "core/heap/graph/builder.h"
#include "core/trace/rest.h"

void census_deinit(struct census *census)
{
    storage_free(census->reached);
    graph_destroy(census->graph);
    heap_destroy(census->heap);
    *census = (struct census){0};
}

// The plugin's own names may not outlast the pause.
static struct error *copy_type_names(struct census *census, struct heap *heap)
{
    size_t count = census->graph->type_count;
    census->type_names = ALLOCATED(arena_new(&heap->arena, const char *, count));
    for (size_t i = 0; i < count; i++)
        census->type_names[i] = ALLOCATED(arena_string(&heap->arena, heap->types.items[i]->name));
    return NULL;
}

struct error *census_read(struct census *census, struct program *program)
{
    struct heap *heap;
    const struct roots *roots;
    struct meter meter = {0};
    census->time_ns = monotonic_ns();
    if (program_offers(program, live.meter))
        TRY(error_keep_fatal(program->runtime.live.meter(program->instance, &meter)));
    census->collections = meter.collections;
    TRY(program_heap(program, &heap));
    TRY(heap_index(heap, &census->omissions));
    TRY(heap_roots(heap, &roots, &census->omissions));
    TRY(graph_create(heap, roots, &census->omissions, &census->graph));
    census->omissions = census->graph->omissions;
    census->heap = TAKE(program->heap);
    program_drop_heap(program);
    return copy_type_names(census, heap);
}

struct error *census_take(struct census *census, struct program *program)
{
    bool had_to_run;
    struct error *error = process_pause_at_rest(program, &had_to_run);
    if (!error)
        error = census_read(census, program);
    process_release(program);
    census->pause_ns = monotonic_ns() - program->paused_at_ns;
    return error;
}

static bool is_reached(const struct census *census, uint32_t node)
{
    return census->reached[node / 64] >> node % 64 & 1;
}

static struct error *spread(struct census *census, uint32_t *queue, struct progress *progress)
{
    const struct digraph *edges = &census->graph->edges;
    uint32_t count = 0;
    for (uint32_t root = edges->first_root; root < edges->node_count; root++)
        queue[count++] = root;
    for (uint32_t next = 0; next < count; next++) {
        TRY(progress_step(progress, next));
        each_edge (edge, edges, queue[next]) {
            uint32_t target = edges->targets[edge];
            if (is_reached(census, target))
                continue;
            census->reached[target / 64] |= UINT64_C(1) << target % 64;
            queue[count++] = target;
        }
    }
    return NULL;
}

struct error *census_mark(struct census *census, struct progress *progress)
{
    size_t nodes = census->graph->edges.node_count;
    uint32_t *queue;
    TRY(storage_new(&census->heap->storage, nodes / 64 + 1, &census->reached));
    TRY(storage_new(&census->heap->storage, nodes, &queue));
    struct error *error = spread(census, queue, progress);
    storage_free(queue);
    return error;
}

enum census_verdict census_judge(const struct census *census, uint64_t address,
                                 const char *type_name)
{
    uint32_t node = node_at(census->graph, address);
    if (node == NO_NODE)
        return CENSUS_ABSENT;
    uint16_t type = census->graph->node_types[node];
    if (type_name && type != OTHER_NODE_TYPE && !string_equal(census->type_names[type], type_name))
        return CENSUS_ABSENT;
    return is_reached(census, node) ? CENSUS_REACHABLE : CENSUS_UNREACHABLE;
}
