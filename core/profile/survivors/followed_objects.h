// These are the objects that a follower follows. A hit of an allocation probe is unnamed at first,
// and has only an address. It becomes a tracked sample when its stack is known, which may be
// several collections later. Any thread may call these functions.
#pragma once

#include <pthread.h>

#include "core/profile/survivors/tracked_samples.h"
#include "core/program/program.h"

struct unnamed_object {
    uint64_t time_ns;
    uint64_t first_address;
    uint64_t address; // It may be VOID_ADDRESS or DEAD_ADDRESS.
};

struct followed_objects {
    pthread_mutex_t lock;
    VECTOR(struct unnamed_object) unnamed;
    bool are_unnamed_sorted;
    struct tracked_samples table;
    VECTOR(uint64_t) room;
    _Atomic(uint64_t) stopped_ns; // Every object from before this time has met a collection.

    // A copy has the addresses from the time at which it was taken, and is still given stacks.
    struct followed_objects *copy;
};

void followed_init(struct followed_objects *objects, uint64_t keep_ns);
void followed_deinit(struct followed_objects *objects);

struct error *followed_add(struct followed_objects *objects, uint64_t time_ns, uint64_t address)
    MUST_CHECK;

// This gives the present address of an unnamed object, which may be VOID_ADDRESS or DEAD_ADDRESS.
uint64_t followed_locate(struct followed_objects *objects, uint64_t time_ns, uint64_t address);

// This does nothing if the object has died since it was added.
struct error *followed_name(struct followed_objects *objects, uint64_t time_ns, uint64_t address,
                            uint64_t weight, const struct call_stack *stack) MUST_CHECK;

// This drops the samples that are too old, and the objects from before that time that are still
// unnamed.
void followed_expire(struct followed_objects *objects, uint64_t named_until_ns);

// This has the plugin follow all objects through one stop of the collector. They are void if it
// fails.
struct error *followed_move(struct followed_objects *objects, struct program *program, void *state,
                            size_t slot) MUST_CHECK;

void followed_void_all(struct followed_objects *objects);

// The copy must be empty, and stays bound to the objects until they are given NULL in its place.
struct error *followed_bind_copy(struct followed_objects *objects, struct followed_objects *copy)
    MUST_CHECK;
