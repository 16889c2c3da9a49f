// Until JDK 21, Parallel's full collection writes no new addresses. They follow from the
// destination of each region, and from the marks of the objects before one in its region.
#pragma once

#include "runtimes/hotspot/vm/instance.h"

struct parallel_compaction {
    uint64_t start;

    // These bitmaps have the first and the last word of each live object. Later versions have only
    // the first, and no use for the regions.
    uint64_t beginnings;
    uint64_t ends;
    uint64_t regions;
};

// The heap begins at `start`.
struct error *parallel_compaction_init(struct hotspot *jvm, uint64_t start,
                                       struct parallel_compaction *compaction) MUST_CHECK;

// Each of the objects must be marked, or else OBJECT_DEAD.
struct error *parallel_compaction_follow(struct hotspot *jvm,
                                         const struct parallel_compaction *compaction,
                                         const struct object_stop *stop) MUST_CHECK;
