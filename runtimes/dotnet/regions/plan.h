// The collector plans a compaction in the heap itself. Before each run of survivors, or plug, it
// writes how large the gap before that is, and how far the plug is to move. That overwrites the
// last 24 bytes of a dead object, or of a live one where a pinned plug touches another.
#pragma once

#include "runtimes/dotnet/gc/gc.h"

// This is the condemned part of a region or a segment.
struct planned_span {
    uint64_t start;
    uint64_t end;
    uint64_t planned_end; // Its objects are to end here after a compaction.
};

typedef VECTOR(struct planned_span) planned_spans;

enum plan_progress {
    PLAN_UNDER_WAY,   // Some objects still have their marks.
    PLAN_STAYS,       // The plan moves no object.
    PLAN_MADE,        // Objects are where they were, but references may have been changed.
    PLAN_CARRIED_OUT, // The objects do not agree with the plan, so some may have moved.
};

// This walks the spans, which are in address order. It adds a gap to the map for each object whose
// header has been overwritten.
struct error *plan_read(struct dotnet_gc *gc, const planned_spans *spans, struct heap_map *map,
                        enum plan_progress *progress) MUST_CHECK;
