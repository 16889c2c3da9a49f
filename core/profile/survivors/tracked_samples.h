// Tracked samples are samples of allocation whose objects may still be alive, each with its
// object's present address. Their memory is bounded. A zeroed table is empty, and keeps samples of
// any age.
#pragma once

#include "core/api/object_feed.h"
#include "core/profile/recording/call_stack.h"

// A void sample has this address. Its object could not be followed, and may or may not be alive.
#define VOID_ADDRESS UINT64_C(0)
#define DEAD_ADDRESS UINT64_MAX

// It begins as a struct followed_place does.
struct tracked_sample {
    uint64_t address;
    uint64_t destination; // A collection writes the next address here, or either of those above.
    uint64_t weight;      // The sample stands for so many bytes.
    uint64_t time_ns;
    struct call_stack stack; // Its innermost frame is the type, as heap_type_name() spells it.
};

struct tracked_samples {
    VECTOR(struct tracked_sample) all;
    uint64_t keep_ns; // A sample is dropped at this age, unless that is 0.
    bool is_sorted;
    unsigned seed;
};

#define UNKNOWN_TYPE_FRAME "[unknown type]"

void tracked_deinit(struct tracked_samples *table);

// The stack is copied. A full table is first thinned at random, and the samples that remain stand
// for those that go. This may not be called during a collection.
struct error *tracked_add(struct tracked_samples *table, uint64_t address, uint64_t weight,
                          uint64_t time_ns, const struct call_stack *stack) MUST_CHECK;

void tracked_expire(struct tracked_samples *table, uint64_t now_ns);

// This is for followed_places_move(), which gives the samples their destinations.
struct followed_places tracked_places(struct tracked_samples *table);

// This ends the collection: each sample goes to its destination, and the dead are dropped.
void tracked_settle(struct tracked_samples *table);

// This gives up all samples, and ends any collection.
void tracked_void_all(struct tracked_samples *table);

struct error *tracked_copy(struct tracked_samples *copy, const struct tracked_samples *table)
    MUST_CHECK;
