// The dominator tree as a profile: under each holder what it retains, with siblings of one type
// merged.
#pragma once

#include "core/heap/graph/retention.h"
#include "core/profile/profile.h"

// Of all that is beneath the position. It needs heap->retention.
struct error *heap_profile_retained(struct heap *heap, uint32_t position, struct profile *profile)
    MUST_CHECK;
