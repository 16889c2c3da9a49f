// A footprint says how a process's memory divides, to tell a leak of objects from the other ways of
// being large.
#pragma once

#include "core/heap/graph/retention.h"

struct footprint {
    uint64_t live;
    uint64_t soft; // Of the live bytes, so many are kept only until memory is short.
    uint64_t dead;
    uint64_t free;            // These bytes lie between objects.
    uint64_t moving;          // A collection was moving these bytes, which may be any of the above.
    bool is_traced;           // The garbage cannot be read, and includes the free space.
    bool has_lost_references; // Some could not be read, so what counts as dead may be alive.
    bool lacks_roots;   // The dump leaves out roots that may hold some of what counts as dead.
    uint64_t committed; // The heap's regions have committed these bytes.

    // This counts the bytes of resident anonymous pages outside the heap. It is left 0 when it
    // cannot be more than `committed`.
    uint64_t outside;
};

struct error *footprint_measure(const struct retention *retention, struct footprint *footprint)
    MUST_CHECK;
