// A hit is a fair sample only if the end of a buffer falls at random in what a thread allocates. In
// a strictly periodic loop it does not, and some objects cause far more hits than their share. This
// file reads the objects after some hits while the process runs. Where a thread keeps to one
// sequence, that gives each type's true share, and the thread's samples are weighed by it.
#pragma once

#include "core/program/program.h"

enum {
    MOST_TYPES_IN_RHYTHM = 12
};

struct rhythm_share {
    uint64_t type; // This is a hash of the type's name.
    double share;
    double owed;     // The type's next sample gets these bytes.
    unsigned waited; // So many of the thread's samples have passed since its last.
};

// Each thread has a rhythm. A zeroed one is unknown.
struct rhythm {
    struct rhythm_share shares[MOST_TYPES_IN_RHYTHM];
    size_t count;
    unsigned agreements; // So many readings in a row have found these shares.
    unsigned
        lapses; // The thread has left a rhythm so many times, and needs more agreements for each.
};

// A zeroed reader is ready.
struct rhythm_reader {
    struct window window;
    uint64_t next_ns;
};

void rhythm_reader_deinit(struct rhythm_reader *reader);

// This reads what follows the object of a hit, if there is time for that.
struct error *rhythm_read(struct rhythm *rhythm, struct rhythm_reader *reader,
                          struct program *program, const struct allocation *allocation) MUST_CHECK;

// The result is the bytes that a sample of the type gets in place of its own. `missed` gets what is
// given up of the bytes of types that have no samples.
double rhythm_correct(struct rhythm *rhythm, const char *type, double bytes, double *missed);
