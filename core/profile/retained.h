// This file turns the dominator tree into a profile: under each holder is what it retains, with
// siblings of one type merged.
#pragma once

#include "core/heap/graph/retention.h"
#include "core/profile/profile.h"

// A mark asks which node of the profile stands for a position of the dominator tree.
struct retained_mark {
    uint32_t position;
    uint32_t node;
};

typedef VECTOR(struct retained_mark) retained_marks;

// This adds the subtree at that position of the dominator tree, and sets the node of each mark in
// it. The marks may be NULL. A root's frame can have a thread's name in it.
struct error *profile_add_retained(const struct retention *retention, uint32_t position,
                                   struct profile *profile, retained_marks *marks) MUST_CHECK;
