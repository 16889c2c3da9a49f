#include "core/profile/profile.h"

#include <math.h>

void profile_deinit(struct profile *profile)
{
    vector_deinit(&profile->frames);
    vector_deinit(&profile->nodes);
    map_deinit(&profile->frames_by_name);
    map_deinit(&profile->children);
    arena_deinit(&profile->arena);
}

struct error *profile_frame(struct profile *profile, const char *name, enum frame_kind kind,
                            uint32_t *frame)
{
    struct profile_frame *found = map_get_name(&profile->frames_by_name, name);
    if (!found) {
        found = ALLOCATED(arena_new(&profile->arena, struct profile_frame, 1));
        *found = (struct profile_frame){ALLOCATED(arena_string(&profile->arena, name)), kind,
                                        (uint32_t)profile->frames.count};
        TRY(vector_push(&profile->frames, found));
        TRY(map_put_name(&profile->frames_by_name, found->name, found));
    }
    *frame = found->index;
    return NULL;
}

static uint64_t child_key(uint32_t parent, uint32_t frame)
{
    return (uint64_t)parent << 32 | frame;
}

bool profile_has_child(const struct profile *profile, uint32_t parent, uint32_t frame)
{
    return map_get(&profile->children, child_key(parent, frame)) != NULL;
}

struct error *profile_child(struct profile *profile, uint32_t parent, uint32_t frame,
                            uint32_t *child)
{
    uint64_t key = child_key(parent, frame);
    uintptr_t place = (uintptr_t)map_get(&profile->children, key);
    if (!place) {
        TRY(vector_push(&profile->nodes, (struct profile_node){parent, frame, 0}));
        place = profile->nodes.count;
        TRY(map_put(&profile->children, key, (void *)place)); // NOLINT(performance-no-int-to-ptr)
    }
    *child = (uint32_t)(place - 1);
    return NULL;
}

struct error *profile_descend(struct profile *profile, const char *name, enum frame_kind kind,
                              uint32_t *node)
{
    uint32_t frame;
    TRY(profile_frame(profile, name, kind, &frame));
    return profile_child(profile, *node, frame, node);
}

struct error *profile_merge(struct profile *profile, const struct profile *other, double factor)
{
    AUTO_FREE uint32_t *own = ALLOCATED(calloc(other->nodes.count + 1, sizeof(*own)));
    for (size_t i = 0; i < other->nodes.count; i++) {
        const struct profile_node *node = &other->nodes.items[i];
        const struct profile_frame *frame = other->frames.items[node->frame];
        own[i] = node->parent == PROFILE_TOP ? PROFILE_TOP : own[node->parent];
        TRY(profile_descend(profile, frame->name, frame->kind, &own[i]));
        profile->nodes.items[own[i]].self += (uint64_t)llround((double)node->self * factor);
    }
    return NULL;
}

void profile_scale(struct profile *profile, double factor)
{
    vector_each (node, &profile->nodes)
        node->self = (uint64_t)llround((double)node->self * factor);
}

uint64_t profile_total(const struct profile *profile)
{
    uint64_t total = 0;
    vector_each (node, &profile->nodes)
        total += node->self;
    return total;
}

struct error *profile_sum_functions(const struct profile *profile, function_totals *totals)
{
    const struct profile_node *nodes = profile->nodes.items;
    AUTO_FREE size_t *counted_for =
        ALLOCATED(calloc(profile->frames.count + 1, sizeof(*counted_for)));
    vector_each (frame, &profile->frames)
        TRY(vector_push(totals, (struct function_total){.frame = *frame}));
    for (size_t leaf = 0; leaf < profile->nodes.count; leaf++) {
        bool is_innermost = true;
        for (uint32_t at = (uint32_t)leaf; nodes[leaf].self && at != PROFILE_TOP;
             at = nodes[at].parent) {
            struct function_total *total = &totals->items[nodes[at].frame];
            total->self += is_innermost ? nodes[leaf].self : 0;
            is_innermost &= total->frame->kind == FRAME_TYPE || total->frame->kind == FRAME_WAIT;
            total->total += counted_for[nodes[at].frame] == leaf + 1 ? 0 : nodes[leaf].self;
            counted_for[nodes[at].frame] = leaf + 1;
        }
    }
    return NULL;
}
