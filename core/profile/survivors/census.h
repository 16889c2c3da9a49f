// A census has a process's objects as they were at one pause, and tells afterwards which of them a
// root reached. It holds all that it needs, so the process may run on meanwhile.
#pragma once

#include "core/base/partial.h"
#include "core/program/program.h"

// A zeroed census is empty.
struct census {
    uint64_t time_ns;        // The process stood still at this time, between two collections.
    uint64_t pause_ns;       // It was paused for so long.
    struct cell collections; // This is the figure of that name in the runtime's meter.
    struct partial omissions;

    struct heap *heap;
    struct graph *graph;
    const char **type_names;
    uint64_t *reached; // This has a bit for each node.
};

void census_deinit(struct census *census);

#define AUTO_CENSUS CLEANUP(census_deinit)

// This pauses the process at rest, reads it, and lets it go untraced, whatever fails.
struct error *census_take(struct census *census, struct program *program) MUST_CHECK;

// This only reads a process that is paused at rest. The caller sets `pause_ns`.
struct error *census_read(struct census *census, struct program *program) MUST_CHECK;

// This does the rest of the work, which needs no pause. The census can then be asked.
struct error *census_mark(struct census *census, struct progress *progress) MUST_CHECK;

enum census_verdict {
    CENSUS_REACHABLE,
    CENSUS_UNREACHABLE,
    CENSUS_ABSENT, // No object of that type began at the address.
};

// Any type will do if the name is NULL.
enum census_verdict census_judge(const struct census *census, uint64_t address,
                                 const char *type_name);
