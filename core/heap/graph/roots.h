// This file gathers every root of a heap: those that the runtime reports, and the possible ones on
// stacks.
#pragma once

#include "core/api/heap.h"
#include "core/heap/walk/heap.h"

struct roots {
    // The roots are sorted by kind, then by name (on stacks, by thread), and then by object.
    VECTOR(struct root) all;

    // This maps objects to the statics that hold them, for classes that can be unloaded.
    struct map dependent_statics;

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

// This gives the static by which one object, such as a class that can be unloaded, holds another.
// The result is NULL if there is none.
const struct root *roots_dependent_static(const struct roots *roots, uint64_t from, uint64_t to);

// A JVM's thread is a root of the kind ROOT_THREAD_STATIC, and holds its Thread object.
static inline bool root_is_thread(const struct root *root)
{
    return root->kind == ROOT_THREAD_STATIC && string_starts_with(root->name, "thread ");
}
