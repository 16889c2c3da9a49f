// This file turns the dominator tree into a profile: under each holder is what it retains, with
// siblings of one type merged.
#pragma once

#include "core/heap/graph/retention.h"
#include "core/profile/profile.h"

// This adds the subtree at that position of the dominator tree.
struct error *profile_add_retained(const struct retention *retention, uint32_t position,
                                   struct profile *profile) MUST_CHECK;
