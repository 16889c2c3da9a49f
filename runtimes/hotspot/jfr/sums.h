// Sums add up a chunk's samples of allocation by the keys of their thread, stack and type, so that
// those are looked up once for each sum. Zeroed sums are empty.
#pragma once

#include "runtimes/hotspot/jfr/reader.h"

enum {
    JFR_SUM_PLACE_BITS = 16,
    JFR_MOST_SUMS = 1 << (JFR_SUM_PLACE_BITS - 1),
};

struct jfr_sum {
    const struct jfr_class *class;
    uint64_t thread;
    uint64_t stack;
    uint64_t type;
    double bytes;
    size_t offset; // The first of its events lies here.
    uint32_t merged;
    uint16_t place;
};

struct jfr_sums {
    struct jfr_sum *items;
    size_t count;
    uint16_t *places; // This is a hash table of the items' indexes, plus one.
};

static inline struct error *jfr_sums_init(struct jfr_sums *sums)
{
    sums->items = ALLOCATED(malloc(JFR_MOST_SUMS * sizeof(*sums->items)));
    sums->places = ALLOCATED(calloc(1 << JFR_SUM_PLACE_BITS, sizeof(*sums->places)));
    return NULL;
}

static inline void jfr_sums_deinit(struct jfr_sums *sums)
{
    free(sums->items);
    free(sums->places);
}

static inline void jfr_sums_empty(struct jfr_sums *sums)
{
    while (sums->count > 0)
        sums->places[sums->items[--sums->count].place] = 0;
}

// The result is false if the event was not added. The search is short, whatever keys a file has.
static inline __attribute__((always_inline)) bool
jfr_sums_add(struct jfr_sums *sums, const struct jfr_record *event, uint64_t bytes)
{
    enum {
        LONGEST_SEARCH = 8
    };
    uint64_t thread = jfr_number(event, event->class->thread_member);
    uint64_t stack = jfr_number(event, M_stackTrace);
    uint64_t type = jfr_number(event, M_objectClass);
    // Recorders number stacks in a row, so a thread's first places neither clash nor lie far apart.
    uint16_t place = (uint16_t)(stack + (hash_number(thread) >> (64 - JFR_SUM_PLACE_BITS)));
    for (unsigned left = LONGEST_SEARCH; sums->places[place];) {
        struct jfr_sum *sum = &sums->items[sums->places[place] - 1];
        if (sum->stack == stack && sum->type == type && sum->thread == thread &&
            sum->class == event->class && sum->merged < UINT32_MAX) {
            sum->bytes += (double)(int64_t)bytes;
            sum->merged++;
            return true;
        }
        if (--left == 0)
            return false;
        place += (uint16_t)(hash_number(stack + (type << 20)) >> (64 - JFR_SUM_PLACE_BITS) | 1);
    }
    if (sums->count == JFR_MOST_SUMS)
        return false;
    sums->items[sums->count++] =
        (struct jfr_sum){event->class, thread, stack, type, (double)bytes, event->offset, 0, place};
    sums->places[place] = (uint16_t)sums->count;
    return true;
}
