// A survey has a process's objects as they were at one pause, and tells afterwards which of them a
// root reached. It holds all that it needs, so the process may run on meanwhile.
#pragma once

#include "core/base/partial.h"
#include "core/program/program.h"

// A zeroed survey is empty.
struct survey {
    uint64_t time_ns;        // The process stood still at this time, between two collections.
    uint64_t pause_ns;       // It was paused for so long.
    struct cell collections; // This is the figure of that name in the runtime's meter.
    struct partial omissions;

    struct heap *heap;
    struct graph *graph;
    const char **type_names;
    uint64_t *reached; // This has a bit for each node.
};

void survey_deinit(struct survey *survey);

#define AUTO_SURVEY CLEANUP(survey_deinit)

// This pauses the process at rest, reads it, and lets it go untraced, whatever fails.
struct error *survey_take(struct survey *survey, struct program *program) MUST_CHECK;

// This only reads a process that is paused at rest. The caller sets `pause_ns`.
struct error *survey_read(struct survey *survey, struct program *program) MUST_CHECK;

// This does the rest of the work, which needs no pause, unless that is done. The survey can then be
// asked.
struct error *survey_mark(struct survey *survey, struct progress *progress) MUST_CHECK;

enum survey_verdict {
    SURVEY_REACHABLE,
    SURVEY_UNREACHABLE,
    SURVEY_ABSENT, // No object of that type began at the address.
};

// Any type will do if the name is NULL.
enum survey_verdict survey_judge(const struct survey *survey, uint64_t address,
                                 const char *type_name);
