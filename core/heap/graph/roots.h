// This file gathers every root of a heap: those that the runtime reports, and the possible ones on
// stacks.
#pragma once

#include "core/api/heap.h"
#include "core/heap/walk/heap.h"

struct roots {
    // The roots are sorted by kind, then by name (on stacks, by thread), and then by object.
    VECTOR(struct root) all;

    struct partial omissions;
    struct map names;
    struct arena arena;
};

// The heap must be walkable.
struct error *roots_create(struct heap *heap, struct roots **result) MUST_CHECK;
void roots_destroy(struct roots *roots);

// This gives the name as commands spell it: "static", "thread-static". The result is NULL past the
// last kind.
const char *root_kind_name(enum root_kind kind);
