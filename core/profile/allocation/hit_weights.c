#include "core/profile/allocation/hit_weights.h"

#include <math.h>

enum {
    REPEATS_IN_STEP = 8
};

struct allocating_history *hit_weights_thread(struct hit_weights *weights, uint64_t thread)
{
    struct allocating_history *history = &weights->threads[thread % REMEMBERED_THREADS];
    if (history->thread != thread)
        *history = (struct allocating_history){.thread = thread};
    return history;
}

void hit_weights_begin_thread(struct hit_weights *weights, const struct perf_record *beginning)
{
    uint64_t thread = beginning->thread.id;
    *hit_weights_thread(weights, thread) =
        (struct allocating_history){.thread = thread,
                                    .began_ns = beginning->time_ns,
                                    .known_ns = beginning->time_ns,
                                    .buffer_number = 1};
}

// A thread's first buffer is asked for by whatever it allocates first, and may stay almost empty,
// so it says nothing. A thread that has filled one will leave its last about half full.
double buffer_number_factor(uint64_t number)
{
    return number == 1 ? 0 : number == 2 ? 1.5 : 1;
}

// The first object that does not fit in a buffer is a fair sample of what filled it, even if the
// thread keeps the buffer for smaller ones. The more bytes of its kind go beside the buffer, the
// fewer are in it, so these come off its claim. However many they are, a run of such objects will
// on average have begun halfway through the buffer.
static struct hit_weight weigh_beside_buffer(struct allocating_history *history,
                                             const struct allocation *allocation)
{
    double buffer = (double)history->buffer_size;
    double size = (double)allocation->size;
    if (size >= buffer)
        return (struct hit_weight){.bytes = size, .is_exact = true};
    double share = history->claimed > 0 ? -fmin(size / buffer, fmax(history->claimed - 0.5, 0))
                                        : 1 - size / buffer;
    history->claimed += share;
    return (struct hit_weight){.bytes = fmax(size + share * buffer, 0), .is_exact = share <= 0};
}

static struct hit_weight weigh_new_buffer(struct allocating_history *history,
                                          const struct allocation *allocation, bool is_known)
{
    uint64_t number = is_known ? history->buffer_number : 0;
    uint64_t room = allocation->bytes - min_u64(allocation->size, allocation->bytes);
    double filled = (double)(is_known && history->buffer_size ? history->buffer_size : room);
    double share = fmax(buffer_number_factor(number) - history->claimed, 0);
    history->buffer_number = number ? number + 1 : 0;
    history->buffer_size = room;
    history->claimed = 0;
    return (struct hit_weight){.bytes = (double)allocation->size + share * filled,
                               .is_numbered = number == 1 || number == 2};
}

// A large object is likelier to cause a tick, and also makes that tick larger. It would be favoured
// twice, so each tick is given the bytes of the one before.
//
// The count starts anew at a tick, so a strictly periodic loop can have the same array cause them
// all. Whatever is not a whole number of such arrays must then be of other objects.
static struct hit_weight weigh_tick(struct hit_weights *weights,
                                    const struct allocation *allocation)
{
    struct tick_history *history = &weights->counters[allocation->counter % REMEMBERED_COUNTERS];
    bool is_known = history->bytes && history->counter == allocation->counter;
    uint64_t bytes = is_known ? history->bytes : allocation->bytes;
    unsigned repeats = is_known && history->size == allocation->size ? history->repeats + 1 : 0;
    uint64_t missed = repeats >= REPEATS_IN_STEP && allocation->fills_buffer && allocation->size
                          ? bytes % allocation->size
                          : 0;
    *history =
        (struct tick_history){allocation->counter, allocation->bytes, allocation->size, repeats};
    return (struct hit_weight){.bytes = (double)(bytes - missed), .missed = (double)missed};
}

struct hit_weight hit_weights_weigh(struct hit_weights *weights, const struct perf_record *hit,
                                    const struct allocation *allocation, uint64_t armed_ns)
{
    struct allocating_history *history = hit_weights_thread(weights, hit->thread.id);
    bool is_known = history->known_ns >= armed_ns;
    switch (allocation->kind) {
    case ALLOCATION_TICK:
        return weigh_tick(weights, allocation);
    case ALLOCATION_BESIDE_BUFFER:
        return weigh_beside_buffer(history, allocation);
    case ALLOCATION_NEW_BUFFER:
        history->known_ns = hit->time_ns;
        return weigh_new_buffer(history, allocation, is_known);
    case ALLOCATION_ALONE:
        break;
    }
    return (struct hit_weight){.bytes = (double)allocation->bytes, .is_exact = true};
}
