#include "core/heap/graph/retention.h"

#include "core/heap/walk/walk.h"

enum {
    LOOKAHEAD = 32,
    BYTES_PER_NODE = 16, // This is what the tree and the sizes add to the graph.
};

void retention_destroy(struct retention *retention)
{
    if (!retention)
        return;
    dominator_tree_deinit(&retention->tree);
    sums_deinit(&retention->sizes);
    storage_free(retention->low_types);
    storage_free(retention->high_types);
    vector_deinit(&retention->by_type);
    free(retention);
}

struct weighing {
    struct retention *retention;
    struct amounts *sizes;
    atomic_uint_fast64_t dead_bytes;
};

static struct error *weigh_batch(void *context, const struct object_batch *batch)
{
    struct weighing *weighing = context;
    struct retention *retention = weighing->retention;
    uint64_t dead_bytes = 0;
    uint32_t node = NO_NODE;
    for (size_t i = 0; i < batch->count; i++) {
        const struct heap_object *object = &batch->objects[i];
        node = node_after(retention->graph, batch->run, object->address, node);
        if (node == NO_NODE)
            continue;
        uint32_t position = retention->tree.position[node];
        if (retention->graph->edges.node_count - node > LOOKAHEAD) {
            uint32_t later = retention->tree.position[node + LOOKAHEAD];
            __builtin_prefetch(&retention->low_types[later], 1);
            __builtin_prefetch(&weighing->sizes->small[later], 1);
        }
        if (position == TREE_TOP) {
            dead_bytes += object->size;
            continue;
        }
        set_type_at(retention, position, object->type_index);
        TRY(amounts_set(weighing->sizes, position, object->size));
    }
    if (dead_bytes > 0)
        weighing->dead_bytes += dead_bytes;
    return NULL;
}

// Only the top and the holders may be without a type.
static struct error *check_all_weighed(const struct retention *retention)
{
    uint64_t without_type = 0;
    for (uint32_t position = 0; position < retention->tree.size; position++)
        without_type += type_at(retention, position) == NO_TYPE;
    if (without_type == retention->graph->holders.count + 1 &&
        (retention->high_types || retention->heap->types.count < UINT16_MAX))
        return NULL;
    return error_create(ERROR_CORRUPT,
                        "the heap changed or became unreadable while it was read, as "
                        "when its process is killed; ask again");
}

// Sizes and types are read again here, since keeping them through the search would raise its peak.
static struct error *weigh(struct retention *retention)
{
    struct heap *heap = retention->heap;
    CLEANUP(amounts_deinit) struct amounts sizes = {0};
    TRY(amounts_init(&sizes, &heap->storage, retention->tree.size));
    TRY(storage_new(&heap->storage, retention->tree.size, &retention->low_types));
    if (heap->types.count >= UINT16_MAX)
        TRY(storage_new(&heap->storage, retention->tree.size, &retention->high_types));
    TRY(storage_focus(&heap->storage, sizes.small, retention->low_types));
    struct weighing weighing = {retention, &sizes, 0};
    struct heap_walk walk = {
        .label = "adding up sizes", .visit = weigh_batch, .context = &weighing};
    TRY(heap_walk_again(heap, &walk));
    TRY(check_all_weighed(retention));
    retention->dead_bytes = weighing.dead_bytes;
    return amounts_add_up(&sizes, &heap->storage, &retention->sizes);
}

static struct error *build(struct retention *retention)
{
    struct resources resources = heap_resources(retention->heap);
    TRY(storage_expect(resources.storage,
                       (uint64_t)retention->graph->edges.node_count * BYTES_PER_NODE));
    paths_swap_redundant_edges(retention->paths);
    struct error *error =
        dominator_tree_build(&retention->graph->edges, &resources, &retention->tree);
    paths_swap_redundant_edges(retention->paths);
    TRY(error);
    TRY(weigh(retention));
    return retention_sum_by_type(retention, TREE_TOP, &retention->by_type);
}

struct error *retention_create(struct paths *paths, struct retention **result)
{
    struct retention *retention = ALLOCATED(calloc(1, sizeof(*retention)));
    *retention = (struct retention){.heap = paths->heap, .graph = paths->graph, .paths = paths};
    struct error *error = build(retention);
    if (error)
        retention_destroy(retention);
    else
        *result = retention;
    return error;
}

bool retention_is_permanent_at(const struct retention *retention, uint32_t position)
{
    uint32_t node = retention->tree.node_at[position];
    const struct holder *holder = node_holder(retention->graph, node);
    if (holder)
        return holder->kind == ROOT_RUNTIME;
    return region_is_frozen(heap_region_at(retention->heap, node_address(retention->graph, node)));
}

static struct error *add_retainer(const struct retention *retention, uint32_t position,
                                  uint32_t holder, retainers *list)
{
    return vector_push(list, (struct retainer){retained_at(retention, position), position, holder});
}

static int compare_retainers(const void *left, const void *right)
{
    const struct retainer *a = left;
    const struct retainer *b = right;
    return a->retained != b->retained ? compare_u64(b->retained, a->retained)
                                      : compare_u64(a->position, b->position);
}

struct error *retention_list_retainers(const struct retention *retention, uint32_t position,
                                       retainers *list)
{
    const struct dominator_tree *tree = &retention->tree;
    each_child (child, tree, position) {
        if (position == TREE_TOP && retention_is_permanent_at(retention, child))
            continue;
        if (type_at(retention, child) != NO_TYPE) {
            TRY(add_retainer(retention, child, NO_NODE, list));
            continue;
        }
        each_child (held, tree, child)
            TRY(add_retainer(retention, held, tree->node_at[child], list));
    }
    vector_sort(list, compare_retainers);
    return NULL;
}

static int compare_type_retentions(const void *left, const void *right)
{
    const struct type_retention *a = left;
    const struct type_retention *b = right;
    return a->retained != b->retained ? compare_u64(b->retained, a->retained)
                                      : compare_u64(a->type->id, b->type->id);
}

struct error *retention_sum_by_type(const struct retention *retention, uint32_t position,
                                    type_retentions *list)
{
    AUTO_FREE struct {
        struct type_retention total;
        uint32_t counted_until; // This is the end of the last counted instance's subtree.
    } *tallies = ALLOCATED(calloc(retention->heap->types.count + 1, sizeof(*tallies)));
    uint32_t end = subtree_end(&retention->tree, position);
    for (uint32_t at = position + 1; at < end; at++) {
        uint32_t type = type_at(retention, at);
        if (type == NO_TYPE)
            continue;
        tallies[type].total.count++;
        tallies[type].total.size += size_at(retention, at);
        if (at >= tallies[type].counted_until) {
            tallies[type].total.retained += retained_at(retention, at);
            tallies[type].counted_until = subtree_end(&retention->tree, at);
        }
    }
    for (size_t type = 0; type < retention->heap->types.count; type++) {
        tallies[type].total.type = retention->heap->types.items[type];
        // The object that stores the statics retains none of them, and would only mislead.
        if (tallies[type].total.count > 0 && !retention->heap->types.items[type]->is_anonymous)
            TRY(vector_push(list, tallies[type].total));
    }
    vector_sort(list, compare_type_retentions);
    return NULL;
}
