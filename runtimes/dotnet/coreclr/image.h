// An assembly's PE image in the target. Most dumps leave out the parts that never change, and then
// they come from the assembly's file.
#pragma once

#include "runtimes/dotnet/coreclr/instance.h"

struct image {
    uint64_t size;
    struct address_range metadata;
};

struct error *image_read_headers(struct coreclr *clr, uint64_t base, struct image *image)
    MUST_CHECK;

// Only for parts that the loader does not change. The file is not checked.
struct error *image_span(struct coreclr *clr, uint64_t address, uint64_t size,
                         struct window *window) MUST_CHECK;
struct error *image_read(struct coreclr *clr, uint64_t address, size_t size, void *buffer)
    MUST_CHECK;

enum image_match {
    IMAGE_UNPROVEN, // the dump lacks the image's header
    IMAGE_SAME,
    IMAGE_DIFFERENT,
};

// Compares the compiler's stamp in the dump with the one in the file.
struct error *image_compare_stamp(struct coreclr *clr, uint64_t base, enum image_match *match)
    MUST_CHECK;
