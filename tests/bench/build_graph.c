// Builds a dump's graph of references and nothing more, which no command does.
// Usage: build-graph THREADS CORE

#include <stdio.h>

#include "core/heap/analysis/analyses.h"
#include "core/heap/graph/builder.h"
#include "core/lifecycle/lifecycle.h"
#include "runtimes/registry.h"

static struct error *link_graph(struct program *program, struct partial *partial)
{
    struct heap *heap;
    const struct roots *roots;
    struct graph *graph;
    TRY(program_heap(program, &heap));
    TRY(heap_index(heap, partial));
    TRY(heap_roots(heap, &roots, partial));
    TRY(graph_create(heap, roots, partial, &graph));
    struct error *error = graph_link(graph);
    *partial = graph->omissions;
    graph_destroy(graph);
    return error;
}

static struct error *build(const char *path, unsigned workers)
{
    struct progress progress = {0};
    struct program_options options = {
        .runtimes = builtin_runtimes, .progress = &progress, .workers = workers};
    struct program *program;
    TRY(program_open_dump(path, &options, &program));
    struct partial partial = {0};
    struct error *error = link_graph(program, &partial);
    program_destroy(program);
    return !error && is_partial(&partial) ? error_create(ERROR_CORRUPT, "%s", partial.cause)
                                          : error;
}

int main(int count, char **arguments)
{
    unsigned workers = count == 3 ? (unsigned)strtoul(arguments[1], NULL, 10) : 0;
    if (workers == 0)
        return 2;
    AUTO_ERROR struct error *error = build(arguments[2], workers);
    if (error)
        fprintf(stderr, "%s\n", error->message);
    return error != NULL;
}
