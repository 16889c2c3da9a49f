// This file names the slots that hold static and thread-static references. Without a debug file, a
// slot is called after its place.
#pragma once

#include "runtimes/dotnet/nativeaot/vm/instance.h"

// This is the index of the one store in which a thread has the statics of most classes. Any other
// store has those of one class, and its index is its place in the thread's array.
enum {
    INLINED_INDEX = -1
};

struct named_slot {
    uint64_t start;
    uint64_t end;
    const char *owner;
    const char *name;
    const struct type *type;
};

struct slot_names {
    VECTOR(struct named_slot) statics;    // They are sorted by address.
    VECTOR(struct named_slot) per_thread; // They are sorted by store and offset.

    // These mark where each class's thread statics begin, in that order too.
    VECTOR(struct named_slot) classes;
};

// The caller deinitialises the names, even after a failure.
struct error *slot_names_load(struct nativeaot *aot, struct slot_names *names) MUST_CHECK;
void slot_names_deinit(struct slot_names *names);

// These append a name such as "Shop.Cache.Entries", or "Shop.Cache.Pair.Key" for a slot inside a
// structure.
struct error *append_static_name(const struct slot_names *names, uint64_t slot, struct text *text)
    MUST_CHECK;
struct error *append_thread_static_name(const struct slot_names *names, int64_t index,
                                        uint64_t offset, struct text *text) MUST_CHECK;

// This is the `thread_statics` of struct objects_facet.
struct error *thread_statics_each(void *instance, static_visitor *visit, void *context,
                                  struct partial *partial) MUST_CHECK;
