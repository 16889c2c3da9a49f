#include "core/heap/piles.h"

// What the runtime holds for itself is no suspect, unless it is more than bookkeeping could be.
#define LEAST_OF_RUNTIME (16 * MIB)

enum {
    LEAST_SHARE = 100,    // a pile has one part in this many of the live heap
    MOST_PARTS = 10,      // and a part of a pile, one in this many of that
    NEARLY_ALL = 80,      // per cent
    LONGEST_DESCENT = 64, // from a holder to a pile
    REPEATS_IN_A_CHAIN = 4,
    REPEATS_IN_A_TREE = 16,
};

struct tally {
    uint64_t count;
    uint64_t objects;
    uint64_t retained;
    uint32_t first; // position
};

struct finder {
    struct heap *heap;
    const struct retention *retention;
    const struct dominator_tree *tree;
    uint64_t least; // bytes in a pile
    size_t type_count;
    bool *is_plumbing;     // by type
    struct tally *tallies; // by type
    piles *found;
    bool is_shared;

    // The positions from a child of the top down to the one in hand.
    uint32_t descent[LONGEST_DESCENT];
};

static bool is_nearly_all(uint64_t part, uint64_t whole)
{
    return part * 100 >= whole * NEARLY_ALL;
}

static bool is_plumbing_at(const struct finder *finder, uint32_t position)
{
    uint32_t type = type_at(finder->retention, position);
    return type != NO_TYPE && finder->is_plumbing[type];
}

// Stops at `enough`.
static uint64_t count_of_type(const struct finder *finder, uint32_t position, uint32_t type,
                              uint64_t enough)
{
    uint64_t count = 0;
    uint32_t end = subtree_end(finder->tree, position);
    for (uint32_t at = position; at < end && count < enough; at++)
        count += type_at(finder->retention, at) == type;
    return count;
}

static void add_to_tally(struct finder *finder, uint32_t position)
{
    struct tally *tally = &finder->tallies[type_at(finder->retention, position)];
    if (tally->count++ == 0)
        tally->first = position;
    tally->objects += finder->tree->extent[position];
    tally->retained += retained_at(finder->retention, position);
}

// The first of the heaviest type of object beneath the position, looking through plumbing. Where
// the plumbing's own bytes are the weight, as in a dictionary of numbers, it is the position
// itself.
static uint32_t find_item(struct finder *finder, uint32_t position)
{
    memset(finder->tallies, 0, finder->type_count * sizeof(struct tally));
    uint32_t end = subtree_end(finder->tree, position);
    for (uint32_t at = position + 1; at < end;) {
        if (is_plumbing_at(finder, at)) {
            at++;
            continue;
        }
        add_to_tally(finder, at);
        at = subtree_end(finder->tree, at);
    }
    struct tally best = {0};
    for (size_t type = 0; type < finder->type_count; type++) {
        if (finder->tallies[type].retained > best.retained)
            best = finder->tallies[type];
    }
    uint64_t retained = retained_at(finder->retention, position);
    if (best.count > 1 || !is_nearly_all(retained - best.retained, retained))
        return best.first;
    return type_at(finder->retention, position) == NO_TYPE ? position + 1 : position;
}

// Whether the object at this depth is a part of the one above: its array, or of a type that is
// named after it, as a nested one is.
static bool is_innards(const struct finder *finder, unsigned depth)
{
    if (!is_plumbing_at(finder, finder->descent[depth - 1]))
        return false;
    const struct retention *retention = finder->retention;
    const struct heap_type *inner =
        finder->heap->types.items[type_at(retention, finder->descent[depth])];
    const struct heap_type *outer =
        finder->heap->types.items[type_at(retention, finder->descent[depth - 1])];
    return inner->element_size > 0 ||
           strncmp(inner->name, outer->name, strcspn(outer->name, "<")) == 0;
}

// The pile is named after the collection that the descent ended in, not after its innards.
static struct error *add_pile(struct finder *finder, unsigned depth, bool is_item)
{
    const struct retention *retention = finder->retention;
    uint32_t last = finder->descent[depth];
    if (is_item && depth > 0 && is_plumbing_at(finder, finder->descent[depth - 1]))
        depth--;
    while (depth > 0 && is_plumbing_at(finder, finder->descent[depth]) && is_innards(finder, depth))
        depth--;
    uint32_t position = finder->descent[depth];
    uint32_t item = is_item && !is_plumbing_at(finder, last) ? last : find_item(finder, position);
    uint32_t type = type_at(retention, item);
    struct pile pile = {
        .retained = retained_at(retention, position),
        .position = position,
        .example = item,
        .type = finder->heap->types.items[type],
        .count = count_of_type(finder, position, type, UINT64_MAX),
        .objects = finder->tree->extent[position] - (type_at(retention, position) == NO_TYPE),
        .is_shared = finder->is_shared,
    };
    return vector_push(finder->found, pile);
}

// The depth at which the descent entered a linked list, or `depth` + 1 if it has not.
static unsigned find_chain(const struct finder *finder, unsigned depth)
{
    const struct retention *retention = finder->retention;
    unsigned repeats = 0;
    unsigned first = depth;
    for (unsigned above = depth + 1; above-- > 0;) {
        if (type_at(retention, finder->descent[above]) ==
            type_at(retention, finder->descent[depth])) {
            repeats++;
            first = above;
        }
    }
    return repeats >= REPEATS_IN_A_CHAIN ? first : depth + 1;
}

// The children that are large enough to be piles themselves.
struct parts {
    uint32_t positions[MOST_PARTS];
    unsigned count;
    uint64_t retained;
    uint32_t largest;
};

static struct parts find_parts(const struct finder *finder, uint32_t position)
{
    const struct retention *retention = finder->retention;
    uint64_t least = max_u64(finder->least, retained_at(retention, position) / MOST_PARTS + 1);
    struct parts parts = {0};
    each_child (child, finder->tree, position) {
        uint64_t retained = retained_at(retention, child);
        if (retained < least)
            continue;
        if (parts.count == 0 || retained > retained_at(retention, parts.largest))
            parts.largest = child;
        parts.positions[parts.count++] = child;
        parts.retained += retained;
    }
    return parts;
}

// Goes down while one child has nearly all, and parts ways at an object with a few large fields. It
// recurses no deeper than LONGEST_DESCENT.
static struct error *descend(struct finder *finder, uint32_t position, unsigned depth)
{
    const struct retention *retention = finder->retention;
    TRY(progress_check(finder->heap->program->options.progress));
    finder->descent[depth] = position;
    unsigned chain = find_chain(finder, depth);
    if (chain <= depth)
        return add_pile(finder, chain, true);

    uint64_t retained = retained_at(retention, position);
    struct parts parts = find_parts(finder, position);
    bool has_room = depth + 1 < LONGEST_DESCENT;
    if (has_room && parts.count > 0 &&
        is_nearly_all(retained_at(retention, parts.largest), retained))
        return descend(finder, parts.largest, depth + 1);

    uint32_t type = type_at(retention, position);
    bool is_container = type == NO_TYPE || finder->is_plumbing[type];
    if (!is_container &&
        (size_at(retention, position) > retained / 2 ||
         count_of_type(finder, position, type, REPEATS_IN_A_TREE) == REPEATS_IN_A_TREE))
        return add_pile(finder, depth, true);
    if (!has_room || is_container || !is_nearly_all(parts.retained, retained))
        return add_pile(finder, depth, false);
    for (unsigned i = 0; i < parts.count; i++) {
        // Each part starts afresh, so that none backs up into what they have in common.
        struct finder apart = *finder;
        memset(apart.descent, TREE_TOP, sizeof(apart.descent));
        TRY(descend(&apart, parts.positions[i], depth + 1));
    }
    return NULL;
}

// Objects that several holders share have no common dominator, so they add up by type instead.
static struct error *add_scattered_piles(struct finder *finder)
{
    memset(finder->tallies, 0, finder->type_count * sizeof(struct tally));
    each_child (child, finder->tree, TREE_TOP) {
        if (type_at(finder->retention, child) != NO_TYPE &&
            retained_at(finder->retention, child) < finder->least &&
            !is_permanent_at(finder->heap, child))
            add_to_tally(finder, child);
    }
    for (size_t type = 0; type < finder->type_count; type++) {
        const struct tally *tally = &finder->tallies[type];
        struct pile pile = {
            .retained = tally->retained,
            .position = tally->first,
            .example = tally->first,
            .type = finder->heap->types.items[type],
            .count = tally->count,
            .objects = tally->objects,
            .is_shared = true,
            .is_scattered = true,
        };
        if (pile.retained >= finder->least)
            TRY(vector_push(finder->found, pile));
    }
    return NULL;
}

static struct error *judge_types(struct finder *finder)
{
    struct program *program = finder->heap->program;
    for (size_t index = 0; index < finder->type_count; index++) {
        struct heap_type *type = finder->heap->types.items[index];
        const char *name;
        TRY(heap_type_name(finder->heap, type, &name));
        finder->is_plumbing[index] =
            type->elements.count > 0 ||
            (program->runtime.is_plumbing && program->runtime.is_plumbing(program->instance, name));
    }
    return NULL;
}

static int compare_piles(const void *left, const void *right)
{
    const struct pile *a = left;
    const struct pile *b = right;
    return a->retained != b->retained ? compare_u64(b->retained, a->retained)
                                      : compare_u64(a->position, b->position);
}

struct error *heap_find_piles(struct heap *heap, piles *found)
{
    const struct retention *retention = heap->retention;
    size_t type_count = heap->types.count;
    AUTO_FREE bool *is_plumbing = ALLOCATED(calloc(type_count + 1, sizeof(*is_plumbing)));
    AUTO_FREE struct tally *tallies = ALLOCATED(calloc(type_count + 1, sizeof(*tallies)));
    struct finder finder = {
        .heap = heap,
        .retention = retention,
        .tree = &retention->tree,
        .least = retained_at(retention, TREE_TOP) / LEAST_SHARE + 1,
        .type_count = type_count,
        .is_plumbing = is_plumbing,
        .tallies = tallies,
        .found = found,
    };
    TRY(judge_types(&finder));
    each_child (child, finder.tree, TREE_TOP) {
        finder.is_shared = type_at(retention, child) != NO_TYPE;
        uint64_t least =
            is_permanent_at(heap, child) ? max_u64(finder.least, LEAST_OF_RUNTIME) : finder.least;
        if (retained_at(retention, child) >= least)
            TRY(descend(&finder, child, 0));
    }
    TRY(add_scattered_piles(&finder));
    vector_sort(found, compare_piles);
    return NULL;
}
