// A stack tree puts a recording's stacks into a profile. It follows each stack only once, and
// remembers its node by its id.
#pragma once

#include "core/api/events.h"
#include "core/profile/profile.h"

// But for its first two members, a new tree is zeroed.
struct stack_tree {
    struct profile *profile;
    bool by_thread; // Each stack begins with its thread.
    struct map roots;
    struct stack_root *latest_root;
    struct arena arena;
};

void stack_tree_deinit(struct stack_tree *tree);

// This finds the node of the occurrence's stack, or if there is a leaf, that child of it.
struct error *stack_tree_find(struct stack_tree *tree, const struct occurrence *occurrence,
                              const char *leaf, enum frame_kind leaf_kind, uint32_t *node)
    MUST_CHECK;
