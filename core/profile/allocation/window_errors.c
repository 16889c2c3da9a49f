#include "core/profile/allocation/window_errors.h"

#include <math.h>

// A hit in the process has been seen to take a fifth less than one in coredig.
#define STALL_DOUBT 0.25

// A new thread's stalls are not allowed for, and cost it the hits that they push out of the window.
#define NEW_THREAD_DOUBT 0.5

#define MOST_STALLED 0.8

void window_errors_deinit(struct window_errors *errors)
{
    vector_deinit(&errors->by_frame);
    vector_deinit(&errors->samples);
}

struct error *window_errors_add(struct window_errors *errors, struct allocating_history *thread,
                                const struct call_stack *stack, double bytes)
{
    if (stack->frames.count < 2)
        return NULL;
    const uint32_t *type = vector_last(&stack->frames);
    struct window_sample sample = {thread, {*type, type[-1]}, bytes};
    errors->all.bytes += bytes;
    array_each (frame, sample.frames) {
        while (*frame >= errors->by_frame.count)
            TRY(vector_push(&errors->by_frame, (struct window_sums){0}));
        errors->by_frame.items[*frame].bytes += bytes;
    }
    return thread ? vector_push(&errors->samples, sample) : NULL;
}

// A thread's meter gives it the right sum, so only what differs from its usual doubt is left.
static double find_doubt(const struct window_sample *sample)
{
    struct allocating_history *thread = sample->thread;
    double stalled =
        fmin((double)thread->stalled_ns / (double)max_u64(thread->window_span_ns, 1), MOST_STALLED);
    double doubt =
        thread->is_new ? NEW_THREAD_DOUBT * stalled : STALL_DOUBT * stalled / (1 - stalled);
    thread->windowed_bytes += sample->bytes;
    thread->doubtful_bytes += sample->bytes * doubt;
    return thread->meter.recent_guessed > 0
               ? doubt - thread->doubtful_bytes / thread->windowed_bytes
               : doubt;
}

void window_errors_end_window(struct window_errors *errors)
{
    double whole = 0;
    vector_each (sample, &errors->samples) {
        double doubt = sample->bytes * find_doubt(sample);
        whole += sample->bytes;
        errors->all.doubt += doubt;
        array_each (frame, sample->frames) {
            errors->by_frame.items[*frame].in_window += sample->bytes;
            errors->by_frame.items[*frame].doubt += doubt;
        }
    }
    vector_each (sample, &errors->samples) {
        array_each (frame, sample->frames) {
            struct window_sums *sums = &errors->by_frame.items[*frame];
            sums->squares += sums->in_window * sums->in_window;
            sums->products += sums->in_window * whole;
            sums->in_window = 0;
        }
    }
    errors->all.squares += whole * whole;
    errors->samples.count = 0;
}

double window_errors_by_chance(const struct window_errors *errors)
{
    double whole = fmax(errors->all.bytes, 1);
    double variance = 0;
    vector_each (sums, &errors->by_frame) {
        double share = sums->bytes / whole;
        variance = fmax(variance, sums->squares - 2 * share * sums->products +
                                      share * share * errors->all.squares);
    }
    return 2 * 100 * sqrt(variance) / whole;
}

double window_errors_by_stalls(const struct window_errors *errors)
{
    double whole = fmax(errors->all.bytes, 1);
    double most = 0;
    vector_each (sums, &errors->by_frame)
        most = fmax(most, fabs(sums->doubt - sums->bytes / whole * errors->all.doubt));
    return 100 * most / (whole + fabs(errors->all.doubt));
}
