// What is inferred from windows has two errors of its own. The hits of one window are much alike,
// so chance moves a share by more than their number says. And the time that a hit takes is known
// only roughly, which matters most for the fastest code. This file bounds both, for each type and
// each function that allocates. A zeroed record is empty.
#pragma once

#include "core/profile/allocation/hit_weights.h"
#include "core/profile/recording/recorder.h"

// These are of one frame's bytes, or of all bytes.
struct window_sums {
    double bytes;
    double in_window; // This is of the window in hand.
    double squares;   // This and the next are over the windows: its bytes times themselves,
    double products;  // and times those of all frames.
    double doubt;     // So many more bytes might be its own, if hits take longer than is thought.
};

struct window_sample {
    struct allocating_history *thread;
    uint32_t frames[2];
    double bytes;
};

struct window_errors {
    VECTOR(struct window_sums) by_frame;
    struct window_sums all;
    VECTOR(struct window_sample) samples; // They are those of the window in hand.
};

void window_errors_deinit(struct window_errors *errors);

// The thread is NULL for a sample that stands for nothing outside a window.
struct error *window_errors_add(struct window_errors *errors, struct allocating_history *thread,
                                const struct call_stack *stack, double bytes) MUST_CHECK;
void window_errors_end_window(struct window_errors *errors);

// Each result is in points, and is the largest that any frame has. The first is two standard
// errors.
double window_errors_by_chance(const struct window_errors *errors);
double window_errors_by_stalls(const struct window_errors *errors);
