// Images are the files besides ELF modules whose mapped parts a snapshot carries, because a dump
// cannot be read without them: assemblies, precompiled code, and archives of classes. A zeroed set
// is empty.
#pragma once

#include "core/program/program.h"

struct snapshot_images {
    struct map by_path;
    struct arena arena;
    VECTOR(struct snapshot_image *) all;
};

void snapshot_images_deinit(struct snapshot_images *images);

// This adds the images that the process has mapped at present.
struct error *snapshot_images_find(struct snapshot_images *images, struct program *program)
    MUST_CHECK;

// This says whether the mapping is of an image. The bytes in `file` last as long as the set. They
// are empty if the file at the image's path is no longer the one that the process mapped.
bool snapshot_images_have(const struct snapshot_images *images, const struct mapping *mapping,
                          struct bytes *file);
