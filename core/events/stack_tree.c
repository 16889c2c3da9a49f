#include "core/events/stack_tree.h"

#include "core/stack/thread_label.h"

// A root has the stacks of one thread, or of all.
struct stack_root {
    uint64_t key;
    uint32_t node;
    struct map stacks;
};

struct known_leaf {
    const char *name;
    uint32_t node;
};

// A stack nearly always has one of its last two leaves, since a line seldom makes more types.
struct known_stack {
    uint32_t node;
    struct known_leaf leaves[2];
};

void stack_tree_deinit(struct stack_tree *tree)
{
    size_t place = 0;
    for (struct stack_root *root; (root = map_next(&tree->roots, &place));)
        map_deinit(&root->stacks);
    map_deinit(&tree->roots);
    arena_deinit(&tree->arena);
}

static struct error *find_root(struct stack_tree *tree, const struct event_thread *thread)
{
    uint64_t key = tree->by_thread && thread ? (thread->id * 2 + thread->is_virtual) + 1 : 0;
    if (tree->latest_root && tree->latest_root->key == key)
        return NULL;
    tree->latest_root = map_get(&tree->roots, key);
    if (tree->latest_root)
        return NULL;
    struct stack_root *root = ALLOCATED(arena_new(&tree->arena, struct stack_root, 1));
    *root = (struct stack_root){.key = key, .node = PROFILE_TOP};
    if (tree->by_thread) {
        AUTO_TEXT struct text label = {0};
        text_append(&label, !thread              ? "[no thread]"
                            : thread->is_virtual ? "virtual thread "
                                                 : "thread ");
        if (thread)
            text_append_thread(&label, thread->id, thread->name);
        TRY(profile_descend(tree->profile, text_string(&label), FRAME_THREAD, &root->node));
    }
    tree->latest_root = root;
    return map_put(&tree->roots, key, root);
}

static enum frame_kind kind_of(const struct event_frame *frame)
{
    if (frame->is_managed)
        return frame->source.is_library ? FRAME_LIBRARY : FRAME_MANAGED;
    return frame->is_kernel ? FRAME_KERNEL : FRAME_NATIVE;
}

static struct error *descend(struct profile *profile, const struct event_stack *stack,
                             uint32_t *node)
{
    if (!stack || stack->count == 0)
        return profile_descend(profile, "[no stack]", FRAME_OTHER, node);
    if (stack->is_truncated)
        TRY(profile_descend(profile, "[broken stack]", FRAME_OTHER, node));
    bool is_in_kernel = false;
    for (size_t i = stack->count; i-- > 0;) {
        const struct event_frame *frame = &stack->frames[i];
        if (frame->is_kernel && !is_in_kernel)
            TRY(profile_descend(profile, KERNEL_FRAME, FRAME_KERNEL, node));
        is_in_kernel = frame->is_kernel;
        TRY(profile_descend(profile, frame->source.function, kind_of(frame), node));
    }
    return NULL;
}

static struct error *find_leaf(struct profile *profile, struct known_stack *known, const char *name,
                               enum frame_kind kind, uint32_t *node)
{
    array_each (leaf, known->leaves) {
        if (leaf->name && leaf->name[0] == name[0] && string_equal(leaf->name, name)) {
            *node = leaf->node;
            return NULL;
        }
    }
    TRY(profile_descend(profile, name, kind, node));
    known->leaves[1] = known->leaves[0];
    known->leaves[0] =
        (struct known_leaf){profile->frames.items[profile->nodes.items[*node].frame]->name, *node};
    return NULL;
}

struct error *stack_tree_find(struct stack_tree *tree, const struct occurrence *occurrence,
                              const char *leaf, enum frame_kind leaf_kind, uint32_t *node)
{
    TRY(find_root(tree, occurrence->thread));
    struct stack_root *root = tree->latest_root;
    struct profile *profile = tree->profile;
    const struct event_stack *stack = occurrence->stack;
    struct known_stack own = {.node = root->node};
    struct known_stack *known = stack ? map_get(&root->stacks, stack->id) : NULL;
    if (!known) {
        TRY(descend(profile, stack, &own.node));
        known = stack ? ALLOCATED(arena_copy(&tree->arena, &own, 1, sizeof(own))) : &own;
        if (stack)
            TRY(map_put(&root->stacks, stack->id, known));
    }
    *node = known->node;
    return leaf ? find_leaf(profile, known, leaf, leaf_kind, node) : NULL;
}
