#include "core/profile/survivors/survey.h"

#include "core/heap/analysis/analyses.h"
#include "core/heap/graph/builder.h"
#include "core/trace/rest.h"

void survey_deinit(struct survey *survey)
{
    storage_free(survey->reached);
    graph_destroy(survey->graph);
    heap_destroy(survey->heap);
    *survey = (struct survey){0};
}

// The plugin's own names may not outlast the pause.
static struct error *copy_type_names(struct survey *survey, struct heap *heap)
{
    size_t count = survey->graph->type_count;
    survey->type_names = ALLOCATED(arena_new(&heap->arena, const char *, count));
    for (size_t i = 0; i < count; i++)
        survey->type_names[i] = ALLOCATED(arena_string(&heap->arena, heap->types.items[i]->name));
    return NULL;
}

struct error *survey_read(struct survey *survey, struct program *program)
{
    struct heap *heap;
    const struct roots *roots;
    struct meter meter = {0};
    survey->time_ns = monotonic_ns();
    if (program_offers(program, live.meter))
        TRY(error_keep_fatal(program->runtime.live.meter(program->instance, &meter)));
    survey->collections = meter.collections;
    TRY(program_heap(program, &heap));
    TRY(heap_index(heap, &survey->omissions));
    TRY(heap_roots(heap, &roots, &survey->omissions));
    TRY(graph_create(heap, roots, &survey->omissions, &survey->graph));
    TRY(graph_link(survey->graph));
    survey->omissions = survey->graph->omissions;
    survey->heap = TAKE(program->heap);
    program_drop_heap(program);
    return copy_type_names(survey, heap);
}

struct error *survey_take(struct survey *survey, struct program *program)
{
    bool had_to_run;
    struct error *error = process_pause_at_rest(program, &had_to_run);
    if (!error)
        error = survey_read(survey, program);
    process_release(program);
    survey->pause_ns = monotonic_ns() - program->paused_at_ns;
    return error;
}

static bool is_reached(const struct survey *survey, uint32_t node)
{
    return bitmap_has(survey->reached, node);
}

static struct error *spread(struct survey *survey, uint32_t *queue, struct progress *progress)
{
    const struct digraph *edges = &survey->graph->edges;
    uint32_t count = 0;
    for (uint32_t root = edges->first_root; root < edges->node_count; root++)
        queue[count++] = root;
    for (uint32_t next = 0; next < count; next++) {
        TRY(progress_step(progress, next));
        each_edge (edge, edges, queue[next]) {
            uint32_t target = edges->targets[edge];
            if (is_reached(survey, target))
                continue;
            bitmap_set(survey->reached, target);
            queue[count++] = target;
        }
    }
    return NULL;
}

struct error *survey_mark(struct survey *survey, struct progress *progress)
{
    size_t nodes = survey->graph->edges.node_count;
    uint32_t *queue;
    if (survey->reached)
        return NULL;
    TRY(storage_new(&survey->heap->storage, nodes / 64 + 1, &survey->reached));
    TRY(storage_new(&survey->heap->storage, nodes, &queue));
    struct error *error = spread(survey, queue, progress);
    storage_free(queue);
    return error;
}

enum survey_verdict survey_judge(const struct survey *survey, uint64_t address,
                                 const char *type_name)
{
    uint32_t node = node_at(survey->graph, address);
    if (node == NO_NODE)
        return SURVEY_ABSENT;
    uint16_t type = survey->graph->node_types[node];
    if (type_name && type != OTHER_NODE_TYPE && !string_equal(survey->type_names[type], type_name))
        return SURVEY_ABSENT;
    return is_reached(survey, node) ? SURVEY_REACHABLE : SURVEY_UNREACHABLE;
}
