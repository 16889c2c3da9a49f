// Every root of a heap: those that the runtime reports, and the possible ones on stacks.
#pragma once

#include "core/api/heap.h"
#include "core/heap/walk/heap.h"

struct roots {
    VECTOR(struct root) all; // by kind, then by name (on stacks, by thread), then by object
    struct partial omissions;
    struct map names;
    struct arena arena;
};

// The heap must be walkable.
struct error *roots_create(struct heap *heap, struct roots **result) MUST_CHECK;
void roots_destroy(struct roots *roots);

// As commands spell it: "static", "thread-static". NULL past the last kind.
const char *root_kind_name(enum root_kind kind);
