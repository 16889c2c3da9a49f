// A collection that evacuates copies each survivor, and leaves the address of the copy in the mark
// word of the original. The rest of the original stays as it was.
#pragma once

#include "runtimes/hotspot/vm/instance.h"

struct forwarding {
    uint64_t copy;
    uint64_t original;
};

// As a resolver, this leads each reference to a copy back to the original.
struct forwardings {
    struct reference_resolver resolver;
    VECTOR(struct forwarding) all; // forwardings_sort() puts them in the order of their copies.

    // The header of some original has lost its class or its length, which only the copy has.
    bool lacks_headers;

    struct map types;
    struct arena arena;
};

struct error *forwardings_create(struct forwardings **result) MUST_CHECK;
void forwardings_destroy(struct forwardings *forwardings);

// This walks a region, and adds those of its objects that have been copied. It stops where the
// region does not parse.
struct error *forwardings_add_region(struct forwardings *forwardings, struct hotspot *jvm,
                                     const struct heap_region *region, bool *parses) MUST_CHECK;

void forwardings_sort(struct forwardings *forwardings);

// This gives the first copy in the range, or else the range's end.
uint64_t forwardings_first_copy(const struct forwardings *forwardings, uint64_t start,
                                uint64_t end);
