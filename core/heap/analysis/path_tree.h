// This file merges the paths of many objects into one tree. Steps merge when they follow the same
// field to the same type; all indices of an array are one; and a step that repeats an earlier one
// on its path, as in a linked list, goes back to that.
#pragma once

#include "core/heap/analysis/filter.h"
#include "core/heap/graph/graph.h"

struct merged_step {
    unsigned depth;
    const struct holder *holder;
    const char *via;
    struct heap_object example;
    uint64_t count; // So many of the chosen objects have paths that pass or end here.
};

typedef struct error *merged_step_visitor(void *context, const struct merged_step *step);

// This visits the tree depth first, the highest counts first. The filter must take only live
// objects.
struct error *heap_merge_paths(struct heap *heap, const struct object_filter *filter,
                               merged_step_visitor *visit, void *context, struct partial *partial)
    MUST_CHECK;
