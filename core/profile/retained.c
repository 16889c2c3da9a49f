#include "core/profile/retained.h"

// What lies deeper than DEEPEST, or comes after MOST_NODES nodes, counts for the frame above it.
enum {
    DEEPEST = 40,
    MOST_NODES = 100000,
};

struct level {
    uint32_t end; // The positions that this level dominates end here.
    uint32_t node;
};

static struct error *frame_at(const struct retention *retention, uint32_t position,
                              struct profile *profile, uint32_t *frames_by_type, uint32_t *frame)
{
    uint32_t type = type_at(retention, position);
    const char *name;
    if (type == NO_TYPE) {
        name = node_holder(retention->graph, retention->tree.node_at[position])->name;
        return profile_frame(profile, name, FRAME_OTHER, frame);
    }
    if (!frames_by_type[type]) {
        TRY(heap_type_name(retention->heap, retention->heap->types.items[type], &name));
        TRY(profile_frame(profile, name, FRAME_TYPE, frame));
        frames_by_type[type] = *frame + 1;
    }
    *frame = frames_by_type[type] - 1;
    return NULL;
}

// This gives the node to the marks that lie before `end`, from `at` on. The result is the position
// of the next mark.
static uint32_t place_marks(retained_marks *marks, uint32_t at, uint32_t end, uint32_t node)
{
    uint32_t next = UINT32_MAX;
    vector_each (mark, marks) {
        if (mark->position >= end)
            next = (uint32_t)min_u64(next, mark->position);
        else if (mark->position >= at)
            mark->node = node;
    }
    return next;
}

struct error *profile_add_retained(const struct retention *retention, uint32_t position,
                                   struct profile *profile, retained_marks *marks)
{
    AUTO_FREE uint32_t *frames_by_type =
        ALLOCATED(calloc(retention->heap->types.count + 1, sizeof(*frames_by_type)));
    struct level levels[DEEPEST + 1] = {{subtree_end(&retention->tree, position), PROFILE_TOP}};
    size_t depth = 0;
    uint32_t next_mark = marks ? 0 : UINT32_MAX;
    profile->unit = WEIGHT_BYTES;
    for (uint32_t at = position + (position == TREE_TOP); at < levels[0].end;) {
        TRY(progress_check(retention->heap->program->options.progress));
        while (at >= levels[depth].end)
            depth--;
        uint32_t frame;
        uint32_t node = levels[depth].node;
        uint32_t end = subtree_end(&retention->tree, at);
        if (depth > 0 && (depth == DEEPEST || profile->nodes.count >= MOST_NODES)) {
            profile->nodes.items[node].self += retained_at(retention, at);
            if (next_mark < end)
                next_mark = place_marks(marks, at, end, node);
            at = end;
            continue;
        }
        TRY(frame_at(retention, at, profile, frames_by_type, &frame));
        if (position == TREE_TOP && depth == 0 && type_at(retention, at) != NO_TYPE)
            TRY(profile_descend(profile, "(held by several roots)", FRAME_OTHER, &node));
        // The links of a list or a tree are one frame.
        if (depth == 0 || profile->nodes.items[node].frame != frame) {
            TRY(profile_child(profile, node, frame, &node));
            levels[++depth] = (struct level){end, node};
        }
        if (next_mark <= at)
            next_mark = place_marks(marks, at, at + 1, node);
        profile->nodes.items[node].self += size_at(retention, at++);
    }
    return NULL;
}
