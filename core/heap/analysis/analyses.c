#include "core/heap/analysis/analyses.h"

#include "core/heap/cache/heap_cache.h"

struct analyses {
    struct heap_cache cache;
    struct roots *roots;
    struct graph *graph;
    struct paths *paths;
    struct retention *retention;
    struct leaks *leaks;
    bool has_searched; // A route has been looked for without the graph.
};

void program_drop_heap(struct program *program)
{
    struct analyses *all = TAKE(program->analyses);
    if (all) {
        leaks_destroy(all->leaks);
        retention_destroy(all->retention);
        paths_destroy(all->paths);
        graph_destroy(all->graph);
        roots_destroy(all->roots);
        free(all);
    }
    heap_destroy(TAKE(program->heap));
}

static struct error *find_analyses(struct heap *heap, struct analyses **result)
{
    struct program *program = heap->program;
    if (!program->analyses)
        program->analyses = ALLOCATED(calloc(1, sizeof(*program->analyses)));
    *result = program->analyses;
    return NULL;
}

struct error *heap_roots(struct heap *heap, const struct roots **result, struct partial *partial)
{
    struct analyses *all;
    TRY(heap_require_linked(heap, partial));
    TRY(find_analyses(heap, &all));
    if (!all->roots)
        TRY(roots_create(heap, &all->roots));
    partial_merge(partial, &all->roots->omissions);
    *result = all->roots;
    return NULL;
}

struct error *heap_each_root(struct heap *heap, root_visitor *visit, void *context,
                             struct partial *partial)
{
    const struct roots *roots;
    TRY(heap_roots(heap, &roots, partial));
    vector_each (root, &roots->all)
        TRY(visit(context, root));
    return NULL;
}

static struct error *find_paths(struct heap *heap, struct analyses *all)
{
    const struct roots *roots;
    struct partial omissions = {0};
    TRY(heap_cache_index(&all->cache, heap, &omissions));
    TRY(heap_roots(heap, &roots, &omissions));
    struct error *error =
        heap_cache_paths(&all->cache, heap, roots, &omissions, &all->graph, &all->paths);
    if (error) {
        paths_destroy(TAKE(all->paths));
        graph_destroy(TAKE(all->graph));
    }
    return error;
}

struct error *heap_paths(struct heap *heap, struct paths **result, struct partial *partial)
{
    struct analyses *all;
    TRY(find_analyses(heap, &all));
    if (!all->paths)
        TRY(find_paths(heap, all));
    partial_merge(partial, &all->graph->omissions);
    partial_merge(partial, &all->paths->omissions);
    *result = all->paths;
    return NULL;
}

// Whoever asks twice will ask again, and is better served by the graph.
struct error *heap_first_route(struct heap *heap, uint64_t address, struct route *route,
                               struct partial *partial)
{
    struct analyses *all;
    const struct roots *roots;
    struct partial omissions = {0};
    TRY(find_analyses(heap, &all));
    if (all->paths || all->has_searched || heap->program->options.cache)
        return NULL;
    all->has_searched = true;
    TRY(heap_roots(heap, &roots, &omissions));
    TRY(route_search(heap, roots, address, route));
    if (route->objects.count > 0)
        partial_merge(partial, &omissions);
    return NULL;
}

struct error *heap_retention(struct heap *heap, const struct retention **result,
                             struct partial *partial)
{
    struct paths *paths;
    TRY(heap_paths(heap, &paths, partial));
    struct analyses *all = heap->program->analyses;
    if (!all->retention)
        TRY(heap_cache_retention(&all->cache, paths, &all->retention));
    *result = all->retention;
    return NULL;
}

struct error *heap_leaks(struct heap *heap, const struct code_choice *choice,
                         const struct leaks **result, struct partial *partial)
{
    const struct retention *retention;
    TRY(heap_retention(heap, &retention, partial));
    struct analyses *all = heap->program->analyses;
    if (all->leaks && !leaks_have_choice(all->leaks, choice))
        leaks_destroy(TAKE(all->leaks));
    if (!all->leaks)
        TRY(leaks_create(retention, choice, &all->leaks));
    partial_merge(partial, &all->leaks->omissions);
    *result = all->leaks;
    return NULL;
}
