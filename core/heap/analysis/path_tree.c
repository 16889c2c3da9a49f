#include "core/heap/analysis/path_tree.h"

#include "core/heap/analysis/analyses.h"
#include "core/heap/graph/paths.h"
#include "core/heap/objects/links.h"

enum {
    MOST_BRANCHES = 100000,
    DEEPEST_BRANCH = 200,
    TRUNK = 0,
};

// This offset stands for every element of an array.
#define ANY_ELEMENT (DEPENDENT_LINK - 1)

struct branch_key {
    uint64_t parent;
    uint64_t link; // This is an offset in the parent's objects, or on the trunk a holder's node.
    uint64_t type;
};

struct branch {
    struct branch_key key;
    struct branch *same_hash;
    uint32_t index;
    uint32_t example; // This is the node of one object on the branch.
    unsigned depth;
    uint64_t count;
    VECTOR(struct branch *) children;
};

struct merger {
    const struct paths *paths;
    uint32_t *branch_of; // This has each node's branch, or TRUNK until it is placed.
    VECTOR(struct branch *) branches;
    struct map by_key;
    VECTOR(uint32_t) unplaced;
    struct arena arena;
    bool cut_short;
};

static void merger_deinit(struct merger *merger)
{
    storage_free(merger->branch_of);
    vector_each (branch, &merger->branches)
        vector_deinit(&(*branch)->children);
    vector_deinit(&merger->branches);
    map_deinit(&merger->by_key);
    vector_deinit(&merger->unplaced);
    arena_deinit(&merger->arena);
}

static struct error *read_key(struct merger *merger, uint32_t node, struct branch_key *key)
{
    const struct paths *paths = merger->paths;
    uint32_t previous = paths->previous[node];
    struct heap_object object;
    TRY(node_object(paths->graph, node, &object));
    *key = (struct branch_key){merger->branch_of[previous], previous, object.type->id};
    if (node_holder(paths->graph, previous))
        return NULL;
    struct heap_object from;
    TRY(node_object(paths->graph, previous, &from));
    key->link = ANY_ELEMENT;
    if (from.type->elements.count > 0)
        return NULL;
    return object_find_link(paths->heap, &from, object.address, &key->link);
}

// This gives the branch above that follows the same link between the same types, or else TRUNK.
static uint32_t find_repeat(const struct merger *merger, struct branch_key key)
{
    struct branch *const *branches = merger->branches.items;
    uint64_t from_type = branches[key.parent]->key.type;
    for (struct branch *above = branches[key.parent]; above->depth > 1;
         above = branches[above->key.parent]) {
        if (above->key.link == key.link && above->key.type == key.type &&
            branches[above->key.parent]->key.type == from_type)
            return above->index;
    }
    return TRUNK;
}

static struct error *place_node(struct merger *merger, uint32_t node)
{
    struct branch_key key;
    TRY(read_key(merger, node, &key));
    uint64_t hash = hash_bytes(&key, sizeof(key));
    struct branch *first = map_get(&merger->by_key, hash);
    struct branch *branch = first;
    while (branch && memcmp(&branch->key, &key, sizeof(key)) != 0)
        branch = branch->same_hash;
    merger->branch_of[node] = branch ? branch->index : find_repeat(merger, key);
    if (merger->branch_of[node] != TRUNK)
        return NULL;

    struct branch *parent = merger->branches.items[key.parent];
    bool is_full = merger->branches.count >= MOST_BRANCHES || parent->depth >= DEEPEST_BRANCH;
    if (is_full && key.parent != TRUNK) {
        merger->cut_short = true;
        merger->branch_of[node] = parent->index;
        return NULL;
    }
    branch = ALLOCATED(arena_new(&merger->arena, struct branch, 1));
    *branch = (struct branch){.key = key,
                              .same_hash = first,
                              .index = (uint32_t)merger->branches.count,
                              .example = node,
                              .depth = parent->depth + 1};
    merger->branch_of[node] = branch->index;
    TRY(vector_push(&merger->branches, branch));
    TRY(vector_push(&parent->children, branch));
    return map_put(&merger->by_key, hash, branch);
}

static struct error *add_object(void *context, const struct heap_object *object,
                                const struct heap_region *region)
{
    (void)region;
    struct merger *merger = context;
    const struct paths *paths = merger->paths;
    uint32_t node = node_at(paths->graph, object->address);
    for (uint32_t above = node;
         !node_holder(paths->graph, above) && merger->branch_of[above] == TRUNK;
         above = paths->previous[above])
        TRY(vector_push(&merger->unplaced, above));
    while (merger->unplaced.count > 0) {
        TRY(progress_check(paths->heap->program->options.progress));
        TRY(place_node(merger, merger->unplaced.items[--merger->unplaced.count]));
    }
    merger->branches.items[merger->branch_of[node]]->count++;
    return NULL;
}

static int compare_branches(const void *left, const void *right)
{
    const struct branch *a = *(struct branch *const *)left;
    const struct branch *b = *(struct branch *const *)right;
    return a->count != b->count ? compare_u64(b->count, a->count) : compare_u64(a->index, b->index);
}

static struct error *append_via(const struct paths *paths, const struct branch *branch,
                                struct text *via)
{
    uint32_t previous = paths->previous[branch->example];
    if (branch->key.parent == TRUNK || branch->key.link == ANY_ELEMENT) {
        text_append(via, branch->key.parent == TRUNK ? node_holder(paths->graph, previous)->name
                                                     : "[*]");
        return text_check(via);
    }
    struct heap_object from;
    TRY(node_object(paths->graph, previous, &from));
    return object_append_link(paths->heap, &from, branch->key.link, via);
}

// This recurses no deeper than DEEPEST_BRANCH.
static struct error *visit_children(const struct paths *paths, struct branch *parent,
                                    const struct holder *holder, merged_step_visitor *visit,
                                    void *context)
{
    vector_sort(&parent->children, compare_branches);
    vector_each (child, &parent->children) {
        struct branch *branch = *child;
        struct merged_step step = {
            .depth = parent->depth, .holder = holder, .count = branch->count};
        if (!holder)
            step.holder = node_blame(paths, branch->example);
        AUTO_TEXT struct text via = {0};
        TRY(append_via(paths, branch, &via));
        step.via = text_string(&via);
        TRY(node_object(paths->graph, branch->example, &step.example));
        TRY(visit(context, &step));
        TRY(visit_children(paths, branch, step.holder, visit, context));
    }
    return NULL;
}

struct error *heap_merge_paths(struct heap *heap, const struct object_filter *filter,
                               merged_step_visitor *visit, void *context, struct partial *partial)
{
    struct partial reported = {0};
    struct paths *paths;
    TRY(heap_paths(heap, &paths, &reported));
    CLEANUP(merger_deinit) struct merger merger = {.paths = paths};
    TRY(storage_new(&paths->heap->storage, paths->graph->edges.node_count, &merger.branch_of));
    struct branch *trunk = ALLOCATED(arena_new(&merger.arena, struct branch, 1));
    TRY(vector_push(&merger.branches, trunk));
    TRY(heap_each_object(paths->heap, filter, add_object, &merger, partial));
    if (merger.cut_short)
        partial_add(partial, 0, 0,
                    "the paths are too varied to merge, so some end early; choose fewer types");
    for (size_t i = merger.branches.count - 1; i > TRUNK; i--) {
        const struct branch *branch = merger.branches.items[i];
        merger.branches.items[branch->key.parent]->count += branch->count;
    }
    return visit_children(paths, trunk, NULL, visit, context);
}
