#include "core/heap/suspects/items.h"

#include "core/heap/suspects/callbacks.h"

enum {
    // The program's own type is chosen if it has one part in this many of the suspect's bytes.
    LEAST_OWN_SHARE = 10,

    // It is also chosen if it has at least this many objects, and one for every so many of the
    // heaviest other type.
    LEAST_OWN_COUNT = 16,

    LEAST_ITEM_SHARE = 5,
    FARTHEST_CALLBACK = 4,
};

struct tally {
    uint64_t count;
    uint64_t retained; // An instance that is beneath another of its type counts once here.

    // This counts only the instances that have nothing but collections above them.
    uint64_t outer_retained;

    uint32_t counted_until;

    // The example is the largest instance that would be a suspect by itself, or else the first.
    uint32_t example;
    uint64_t example_retained;
};

// The tallies go by type, since looking up each object's group would take as long as all the rest.
static void count_claim(const struct suspects *suspects, uint32_t claim,
                        struct tally *restrict tallies)
{
    const struct retention *retention = suspects->retention;
    const struct own_code *code = &suspects->code;
    uint32_t inner_until = 0;
    each_unclaimed (at, suspects, claim) {
        size_t type = min_u64(type_at(retention, at), code->type_count);
        const struct type_facts *facts = &code->types[type];
        struct tally *tally = &tallies[type];
        if (tally->count++ == 0)
            tally->example = at;
        if (facts->is_internal || (at > claim && at < tally->counted_until))
            continue;
        uint64_t retained = retained_at(retention, at);
        if (UNLIKELY(retained >= suspects->least)) {
            retained = suspects_measure_unclaimed(suspects, at).bytes;
            if (retained >= suspects->least && retained > tally->example_retained) {
                tally->example = at;
                tally->example_retained = retained;
            }
        }
        tally->retained += retained;
        tally->counted_until = subtree_end(&retention->tree, at);
        // One object that has much of the suspect is a container too, though no rule says so.
        bool is_container = retained > suspects->least && !facts->is_own &&
                            retention->tree.extent[at] > LEAST_OWN_COUNT &&
                            size_at(retention, at) < retained / 2;
        if (at >= inner_until && !is_container) {
            tally->outer_retained += retained;
            inner_until = tally->counted_until;
        }
    }
}

static void gather_groups(const struct own_code *code, struct tally *tallies)
{
    for (size_t type = 0; type < code->type_count; type++) {
        struct tally tally = tallies[type];
        struct tally *group = &tallies[code->types[type].group];
        if (group == &tallies[type] || tally.count == 0)
            continue;
        if (group->count == 0 || tally.example_retained > group->example_retained) {
            group->example = tally.example;
            group->example_retained = tally.example_retained;
        }
        group->count += tally.count;
        group->retained += tally.retained;
        group->outer_retained += tally.outer_retained;
        tallies[type] = (struct tally){0};
    }
}

static struct error *is_callback(const struct suspects *suspects, uint32_t position, bool *result)
{
    AUTO_TEXT struct text method = {0};
    TRY(suspects_append_callback(suspects, suspects->retention->tree.node_at[position], &method));
    *result = method.length > 0;
    return NULL;
}

// An event's subscriber, or what a queued task captures, lies just beneath its delegate.
static struct error *find_callback(struct suspects *suspects, struct items *items)
{
    const struct dominator_tree *tree = &suspects->retention->tree;
    AUTO_TEXT struct text method = {0};
    uint32_t node = tree->node_at[items->example];
    for (unsigned step = 0; !items->callback && step < FARTHEST_CALLBACK; step++) {
        TRY(suspects_append_callback(suspects, node, &method));
        if (method.length > 0)
            items->callback = ALLOCATED(text_keep(&method, &suspects->arena));
        if (node_holder(suspects->graph, node) || is_claimed(suspects, tree->position[node]))
            break;
        node = suspects->paths->previous[node];
    }
    return NULL;
}

struct error *suspect_find_items(struct suspects *suspects, const struct suspect *suspect,
                                 struct items *items)
{
    const struct own_code *code = &suspects->code;
    AUTO_FREE struct tally *tallies = ALLOCATED(calloc(code->type_count + 1, sizeof(*tallies)));
    vector_each (claim, &suspect->claims) {
        TRY(progress_check(suspects->heap->program->options.progress));
        count_claim(suspects, *claim, tallies);
    }
    gather_groups(code, tallies);
    const struct tally *own = NULL;
    const struct tally *other = NULL;
    for (size_t group = 0; group < code->type_count; group++) {
        const struct tally *tally = &tallies[group];
        bool is_delegate = false;
        if (tally->outer_retained > (other ? other->outer_retained : 0))
            other = tally;
        if (!code->types[group].is_own || tally->count < 2 ||
            tally->retained <= (own ? own->retained : 0))
            continue;
        TRY(is_callback(suspects, tally->example, &is_delegate));
        own = is_delegate ? own : tally;
    }
    const struct tally *chosen = other;
    if (own && (!other || own->retained >= suspect->retained / LEAST_OWN_SHARE ||
                own->count >= max_u64(other->count / LEAST_OWN_COUNT, LEAST_OWN_COUNT)))
        chosen = own;
    // The collection's own bytes may be the weight, as in a dictionary of numbers.
    if (!chosen || (chosen->count == 1 && chosen->retained < suspect->retained / LEAST_ITEM_SHARE))
        chosen = &tallies[facts_at(code, suspect->claims.items[0])->group];
    const struct heap *heap = suspects->heap;
    *items = (struct items){heap->types.items[type_at(suspects->retention, chosen->example)],
                            chosen->count, chosen->example, suspect->holder.callback};
    return chosen->count > 1 ? find_callback(suspects, items) : NULL;
}
