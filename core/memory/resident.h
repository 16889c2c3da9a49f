// This file finds which of a target's pages are resident. Where the kernel cannot be asked, those
// that the dump holds and that are not all zeros stand in for them.
#pragma once

#include "core/base/progress.h"
#include "core/target/target.h"

// This appends the resident pages. If they have to be looked for, it looks only in `wanted`, unless
// that is NULL, and never in the holes of a sparse file. A process must be paused.
struct error *target_find_resident(struct target *target, const address_ranges *wanted,
                                   struct progress *progress, address_ranges *resident) MUST_CHECK;
