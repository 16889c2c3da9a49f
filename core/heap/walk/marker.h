// A marker follows references from object to object, and marks where each one starts. Several may
// work on one heap at once, each on a thread of its own.
#pragma once

#include "core/heap/walk/heap.h"

typedef VECTOR(uint64_t) address_list;

enum {
    KNOWN_HEADER_BITS = 9
};

// The scan has found that a plain header with these bits is that of an ordinary type's object.
struct known_header {
    uint64_t bits;
    struct heap_type *type;
};

struct marker {
    struct heap *heap;
    address_list pending;  // These are marked, and have yet to be read.
    address_list doubtful; // Weak references lead to these, and have not been followed.
    VECTOR(struct heap_object) unlisted; // These have references that only the plugin can list.
    struct partial omissions;
    uint64_t unreported; // So many bytes have been marked since progress was last reported.

    // While a marker is on trial it lists what it marks, and gives up at the first flaw.
    bool is_on_trial;
    address_list marked_on_trial;

    struct heap_run *last_run; // A reference tends to point near the one before.
    struct type_cache types;
    struct known_header headers[1 << KNOWN_HEADER_BITS]; // They go by the hash of their bits.
    struct window *blocks; // These have the memory that was read last, and go by its address.
    unsigned block_shift;
    struct window spare;
} __attribute__((aligned(128)));

struct error *marker_init(struct marker *marker, struct heap *heap) MUST_CHECK;
void marker_deinit(struct marker *marker);

// This marks an object that is known to be alive, and leaves it pending.
struct error *marker_add(struct marker *marker, uint64_t address) MUST_CHECK;

// This reads some of the pending objects, and adds those that they refer to.
struct error *marker_advance(struct marker *marker) MUST_CHECK;

// This marks all that an address leads to, if every part of that is sound, and otherwise nothing.
// No other marker may be at work, and nothing may be pending.
struct error *marker_try(struct marker *marker, uint64_t address) MUST_CHECK;
