#include "core/heap/analysis/growth.h"

#include "core/heap/analysis/analyses.h"
#include "core/heap/analysis/histogram.h"
#include "core/heap/suspects/items.h"
#include "core/heap/suspects/sharing.h"
#include "core/types/lasting_name.h"

void growth_deinit(struct growth *growth)
{
    map_deinit(&growth->by_name);
    vector_deinit(&growth->changes);
    arena_deinit(&growth->arena);
}

static struct error *find_change(struct growth *growth, const char *holder, const char *type,
                                 struct change **result)
{
    AUTO_TEXT struct text key = {0};
    text_append_lasting_name(&key, holder ? holder : "");
    size_t holder_length = key.length;
    text_append_char(&key, '\n');
    text_append_lasting_name(&key, type);
    TRY(text_check(&key));
    *result = map_get_name(&growth->by_name, key.data);
    if (*result)
        return NULL;
    struct change *change = *result = ALLOCATED(arena_new(&growth->arena, struct change, 1));
    change->type = ALLOCATED(arena_string(&growth->arena, key.data + holder_length + 1));
    if (holder)
        change->holder = ALLOCATED(arena_substring(&growth->arena, key.data, holder_length));
    TRY(vector_push(&growth->changes, change));
    return map_put_name(&growth->by_name, ALLOCATED(text_keep(&key, &growth->arena)), change);
}

static void add_amount(struct change *change, enum moment moment, uint64_t type_id,
                       struct amount amount)
{
    struct amount *sum = &change->amounts[moment];
    if (moment == LATER)
        change->type_id = sum->count == 0 || change->type_id == type_id ? type_id : 0;
    sum->count += amount.count;
    sum->bytes += amount.bytes;
}

struct error *growth_add_type(struct growth *growth, enum moment moment, const char *type,
                              struct amount amount)
{
    struct change *change;
    TRY(find_change(growth, NULL, type, &change));
    add_amount(change, moment, 0, amount);
    return NULL;
}

struct error *growth_add_types(struct growth *growth, enum moment moment, struct heap *heap,
                               enum liveness liveness, struct partial *partial)
{
    AUTO_VECTOR type_totals totals = {0};
    TRY(heap_histogram(heap, &(struct object_filter){.liveness = liveness}, &totals, partial));
    vector_each (total, &totals) {
        struct change *change;
        TRY(find_change(growth, NULL, total->name, &change));
        add_amount(change, moment, total->id, (struct amount){total->count, total->bytes});
    }
    return NULL;
}

struct blaming {
    struct growth *growth;
    enum moment moment;
    struct suspects suspects;
    struct map changes; // The key is a holder's number and a type's index.
};

static void blaming_deinit(struct blaming *blaming)
{
    suspects_deinit(&blaming->suspects);
    map_deinit(&blaming->changes);
}

static struct error *blame(struct blaming *blaming, uint32_t position, uint64_t number,
                           const char *holder)
{
    struct heap *heap = blaming->suspects.heap;
    struct heap_type *type = heap->types.items[type_at(blaming->suspects.retention, position)];
    uint64_t key = number << 32 | type->index;
    struct change *change = map_get(&blaming->changes, key);
    if (!change) {
        const char *name;
        TRY(heap_type_name(heap, type, &name));
        TRY(find_change(blaming->growth, holder, name, &change));
        TRY(map_put(&blaming->changes, key, change));
    }
    add_amount(change, blaming->moment, type->id,
               (struct amount){1, size_at(blaming->suspects.retention, position)});
    return progress_step(heap->program->options.progress, position);
}

static struct error *mark_items(struct blaming *blaming, const struct suspect *suspect)
{
    struct items items;
    struct change *change;
    const char *type;
    TRY(suspect_find_items(&blaming->suspects, suspect, &items));
    TRY(heap_type_name(blaming->suspects.heap, items.type, &type));
    TRY(find_change(blaming->growth, suspect->holder.text, type, &change));
    change->accumulates = true;
    return NULL;
}

static struct error *blame_roots(struct blaming *blaming)
{
    AUTO_STORED uint32_t *holders = NULL;
    TRY(paths_blame_all(blaming->suspects.paths, &holders));
    each_unclaimed (at, &blaming->suspects, TREE_TOP) {
        if (type_at(blaming->suspects.retention, at) == NO_TYPE)
            continue;
        uint32_t holder = holders[blaming->suspects.retention->tree.node_at[at]];
        TRY(blame(blaming, at, holder, node_holder(blaming->suspects.graph, holder)->name));
    }
    return NULL;
}

struct error *growth_add_holders(struct growth *growth, enum moment moment, struct heap *heap,
                                 const struct code_choice *choice, struct partial *partial)
{
    enum {
        LEAST_SHARE = 10000, // A small leak may hide behind large caches.
        MOST_EXPLAINED = 1000,
    };
    CLEANUP(blaming_deinit) struct blaming blaming = {.growth = growth, .moment = moment};
    const struct retention *retention;
    TRY(heap_retention(heap, &retention, partial));
    TRY(suspects_init(&blaming.suspects, retention, choice, LEAST_SHARE, partial));
    // No holder's node is as low as a suspect's number, since each suspect has an object.
    uint64_t number = 0;
    vector_each (suspect, &blaming.suspects.all) {
        vector_each (claim, &(*suspect)->claims) {
            each_unclaimed (at, &blaming.suspects, *claim)
                TRY(blame(&blaming, at, number, (*suspect)->holder.text));
        }
        if ((*suspect)->claims.count > 0 && number++ < MOST_EXPLAINED && moment == LATER)
            TRY(mark_items(&blaming, *suspect));
    }
    return blame_roots(&blaming);
}

static uint64_t magnitude(int64_t delta)
{
    return delta < 0 ? -(uint64_t)delta : (uint64_t)delta;
}

static int compare_within_holders(const void *left, const void *right)
{
    const struct change *a = *(struct change *const *)left;
    const struct change *b = *(struct change *const *)right;
    int order = a->holder ? strcmp(a->holder, b->holder) : 0;
    if (!order)
        order = compare_u64(b->accumulates && count_delta(b), a->accumulates && count_delta(a));
    if (!order)
        order = compare_u64(magnitude(bytes_delta(b)), magnitude(bytes_delta(a)));
    return order ? order : strcmp(a->type, b->type);
}

static int compare_growth(const void *left, const void *right)
{
    const struct change *a = *(struct change *const *)left;
    const struct change *b = *(struct change *const *)right;
    if (bytes_delta(a) != bytes_delta(b))
        return bytes_delta(a) > bytes_delta(b) ? -1 : 1;
    return compare_within_holders(left, right);
}

// This adds each holder's other types to the one that leads, and leaves them empty.
static void merge_by_holder(struct growth *growth)
{
    vector_sort(&growth->changes, compare_within_holders);
    for (size_t i = 1, leader = 0; i < growth->changes.count; i++) {
        struct change *first = growth->changes.items[leader];
        struct change *change = growth->changes.items[i];
        if (!first->holder || !change->holder || !string_equal(first->holder, change->holder)) {
            leader = i;
            continue;
        }
        for (enum moment moment = EARLIER; moment <= LATER; moment++) {
            add_amount(first, moment, first->type_id, change->amounts[moment]);
            change->amounts[moment] = (struct amount){0};
        }
    }
}

void growth_finish(struct growth *growth)
{
    merge_by_holder(growth);
    size_t kept = 0;
    vector_each (change, &growth->changes) {
        if (count_delta(*change) || bytes_delta(*change))
            growth->changes.items[kept++] = *change;
    }
    growth->changes.count = kept;
    vector_sort(&growth->changes, compare_growth);
}
