// A loader is stale if it was asked to unload. Where the runtime cannot say that, it is one of
// several copies, and either nothing but a leftover of its own leads to it, or several hang from
// one place.

#include "core/heap/suspects/stale_loaders.h"

#include "core/heap/suspects/holder_names.h"

enum {
    LEAST_COPIES_IN_ONE_PLACE = 3
};

struct live_loader {
    uint64_t address; // The address comes first, as the key.
    const char *name;
    uint64_t types;
    uint64_t type_data;
    uint32_t keeper; // This is the node of the object that keeps the loader loaded.
    bool is_unloading;
    bool is_copy;
    bool has_objects;
    uint32_t pin; // This is the first node on the keeper's path that belongs to the loader.
    struct holder_name holder;
    struct live_loader *first_of_holder;
    uint64_t in_one_place;   // The first of a holder's loaders counts them all.
    struct suspect *suspect; // This is NULL unless the loader is stale.
};

struct live_loaders {
    struct suspects *suspects;
    VECTOR(struct live_loader) all;
};

static void live_loaders_deinit(struct live_loaders *list)
{
    vector_deinit(&list->all);
}

static struct error *keep_loader(void *context, const struct loader *loader)
{
    struct live_loaders *list = context;
    struct suspects *suspects = list->suspects;
    uint32_t keeper = loader->keeper ? node_at(suspects->graph, loader->keeper) : NO_NODE;
    if (keeper == NO_NODE || !node_is_live(suspects->paths, keeper))
        return NULL;
    return vector_push(
        &list->all,
        (struct live_loader){
            .address = loader->address,
            .name = ALLOCATED(arena_string(&suspects->arena, loader->name ? loader->name : "")),
            .types = loader->types,
            .type_data = loader->bytes.bits,
            .keeper = keeper,
            .is_unloading = loader->unloading.bits,
        });
}

static struct live_loader *find_loader(const struct live_loaders *list, uint64_t address)
{
    struct live_loader *loader = address ? vector_floor(&list->all, address) : NULL;
    return loader && loader->address == address ? loader : NULL;
}

// Copies of a loader have a type's name in common. Those without any object are told by their own
// name and their number of types.
static struct error *mark_copies(struct live_loaders *list)
{
    const struct own_code *code = &list->suspects->code;
    AUTO_MAP struct map alike = {0};
    for (size_t type = 0; type < code->type_count; type++) {
        struct live_loader *loader = find_loader(list, code->types[type].loader);
        struct live_loader *first = find_loader(list, code->types[code->types[type].group].loader);
        if (loader)
            loader->has_objects = true;
        if (loader && first && loader != first)
            loader->is_copy = first->is_copy = true;
    }
    vector_each (loader, &list->all) {
        if (loader->has_objects)
            continue;
        uint64_t key = hash_bytes(loader->name, strlen(loader->name)) + loader->types;
        struct live_loader *twin = map_get(&alike, key);
        if (twin && loader->types > 0)
            loader->is_copy = twin->is_copy = true;
        TRY(map_put(&alike, key, loader));
    }
    return NULL;
}

static struct error *find_pin(struct suspects *suspects, struct live_loader *loader)
{
    loader->pin = loader->keeper;
    for (uint32_t node = loader->keeper; !node_holder(suspects->graph, node);
         node = suspects->paths->previous[node]) {
        const struct type_facts *facts =
            facts_at(&suspects->code, suspects->retention->tree.position[node]);
        if (facts->loader == loader->address ||
            node_address(suspects->graph, node) == loader->address)
            loader->pin = node;
    }
    return holder_name_by_path(suspects, loader->pin, true, &loader->holder);
}

static bool dominates(const struct dominator_tree *tree, uint32_t node, uint32_t other)
{
    return subtree_has(tree, tree->position[node], tree->position[other]);
}

static struct error *find_stale(struct live_loaders *list)
{
    struct suspects *suspects = list->suspects;
    const struct dominator_tree *tree = &suspects->retention->tree;
    AUTO_MAP struct map first_by_holder = {0};
    vector_each (loader, &list->all) {
        if (!loader->is_unloading && !loader->is_copy)
            continue;
        TRY(progress_check(suspects->heap->program->options.progress));
        TRY(find_pin(suspects, loader));
        struct live_loader *first = map_get_name(&first_by_holder, loader->holder.text);
        loader->first_of_holder = first ? first : loader;
        loader->first_of_holder->in_one_place++;
        TRY(map_put_name(&first_by_holder, loader->holder.text, loader->first_of_holder));
    }
    vector_each (loader, &list->all) {
        if (!loader->first_of_holder)
            continue;
        bool is_leftover =
            loader->pin != loader->keeper && dominates(tree, loader->pin, loader->keeper);
        if (loader->is_unloading || is_leftover ||
            loader->first_of_holder->in_one_place >= LEAST_COPIES_IN_ONE_PLACE)
            TRY(suspects_find(suspects, &loader->holder, 0, &loader->suspect));
    }
    return NULL;
}

struct error *claim_stale_loaders(struct suspects *suspects, struct partial *partial)
{
    struct heap *heap = suspects->heap;
    struct program *program = heap->program;
    const struct dominator_tree *tree = &suspects->retention->tree;
    CLEANUP(live_loaders_deinit) struct live_loaders list = {.suspects = suspects};
    if (!program_offers(program, objects.loaders))
        return NULL;
    TRY(partial_go_on_without(
        partial, "loaders",
        program->runtime.objects.loaders(program->instance, heap, keep_loader, &list, partial)));
    vector_sort_by_key(&list.all);
    TRY(mark_copies(&list));
    TRY(find_stale(&list));
    bool is_any_stale = false;
    vector_each (loader, &list.all) {
        if (!loader->suspect)
            continue;
        is_any_stale = true;
        loader->suspect->loaders++;
        loader->suspect->type_data += loader->type_data;
        TRY(suspect_claim(suspects, loader->suspect, tree->position[loader->pin]));
        if (!dominates(tree, loader->pin, loader->keeper)) {
            loader->suspect->holder.is_shared = loader->suspect->holder.shares_items = true;
            TRY(suspect_claim(suspects, loader->suspect, tree->position[loader->keeper]));
        }
    }
    for (uint32_t child = TREE_TOP + 1; is_any_stale && child < tree->size;
         child = subtree_end(tree, child)) {
        const struct live_loader *loader =
            find_loader(&list, facts_at(&suspects->code, child)->loader);
        if (loader && loader->suspect)
            TRY(suspect_claim(suspects, loader->suspect, child));
    }
    return NULL;
}
