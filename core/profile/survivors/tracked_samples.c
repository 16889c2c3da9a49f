#include "core/profile/survivors/tracked_samples.h"

enum {
    MOST_SAMPLES = 1 << 14,
    LEFT_BY_THINNING = MOST_SAMPLES / 4 * 3,
};

void tracked_deinit(struct tracked_samples *table)
{
    vector_each (sample, &table->all)
        call_stack_deinit(&sample->stack);
    vector_deinit(&table->all);
}

static void drop_dead(struct tracked_samples *table)
{
    size_t kept = 0;
    vector_each (sample, &table->all) {
        if (sample->destination == DEAD_ADDRESS)
            call_stack_deinit(&sample->stack);
        else
            table->all.items[kept++] = *sample;
    }
    table->all.count = kept;
}

// A light sample stays with the chance of its weight over the floor, and then weighs as much as
// the floor, so each stack's expected bytes are unchanged.
static void thin_to(struct tracked_samples *table, uint64_t floor)
{
    vector_each (sample, &table->all) {
        if (sample->weight >= floor)
            continue;
        if ((double)floor * rand_r(&table->seed) / RAND_MAX < (double)sample->weight)
            sample->weight = floor;
        else
            sample->destination = DEAD_ADDRESS;
    }
    drop_dead(table);
}

static void thin(struct tracked_samples *table)
{
    uint64_t floor = UINT64_MAX;
    vector_each (sample, &table->all)
        floor = min_u64(floor, sample->weight);
    while (table->all.count > LEFT_BY_THINNING) {
        floor += floor / 4 + 1;
        thin_to(table, floor);
    }
}

struct error *tracked_add(struct tracked_samples *table, uint64_t address, uint64_t weight,
                          uint64_t time_ns, const struct call_stack *stack)
{
    if (table->all.count >= MOST_SAMPLES)
        thin(table);
    table->is_sorted = false;
    TRY(vector_push(&table->all, (struct tracked_sample){.address = address,
                                                         .destination = address,
                                                         .weight = weight,
                                                         .time_ns = time_ns}));
    return call_stack_copy(&vector_last(&table->all)->stack, stack);
}

void tracked_expire(struct tracked_samples *table, uint64_t now_ns)
{
    size_t kept = 0;
    vector_each (sample, &table->all) {
        if (table->keep_ns && sample->time_ns + table->keep_ns < now_ns)
            call_stack_deinit(&sample->stack);
        else
            table->all.items[kept++] = *sample;
    }
    table->all.count = kept;
}

// A void sample is in no range.
static void redirect(struct followed_places places, struct address_range range, uint64_t start,
                     bool keeps_offsets)
{
    size_t index = vector_count_keys_up_to(places.items, places.count, places.item_size,
                                           max_u64(range.start, 1) - 1);
    for (; index < places.count; index++) {
        struct followed_place *place = (void *)((char *)places.items + index * places.item_size);
        if (place->address >= range.end)
            break;
        place->destination = start + (keeps_offsets ? place->address - range.start : 0);
    }
}

// A sample in the place to which survivors move has died, though the runtime may say so only later.
void followed_places_move(struct followed_places places, const struct object_news *collection)
{
    vector_each (range, collection->condemned)
        redirect(places, *range, DEAD_ADDRESS, false);
    vector_each (move, collection->survivors) {
        uint64_t size = move->from.end - move->from.start;
        if (move->new_start != move->from.start)
            redirect(places, (struct address_range){move->new_start, move->new_start + size},
                     DEAD_ADDRESS, false);
    }
    vector_each (move, collection->survivors)
        redirect(places, move->from, move->new_start, true);
}

struct followed_places tracked_places(struct tracked_samples *table)
{
    if (!table->is_sorted)
        vector_sort_by_key(&table->all);
    table->is_sorted = true;
    return FOLLOWED_PLACES(&table->all);
}

void tracked_settle(struct tracked_samples *table)
{
    drop_dead(table);
    vector_each (sample, &table->all) {
        table->is_sorted &= sample->address == sample->destination;
        sample->address = sample->destination;
    }
}

void tracked_void_all(struct tracked_samples *table)
{
    vector_each (sample, &table->all)
        sample->address = sample->destination = VOID_ADDRESS;
}

struct error *tracked_copy(struct tracked_samples *copy, const struct tracked_samples *table)
{
    vector_each (sample, &table->all)
        TRY(tracked_add(copy, sample->address, sample->weight, sample->time_ns, &sample->stack));
    return NULL;
}
