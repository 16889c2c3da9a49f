// What a thread allocated between windows can only be guessed from the clock, and the guess is poor
// if the thread shares its processor, or if its hits take most of its time. A thread's meter
// corrects the guess by the runtime's own count for that thread. A zeroed meter has no reading.
#pragma once

#include "core/program/program.h"

struct thread_meter {
    uint64_t own_id;
    uint64_t due_ns;
    uint64_t read_ns;
    uint64_t reading;
    bool has_gaps; // Some of the bytes since that reading are a guess.

    double guessed;        // The hits since that reading came to so many bytes.
    double given;          // The ratio of the next two has made them so many.
    double recent_guessed; // These two fade with time.
    double recent_counted;
    double owed; // The thread has allocated so much more than its hits have been given.
};

// The result is the bytes that a hit gets in place of the guess.
double thread_meter_correct(struct thread_meter *meter, double guess);

// The result says whether the meter should be read, once the hits in hand have been added.
bool thread_meter_is_due(struct thread_meter *meter, uint64_t own_id, uint64_t now_ns);

void thread_meter_read(struct thread_meter *meter, struct program *program);
