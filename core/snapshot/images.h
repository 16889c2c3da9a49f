// The files besides ELF modules whose mapped parts a snapshot carries, because a dump cannot be
// read without them: assemblies, precompiled code, and archives of classes. A zeroed set is empty.
#pragma once

#include "core/program/program.h"

struct snapshot_images {
    struct map by_path;
    struct arena arena;
    VECTOR(struct snapshot_image *) all;
};

void snapshot_images_deinit(struct snapshot_images *images);

// Adds those that the process has mapped now.
struct error *snapshot_images_find(struct snapshot_images *images, struct program *program)
    MUST_CHECK;

// Whether the mapping is of one. Its bytes are empty if the file at its path is no longer the one
// that the process mapped. They last as long as the set.
bool snapshot_images_have(const struct snapshot_images *images, const struct mapping *mapping,
                          struct bytes *file);
