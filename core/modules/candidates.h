// Candidates are the paths at which a file may be, in the order in which they are tried.
#pragma once

#include "core/modules/module.h"

struct candidates {
    VECTOR(const char *) paths;
    struct arena arena;
};

void candidates_deinit(struct candidates *candidates);

#define add_candidate(candidates, ...)                                                             \
    vector_push(&(candidates)->paths, ALLOCATED(arena_format(&(candidates)->arena, __VA_ARGS__)))

// This adds a name in the folder of another file, which may be NULL.
struct error *add_beside(struct candidates *candidates, const char *neighbour, const char *prefix,
                         const char *name) MUST_CHECK;

// This adds the places where a file ends up when someone copies it along with a dump.
struct error *add_moved(struct candidates *candidates, const struct modules *modules,
                        const char *name) MUST_CHECK;

bool candidate_is_repeated(const struct candidates *candidates, size_t place);
