// A true dominator of a cross edge's target is an ancestor of that, and also dominates the source.
// So the lowest link of the source's chain that is above the target bounds the target's dominator.

#include "core/heap/digraph/sweep.h"

#include <string.h>

enum {
    LOOKAHEAD = 32
};

static void mark_vertices(struct sweep *sweep)
{
    for (uint64_t word = 0; word < bitmap_words(sweep->tree->count); word++)
        sweep->is_marked[word] = sweep->is_unsettled[word] | sweep->tree->is_source[word];
}

struct error *sweep_init(struct sweep *sweep, struct spanning_tree *tree,
                         const struct resources *resources)
{
    struct storage *storage = resources->storage;
    uint64_t words = bitmap_words(tree->count);
    *sweep = (struct sweep){tree, resources->progress, .dominator = tree->spare};
    TRY(storage_new(storage, words, &sweep->is_head));
    TRY(storage_new(storage, words, &sweep->is_marked));
    TRY(storage_new(storage, words, &sweep->is_unsettled));
    TRY(storage_new(storage, words, &sweep->is_visited));
    TRY(storage_new(storage, words, &sweep->is_late));
    TRY(storage_new(storage, (uint64_t)tree->depth + 1, &sweep->chain));
    TRY(storage_focus(storage, sweep->dominator, NULL));
    memcpy(sweep->is_unsettled, tree->is_join, words * sizeof(*tree->is_join));
    mark_vertices(sweep);
    each_bit (join, tree->is_join, 0, tree->count)
        sweep->dominator[join] = NO_NODE;
    return NULL;
}

void sweep_finish(struct sweep *sweep)
{
    spanning_tree_drop_cross_edges(sweep->tree);
    storage_free(TAKE(sweep->is_unsettled));
    storage_free(TAKE(sweep->is_marked));
    storage_free(TAKE(sweep->is_visited));
    storage_free(TAKE(sweep->is_late));
    storage_free(TAKE(sweep->chain));
    vector_deinit(&sweep->undoings);
}

void sweep_deinit(struct sweep *sweep)
{
    sweep_finish(sweep);
    storage_free(sweep->is_head);
}

// This leaves the chain of the vertex's parent.
static inline void return_to(struct sweep *sweep, uint32_t vertex)
{
    while (sweep->undoings.count > 0 && vector_last(&sweep->undoings)->end <= vertex) {
        const struct undoing *undoing = &sweep->undoings.items[--sweep->undoings.count];
        sweep->chain[undoing->place] = undoing->replaced;
        sweep->length = undoing->length;
        sweep->covered_end = undoing->covered_end;
    }
    while (sweep->chain[sweep->length - 1].end <= vertex)
        sweep->length--;
}

// This puts the vertex on the chain, in place of the links from `place` on.
static inline struct error *add_link(struct sweep *sweep, uint32_t place, struct link link)
{
    if (place < sweep->length || place < sweep->covered_end) {
        TRY(vector_push(&sweep->undoings,
                        (struct undoing){link.end, place, sweep->length, sweep->covered_end,
                                         sweep->chain[place]}));
        sweep->covered_end = (uint32_t)max_u64(sweep->covered_end, sweep->length);
    }
    sweep->chain[place] = link;
    sweep->length = place + 1;
    return NULL;
}

// This gives the place of the lowest link that meets a condition, which those above it meet too.
// No branch depends on the condition.
#define find_lowest(sweep, link, condition)                                                        \
    ({                                                                                             \
        uint32_t place_ = 0;                                                                       \
        for (uint32_t left_ = (sweep)->length; left_ > 1; left_ -= left_ / 2) {                    \
            const struct link link = (sweep)->chain[place_ + left_ / 2];                           \
            place_ += -(uint32_t)(condition)&left_ / 2;                                            \
        }                                                                                          \
        place_;                                                                                    \
    })

enum purpose {
    TO_RAISE,
    TO_SETTLE,
    TO_LIST,
};

struct listing {
    const uint64_t *is_kept;
    struct edge *edges;
    uint32_t count;
};

static inline uint32_t nearest_kept(const struct sweep *sweep, const struct listing *listing)
{
    return sweep->chain[find_lowest(sweep, link, bitmap_has(listing->is_kept, link.vertex))].vertex;
}

static inline void raise_target(struct sweep *sweep, uint32_t source, uint32_t edge)
{
    const struct spanning_tree *tree = sweep->tree;
    uint32_t target = tree->cross_targets[edge];
    if (tree->cross_count - edge > LOOKAHEAD) {
        uint32_t later = tree->cross_targets[edge + LOOKAHEAD];
        __builtin_prefetch(&sweep->dominator[later]);
        __builtin_prefetch(&sweep->is_late[later / 64]);
    }
    uint32_t place =
        find_lowest(sweep, link, target - link.vertex - 1 < link.end - link.vertex - 1);
    uint32_t bound = sweep->chain[place].vertex;
    uint32_t present = sweep->dominator[target];
    sweep->dominator[target] = bound < present ? bound : present;
    bitmap_set_if(sweep->is_late, target, (bound < present) & (target < source));
}

// The chain must be that of the vertex's parent.
static inline void list_edges_to(const struct sweep *sweep, uint32_t vertex, uint32_t dominator,
                                 struct listing *listing)
{
    listing->edges[listing->count++] = (struct edge){dominator, vertex};
    if (!bitmap_has(sweep->is_unsettled, vertex))
        return;
    uint32_t parent = nearest_kept(sweep, listing);
    if (parent != dominator)
        listing->edges[listing->count++] = (struct edge){parent, vertex};
}

// Each purpose gets its own copy of this loop.
__attribute__((always_inline)) static inline struct error *
visit_heads(struct sweep *sweep, enum purpose purpose, struct listing *listing)
{
    const struct spanning_tree tree = *sweep->tree;
    uint32_t edge = 0;
    uint32_t next_marked = 0;
    uint32_t reported = 0;
    sweep->chain[0] = (struct link){0, tree.count};
    sweep->length = 1;
    sweep->covered_end = 0;
    sweep->undoings.count = 0;
    for (uint32_t vertex = 1; vertex < tree.count;) {
        TRY(progress_catch_up(sweep->progress, vertex, &reported));
        return_to(sweep, vertex);
        uint32_t place = sweep->length - 1;
        uint32_t bound = bitmap_has(tree.is_join, vertex) ? sweep->dominator[vertex] : NO_NODE;
        if (bound < sweep->chain[place].vertex)
            place = find_lowest(sweep, link, link.vertex <= bound);
        sweep->dominator[vertex] = sweep->chain[place].vertex;
        if (purpose == TO_RAISE)
            bitmap_set(sweep->is_visited, vertex);
        if (purpose == TO_LIST && bitmap_has(listing->is_kept, vertex))
            list_edges_to(sweep, vertex, sweep->chain[place].vertex, listing);

        if (next_marked <= vertex)
            next_marked = bitmap_next(sweep->is_marked, (uint64_t)vertex + 1, tree.count);
        uint32_t end = tree.end[vertex];
        bool has_edges = purpose != TO_SETTLE && bitmap_has(tree.is_source, vertex);
        if (has_edges || next_marked < end)
            TRY(add_link(sweep, place + 1, (struct link){vertex, end}));
        for (; has_edges; has_edges = !bitmap_has(tree.ends_source, edge++)) {
            if (purpose == TO_RAISE)
                raise_target(sweep, vertex, edge);
            else
                listing->edges[listing->count++] =
                    (struct edge){nearest_kept(sweep, listing), tree.cross_targets[edge]};
        }
        vertex = next_marked < end ? vertex + 1 : end;
    }
    return NULL;
}

// A vertex is bypassed if a late descendant has been raised above it. Any other still dominates all
// that it seems to. Going backwards, the chain has the late vertices that may yet bypass one, each
// with its dominator as its `end`. The bits of `is_late` are replaced with the result.
static void mark_bypassed(const struct sweep *sweep)
{
    const struct spanning_tree *tree = sweep->tree;
    struct link *late = sweep->chain;
    uint32_t count = 0;
    for (uint32_t vertex = tree->count;
         (vertex = bitmap_previous(sweep->is_visited, vertex - 1));) {
        while (count > 0 && late[count - 1].end >= vertex)
            count--;
        bool is_bypassed = count > 0 && late[count - 1].vertex < tree->end[vertex];
        bool is_late = bitmap_has(sweep->is_late, vertex);
        sweep->is_late[vertex / 64] ^= (uint64_t)(is_late != is_bypassed) << (vertex % 64);
        if (!is_late)
            continue;
        while (count > 0 && late[count - 1].end >= sweep->dominator[vertex])
            count--;
        late[count++] = (struct link){vertex, sweep->dominator[vertex]};
    }
}

static uint32_t keep_unsettled(struct sweep *sweep, const uint64_t *is_bypassed)
{
    uint32_t count = 0;
    for (uint64_t word = 0; word < bitmap_words(sweep->tree->count); word++) {
        uint64_t kept = 0;
        for (uint64_t joins = sweep->is_unsettled[word]; joins; joins &= joins - 1) {
            uint64_t bit = (uint64_t)__builtin_ctzll(joins);
            kept |= (uint64_t)bitmap_has(is_bypassed, sweep->dominator[word * 64 + bit]) << bit;
        }
        sweep->is_unsettled[word] = kept;
        count += count_bits(kept);
    }
    return count;
}

// The edges that are kept move forward, over those that have been read.
static void drop_settled_edges(struct sweep *sweep)
{
    struct spanning_tree *tree = sweep->tree;
    uint32_t *targets = tree->cross_targets;
    uint32_t edge = 0;
    uint32_t kept = 0;
    for (uint64_t word = 0; word < bitmap_words(tree->count); word++) {
        uint64_t sources = 0;
        for (uint64_t left = tree->is_source[word]; left; left &= left - 1) {
            uint32_t first = kept;
            uint32_t last = bitmap_next(tree->ends_source, edge, tree->cross_count);
            tree->ends_source[last / 64] ^= UINT64_C(1) << (last % 64);
            for (; edge <= last; edge++) {
                targets[kept] = targets[edge];
                kept += bitmap_has(sweep->is_unsettled, targets[edge]);
            }
            if (kept == first)
                continue;
            bitmap_set(tree->ends_source, kept - 1);
            sources |= left & -left;
        }
        tree->is_source[word] = sources;
    }
    tree->cross_count = kept;
}

struct error *sweep_run(struct sweep *sweep, uint32_t *unsettled)
{
    uint64_t words = bitmap_words(sweep->tree->count);
    memset(sweep->is_late, 0, words * sizeof(*sweep->is_late));
    memset(sweep->is_visited, 0, words * sizeof(*sweep->is_visited));
    bitmap_set(sweep->is_visited, 0);
    TRY(visit_heads(sweep, TO_RAISE, NULL));
    for (uint64_t word = 0; word < words; word++)
        sweep->is_head[word] |= sweep->is_visited[word];
    *unsettled = 0;
    if (bitmap_next(sweep->is_late, 0, sweep->tree->count) == sweep->tree->count)
        return NULL;
    mark_bypassed(sweep);
    TRY(visit_heads(sweep, TO_SETTLE, NULL));
    *unsettled = keep_unsettled(sweep, sweep->is_late);
    drop_settled_edges(sweep);
    mark_vertices(sweep);
    return NULL;
}

struct error *sweep_list_kept_edges(struct sweep *sweep, const uint64_t *is_kept,
                                    struct edge *edges, uint32_t *count)
{
    struct listing listing = {is_kept, edges, 0};
    TRY(visit_heads(sweep, TO_LIST, &listing));
    *count = listing.count;
    return NULL;
}
