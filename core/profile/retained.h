// The dominator tree as a profile: under each holder what it retains, with siblings of one type
// merged.
#pragma once

#include "core/heap/graph/retention.h"
#include "core/profile/profile.h"

// Of all that is beneath the position. It needs heap->retention.
struct error *profile_add_retained(const struct retention *retention, uint32_t position,
                                   struct profile *profile) MUST_CHECK;
