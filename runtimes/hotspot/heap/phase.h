// The JVM publishes that a pause of its collector is under way, but not how far that has come. The
// functions on the stack of the thread that leads the pause say so.
#pragma once

#include "runtimes/hotspot/vm/instance.h"

enum pause_phase {
    PHASE_UNKNOWN,
    PHASE_STILL,      // The pause only marks, or has yet to begin its work, or has done it.
    PHASE_EVACUATING, // Survivors are being copied, and all of their originals are still there.
    PHASE_YOUNG,      // It is some other moment of a young or a mixed collection.

    // These belong to a full collection.
    PHASE_MARKING,
    PHASE_PLANNING,
    PHASE_RELINKING,
    PHASE_COMPACTING,
};

struct error *pause_find_phase(struct hotspot *jvm, enum pause_phase *phase) MUST_CHECK;
