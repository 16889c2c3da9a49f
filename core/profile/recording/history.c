#include "core/profile/recording/history.h"

enum {
    SLICES = 16,
    MOST_NODES = 1 << 20,
    MOST_NODES_IN_A_SLICE = 1 << 18,
    MOST_HOT_SPOTS = 1 << 16,
};

static void slice_deinit(struct slice *slice)
{
    profile_deinit(&slice->tree);
    map_deinit(&slice->hot_spots);
}

void history_deinit(struct history *history)
{
    vector_each (slice, &history->slices)
        slice_deinit(slice);
    vector_deinit(&history->slices);
}

struct error *history_advance(struct history *history, uint64_t now_ns)
{
    if (history->slices.count > 0) {
        struct slice *latest = vector_last(&history->slices);
        if (!history->keep_ns || now_ns - latest->began_ns < history->keep_ns / SLICES)
            return NULL;
        map_deinit(&latest->tree.children);
    }
    TRY(vector_push(&history->slices, (struct slice){.began_ns = now_ns}));
    struct slice *slices = history->slices.items;
    while (history->slices.count > 1 && now_ns - slices[1].began_ns >= history->keep_ns) {
        slice_deinit(&slices[0]);
        memmove(slices, slices + 1, --history->slices.count * sizeof(*slices));
    }
    return NULL;
}

// Each node can get one `other` child after the tree is full, so it may grow to twice the limit.
struct error *history_add(struct history *history, const struct call_stack *stack, uint32_t other,
                          uint64_t weight)
{
    struct slice *slice = vector_last(&history->slices);
    struct profile *tree = &slice->tree;
    size_t most = history->keep_ns ? MOST_NODES_IN_A_SLICE : MOST_NODES;
    uint32_t node = PROFILE_TOP;
    vector_each (frame, &stack->frames) {
        bool fits = tree->nodes.count < most || profile_has_child(tree, node, *frame);
        TRY(profile_child(tree, node, fits ? *frame : other, &node));
        if (!fits || *frame == other) {
            slice->tally.in_merged_stacks += weight;
            break;
        }
    }
    if (node == PROFILE_TOP)
        return NULL;
    tree->nodes.items[node].self += weight;
    slice->tally.in_broken_stacks += stack->is_broken ? weight : 0;
    return NULL;
}

struct error *history_add_hot_spot(struct history *history, uint64_t address, uint64_t weight)
{
    struct slice *slice = vector_last(&history->slices);
    struct hot_spot *spot = map_get(&slice->hot_spots, address);
    if (!spot && slice->hot_spots.count < MOST_HOT_SPOTS) {
        spot = ALLOCATED(arena_new(&slice->tree.arena, struct hot_spot, 1));
        spot->address = address;
        TRY(map_put(&slice->hot_spots, address, spot));
    }
    if (spot)
        spot->samples += weight;
    return NULL;
}

static void add_tally(struct tally *sum, const struct tally *tally)
{
    sum->samples += tally->samples;
    sum->lost += tally->lost;
    sum->broken += tally->broken;
    sum->expected += tally->expected;
    sum->observed += tally->observed;
    sum->hidden += tally->hidden;
    sum->extrapolated += tally->extrapolated;
    sum->missed += tally->missed;
    sum->variance += tally->variance;
    sum->in_broken_stacks += tally->in_broken_stacks;
    sum->in_merged_stacks += tally->in_merged_stacks;
}

static void join_hot_spots(struct sampling *sampling)
{
    struct hot_spot *spots = sampling->hot_spots.items;
    size_t count = 0;
    vector_sort_by_key(&sampling->hot_spots);
    vector_each (spot, &sampling->hot_spots) {
        if (count > 0 && spots[count - 1].address == spot->address)
            spots[count - 1].samples += spot->samples;
        else
            spots[count++] = *spot;
    }
    sampling->hot_spots.count = count;
}

struct error *history_read(const struct history *history, const struct profile *names,
                           uint64_t now_ns, struct sampling *sampling)
{
    sampling->summary.elapsed_ns = now_ns - min_u64(now_ns, history->slices.items[0].began_ns);
    vector_each (slice, &history->slices) {
        struct profile named = {.frames = names->frames, .nodes = slice->tree.nodes};
        TRY(profile_merge(&sampling->profile, &named, 1));
        add_tally(&sampling->summary.tally, &slice->tally);
        const struct hot_spot *spot;
        for (size_t place = 0; (spot = map_next(&slice->hot_spots, &place));)
            TRY(vector_push(&sampling->hot_spots, *spot));
    }
    join_hot_spots(sampling);
    return NULL;
}
