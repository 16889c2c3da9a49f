// A history has the weights of the stacks that were sampled, in bounded memory. One that rolls is
// cut into slices of time, and drops the oldest.
#pragma once

#include "core/profile/recording/call_stack.h"
#include "core/profile/recording/sampling.h"

struct slice {
    uint64_t began_ns;
    struct tally tally;
    struct profile
        tree; // Its nodes have the frames of the recorder's table, and it has none itself.
    struct map hot_spots; // The tree's arena has them.
};

struct history {
    uint64_t keep_ns;            // It is 0 if nothing is dropped.
    VECTOR(struct slice) slices; // The oldest is first.
};

void history_deinit(struct history *history);

// This begins a slice if it is time for one, as it is in a history that has none.
struct error *history_advance(struct history *history, uint64_t now_ns) MUST_CHECK;

// Where there is no room for a new stack, it ends with the frame `other` after the part that is
// known.
struct error *history_add(struct history *history, const struct call_stack *stack, uint32_t other,
                          uint64_t weight) MUST_CHECK;
struct error *history_add_hot_spot(struct history *history, uint64_t address, uint64_t weight)
    MUST_CHECK;

// This fills in the stacks, the hot spots, the tally and the time of an empty sampling.
struct error *history_read(const struct history *history, const struct profile *names,
                           uint64_t now_ns, struct sampling *sampling) MUST_CHECK;
