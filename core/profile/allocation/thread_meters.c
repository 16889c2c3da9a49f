#include "core/profile/allocation/thread_meters.h"

#include <math.h>

#include "core/lifecycle/lifecycle.h"

#define PERIOD_NS (30 * NS_PER_MS)
#define MEMORY_NS (600 * NS_PER_MS)

enum {
    MOST_CORRECTION = 4
};

// The ratio mends what is steadily wrong with the guesses, and the debt mends what chance has done.
double thread_meter_correct(struct thread_meter *meter, double guess)
{
    meter->guessed += guess;
    double fair =
        meter->recent_guessed > 0 ? guess * meter->recent_counted / meter->recent_guessed : guess;
    double paid = fmin(fmax(meter->owed, -fair), fair);
    double bytes = fmin(fmax(fair + paid, guess / MOST_CORRECTION), guess * MOST_CORRECTION);
    meter->owed -= bytes - fair;
    meter->given += fair;
    return bytes;
}

// A thread that ends before its first reading is due costs nothing.
bool thread_meter_is_due(struct thread_meter *meter, uint64_t own_id, uint64_t now_ns)
{
    bool is_first = !meter->due_ns;
    if (now_ns < meter->due_ns)
        return false;
    meter->own_id = own_id;
    meter->due_ns = now_ns + PERIOD_NS;
    return !is_first;
}

// The runtime's list of threads may be older than the thread.
static bool read_count(struct program *program, uint64_t own_id, uint64_t *bytes)
{
    if (!program_offers(program, live.thread_allocated))
        return false;
    if (!error_consume(program->runtime.live.thread_allocated(program->instance, own_id, bytes)))
        return true;
    program_invalidate(program);
    return !error_consume(program->runtime.live.thread_allocated(program->instance, own_id, bytes));
}

void thread_meter_read(struct thread_meter *meter, struct program *program)
{
    const struct thread_meter before = *meter;
    *meter = (struct thread_meter){.own_id = before.own_id, .due_ns = before.due_ns};
    if (!before.has_gaps || !read_count(program, meter->own_id, &meter->reading))
        return;
    meter->read_ns = monotonic_ns();
    if (!before.read_ns || meter->reading < before.reading)
        return;
    double counted = (double)(meter->reading - before.reading);
    double kept = exp(-(double)(meter->read_ns - before.read_ns) / MEMORY_NS);
    meter->recent_guessed = before.recent_guessed * kept + before.guessed;
    meter->recent_counted = before.recent_counted * kept + counted;
    meter->owed = before.owed + counted - before.given;
}
