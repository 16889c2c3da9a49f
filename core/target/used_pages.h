// The pages of a mapping that are not all zeros, which stand in for the resident ones where the
// kernel cannot be asked.
#pragma once

#include "core/base/progress.h"
#include "core/target/target.h"

// Appends them, and advances the progress by the bytes that it reads.
struct error *target_find_used_pages(struct target *target, const struct mapping *mapping,
                                     struct progress *progress, address_ranges *used) MUST_CHECK;
