// This file makes a profile from a recording's samples and waits.
#pragma once

#include "core/events/slices.h"
#include "core/profile/recording/sampling.h"

enum recorded_topic {
    TOPIC_CPU,
    TOPIC_WALL,
    TOPIC_LOCKS,
    TOPIC_IO,
    TOPIC_ALLOCATION,
    TOPIC_SURVIVORS,
};

// This is what one node of a profile had by itself in one slice of time, in the profile's unit.
struct timed_weight {
    uint32_t slice;
    uint32_t node;
    double weight;
};

typedef VECTOR(struct timed_weight) timed_weights;

struct recorded_request {
    enum recorded_topic topic;
    bool by_thread;

    // Unless `weights` is NULL, it gets the profile by these slices too. Such a profile has only
    // what was recorded, since what is missing has no time.
    struct slices slices;
    timed_weights *weights;
};

// The sampling must be empty. This fails, and names the setting, if the topic was not recorded.
struct error *recorded_profile_take(const struct excerpt *excerpt,
                                    const struct recorded_request *request,
                                    struct sampling *sampling) MUST_CHECK;
