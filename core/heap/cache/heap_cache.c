#include "core/heap/cache/heap_cache.h"

#include "core/files/identity.h"
#include "core/heap/cache/cache_file.h"
#include "core/heap/cache/cached_types.h"
#include "core/heap/graph/builder.h"
#include "core/heap/graph/path_search.h"
#include "core/heap/walk/trace.h"

#define AUTO_CACHED CLEANUP(cached_arrays_deinit)
#define ARRAY_OF(items, count)                                                                     \
    {                                                                                              \
        (void *)(items), (uint64_t)(count) * sizeof(*(items))                                      \
    }

static uint64_t add_text(uint64_t key, const char *text)
{
    return cache_key_add(key, text, strlen(text));
}

static struct error *note_problem(struct program *program, struct error *error)
{
    if (error_is_fatal(error))
        return error;
    if (error) {
        error_destroy(program->cache_problem);
        program->cache_problem = error;
    }
    return NULL;
}

enum index_array {
    INDEX_TYPES,
    INDEX_STARTS,
    INDEX_RUN_TYPES, // This has the `types` of each run that has them.
};

enum {
    RUN_TYPE_WORDS = RUN_TYPE_BITS / 64
};

static uint64_t key_of_heap(const struct heap *heap)
{
    uint64_t identities[] = {heap->program->identity, file_identity("/proc/self/exe")};
    uint64_t key = cache_key_add(heap->map.alignment, identities, sizeof(identities));
    vector_each (run, &heap->runs) {
        uint64_t bounds[] = {run->start, run->end};
        key = cache_key_add(key, bounds, sizeof(bounds));
    }
    // A traced heap has the objects that its roots lead to.
    if (heap->is_traced)
        key = cache_key_add(key, heap->marks, heap_index_words(heap) * sizeof(*heap->marks));
    return add_text(key, heap->program->runtime.name);
}

static struct error *read_index(struct heap *heap, uint64_t key, uint64_t *types_key)
{
    AUTO_CACHED struct cached_arrays arrays = {0};
    AUTO_VECTOR type_indices indices = {0};
    TRY(cache_file_read(heap->program, "index", key, &arrays));
    TRY(cached_types_learn(heap, arrays.all[INDEX_TYPES], &indices, types_key));
    heap_adopt_index(heap, TAKE(arrays.all[INDEX_STARTS].items));
    const uint64_t *bits = arrays.all[INDEX_RUN_TYPES].items;
    vector_each (run, &heap->runs) {
        if (run->end - run->start < LEAST_RUN_WITH_TYPES)
            continue;
        run->types = NULL;
        if (indices.count == 0)
            run->types = ALLOCATED(arena_copy(&heap->arena, bits, RUN_TYPE_WORDS, sizeof(*bits)));
        bits += RUN_TYPE_WORDS;
    }
    return NULL;
}

static struct error *write_index(struct heap *heap, uint64_t key, uint64_t *types_key)
{
    AUTO_VECTOR cached_types types = {0};
    AUTO_TEXT struct text bits = {0};
    TRY(cached_types_list(heap, &types, types_key));
    vector_each (run, &heap->runs) {
        if (run->end - run->start >= LEAST_RUN_WITH_TYPES)
            text_append_bytes(&bits, run->types, RUN_TYPE_WORDS * sizeof(*run->types));
    }
    TRY(text_check(&bits));
    struct cached_arrays arrays = {
        .all = {
            [INDEX_TYPES] = ARRAY_OF(types.items, types.count),
            [INDEX_STARTS] = ARRAY_OF(heap->starts, heap_index_words(heap)),
            [INDEX_RUN_TYPES] = ARRAY_OF(bits.data, bits.length),
        }};
    return cache_file_write(heap->program, "index", key, &arrays);
}

// An index that had to skip damage is not kept, since a file that is found later may mend it.
struct error *heap_cache_index(struct heap_cache *cache, struct heap *heap, struct partial *partial)
{
    struct program *program = heap->program;
    if (!program->options.cache || cache->index_key)
        return heap_index(heap, partial);
    if (!program->identity) {
        TRY(note_problem(program, error_create(ERROR_UNSUPPORTED, "it serves dumps in files, and "
                                                                  "not a process or a pipe")));
        return heap_index(heap, partial);
    }
    struct partial unavoidable = {0};
    uint64_t types_key = 0;
    TRY(heap_require_walkable(heap, &unavoidable));
    TRY(heap_trace(heap));
    uint64_t key = key_of_heap(heap);
    struct error *error = read_index(heap, key, &types_key);
    bool was_cached = !error;
    TRY(error_keep_fatal(error));
    if (was_cached) {
        heap->index_omissions = unavoidable;
        partial_merge(&heap->index_omissions, &heap->trace_omissions);
    }
    TRY(heap_index(heap, partial));
    if (heap->index_omissions.places > unavoidable.places)
        return note_problem(program,
                            error_create(ERROR_UNSUPPORTED, "a part of the heap cannot be read"));
    if (!was_cached)
        TRY(note_problem(program, write_index(heap, key, &types_key)));
    cache->index_key = types_key ? cache_key_add(key, &types_key, sizeof(types_key)) : 0;
    return NULL;
}

// Sums take three arrays, from the given one on.
static void put_sums(const struct sums *sums, struct cached_array *arrays)
{
    arrays[0] = (struct cached_array)ARRAY_OF(sums->offsets, sums->count + 1);
    arrays[1] = (struct cached_array)ARRAY_OF(sums->bases, sums_block_count(sums));
    arrays[2] = (struct cached_array)ARRAY_OF(sums->wide, sums->wide_count);
}

static struct sums take_sums(struct cached_array *arrays)
{
    return (struct sums){.count = arrays[0].size / sizeof(uint16_t) - 1,
                         .offsets = TAKE(arrays[0].items),
                         .bases = TAKE(arrays[1].items),
                         .wide = TAKE(arrays[2].items),
                         .wide_count = arrays[2].size / sizeof(uint64_t)};
}

enum paths_array {
    PATHS_FACTS,
    PATHS_TARGETS,
    PATHS_PREVIOUS,
    PATHS_REDUNDANT,
    PATHS_DEGREES,
};

struct paths_facts {
    struct partial of_graph;
    struct partial of_paths;
    uint64_t may_miss_live;
};

static uint64_t add_roots(uint64_t key, const struct roots *roots, const struct partial *omissions)
{
    vector_each (root, &roots->all) {
        uint64_t facts[] = {root->kind, root->strength, root->slot,       root->object,
                            root->key,  root->thread,   root->is_possible};
        key = add_text(cache_key_add(key, facts, sizeof(facts)), root->name);
    }
    return add_text(key + omissions->places, omissions->cause);
}

static struct error *read_paths(struct graph *graph, uint64_t key, struct paths **result,
                                uint64_t *checksum)
{
    AUTO_CACHED struct cached_arrays arrays = {0};
    TRY(cache_file_read(graph->heap->program, "paths", key, &arrays));
    const struct paths_facts *facts = arrays.all[PATHS_FACTS].items;
    struct paths *paths = *result = ALLOCATED(calloc(1, sizeof(*paths)));
    *paths = (struct paths){.heap = graph->heap,
                            .graph = graph,
                            .previous = TAKE(arrays.all[PATHS_PREVIOUS].items),
                            .may_miss_live = facts->may_miss_live,
                            .omissions = facts->of_paths};
    graph->omissions = facts->of_graph;
    graph->edges.degrees = take_sums(&arrays.all[PATHS_DEGREES]);
    graph->edges.targets = TAKE(arrays.all[PATHS_TARGETS].items);
    const struct set_aside_edge *redundant = arrays.all[PATHS_REDUNDANT].items;
    for (size_t i = 0; i < arrays.all[PATHS_REDUNDANT].size / sizeof(*redundant); i++)
        TRY(vector_push(&paths->redundant_edges, redundant[i]));
    *checksum = arrays.checksum;
    return NULL;
}

static struct error *write_paths(const struct paths *paths, uint64_t key, uint64_t *checksum)
{
    const struct digraph *edges = &paths->graph->edges;
    struct paths_facts facts = {paths->graph->omissions, paths->omissions, paths->may_miss_live};
    struct cached_arrays arrays = {
        .all = {
            [PATHS_FACTS] = ARRAY_OF(&facts, 1),
            [PATHS_TARGETS] = ARRAY_OF(edges->targets, digraph_edge_count(edges)),
            [PATHS_PREVIOUS] = ARRAY_OF(paths->previous, edges->node_count),
            [PATHS_REDUNDANT] =
                ARRAY_OF(paths->redundant_edges.items, paths->redundant_edges.count),
        }};
    put_sums(&edges->degrees, &arrays.all[PATHS_DEGREES]);
    TRY(cache_file_write(paths->heap->program, "paths", key, &arrays));
    *checksum = arrays.checksum;
    return NULL;
}

struct error *heap_cache_paths(struct heap_cache *cache, struct heap *heap,
                               const struct roots *roots, const struct partial *omissions,
                               struct graph **graph, struct paths **paths)
{
    uint64_t key = cache->index_key ? add_roots(cache->index_key, roots, omissions) : 0;
    TRY(graph_create(heap, roots, omissions, graph));
    if (key)
        TRY(error_keep_fatal(read_paths(*graph, key, paths, &cache->paths_key)));
    if (*paths)
        return NULL;
    TRY(graph_link(*graph));
    TRY(paths_create(*graph, paths));
    return key ? note_problem(heap->program, write_paths(*paths, key, &cache->paths_key)) : NULL;
}

enum retention_array {
    RETENTION_TYPES,
    RETENTION_DEAD_BYTES,
    RETENTION_TOTALS,
    RETENTION_POSITIONS,
    RETENTION_NODES,
    RETENTION_EXTENTS,
    RETENTION_LOW_TYPES,
    RETENTION_HIGH_TYPES,
    RETENTION_SIZES,
};

struct cached_total {
    uint64_t type;
    uint64_t count;
    uint64_t size;
    uint64_t retained;
};

static struct error *read_totals(struct retention *retention, struct cached_array array,
                                 const type_indices *indices)
{
    const struct cached_total *totals = array.items;
    for (const struct cached_total *total = totals; total < totals + array.size / sizeof(*total);
         total++) {
        size_t index = indices->count > 0 ? indices->items[total->type] : total->type;
        TRY(vector_push(&retention->by_type,
                        (struct type_retention){retention->heap->types.items[index], total->count,
                                                total->size, total->retained}));
    }
    return NULL;
}

static struct error *read_retention(struct retention *retention, uint64_t key)
{
    AUTO_CACHED struct cached_arrays arrays = {0};
    AUTO_VECTOR type_indices indices = {0};
    uint64_t types_key;
    TRY(cache_file_read(retention->heap->program, "retention", key, &arrays));
    TRY(cached_types_learn(retention->heap, arrays.all[RETENTION_TYPES], &indices, &types_key));
    retention->dead_bytes = load_u64(arrays.all[RETENTION_DEAD_BYTES].items);
    retention->tree = (struct dominator_tree){
        .size = (uint32_t)(arrays.all[RETENTION_NODES].size / sizeof(uint32_t)),
        .position = TAKE(arrays.all[RETENTION_POSITIONS].items),
        .node_at = TAKE(arrays.all[RETENTION_NODES].items),
        .extent = TAKE(arrays.all[RETENTION_EXTENTS].items),
    };
    retention->sizes = take_sums(&arrays.all[RETENTION_SIZES]);
    retention->low_types = TAKE(arrays.all[RETENTION_LOW_TYPES].items);
    if (arrays.all[RETENTION_HIGH_TYPES].size > 0)
        retention->high_types = TAKE(arrays.all[RETENTION_HIGH_TYPES].items);
    else if (retention->heap->types.count >= UINT16_MAX)
        return error_create(ERROR_NOT_FOUND, "the heap has met more types since");
    for (uint32_t position = 0; indices.count > 0 && position < retention->tree.size; position++) {
        if (type_at(retention, position) < indices.count)
            set_type_at(retention, position, indices.items[type_at(retention, position)]);
    }
    return read_totals(retention, arrays.all[RETENTION_TOTALS], &indices);
}

static struct error *write_retention(const struct retention *retention, uint64_t key)
{
    const struct dominator_tree *tree = &retention->tree;
    AUTO_VECTOR cached_types types = {0};
    uint64_t types_key;
    AUTO_VECTOR VECTOR(struct cached_total) totals = {0};
    TRY(cached_types_list(retention->heap, &types, &types_key));
    vector_each (total, &retention->by_type)
        TRY(vector_push(&totals, (struct cached_total){total->type->index, total->count,
                                                       total->size, total->retained}));
    struct cached_arrays arrays = {
        .all = {
            [RETENTION_TYPES] = ARRAY_OF(types.items, types.count),
            [RETENTION_DEAD_BYTES] = ARRAY_OF(&retention->dead_bytes, 1),
            [RETENTION_TOTALS] = ARRAY_OF(totals.items, totals.count),
            [RETENTION_POSITIONS] = ARRAY_OF(tree->position, retention->graph->edges.node_count),
            [RETENTION_NODES] = ARRAY_OF(tree->node_at, tree->size),
            [RETENTION_EXTENTS] = ARRAY_OF(tree->extent, tree->size),
            [RETENTION_LOW_TYPES] = ARRAY_OF(retention->low_types, tree->size),
            [RETENTION_HIGH_TYPES] =
                ARRAY_OF(retention->high_types, retention->high_types ? tree->size : 0),
        }};
    put_sums(&retention->sizes, &arrays.all[RETENTION_SIZES]);
    return cache_file_write(retention->heap->program, "retention", key, &arrays);
}

struct error *heap_cache_retention(const struct heap_cache *cache, struct paths *paths,
                                   struct retention **result)
{
    if (!cache->paths_key)
        return retention_create(paths, result);
    struct retention *retention = ALLOCATED(calloc(1, sizeof(*retention)));
    *retention = (struct retention){.heap = paths->heap, .graph = paths->graph, .paths = paths};
    struct error *error = read_retention(retention, cache->paths_key);
    if (!error) {
        *result = retention;
        return NULL;
    }
    retention_destroy(retention);
    TRY(error_keep_fatal(error));
    TRY(retention_create(paths, result));
    return note_problem(paths->heap->program, write_retention(*result, cache->paths_key));
}
