// This file reads an assembly's PE image in the target. Most dumps leave out the parts that never
// change, and then they come from the assembly's file.
#pragma once

#include "runtimes/dotnet/coreclr/vm/instance.h"

struct image {
    uint64_t size;
    struct address_range metadata;
    uint64_t debug_directory;
    bool is_flat; // The image lies in memory as it does in its file.
};

struct error *image_read_headers(struct coreclr *clr, uint64_t base, struct image *image)
    MUST_CHECK;

struct error *image_open(struct coreclr *clr, uint64_t base, bool is_flat, struct pe_image *headers)
    MUST_CHECK;

// This says whether image_span() turns to a file that nothing has shown to be the right one.
bool image_is_from_data_file(const struct coreclr *clr, uint64_t address, uint64_t size);

// These two are only for parts that the loader does not change. They do not check that the file is
// of the right build.
struct error *image_span(struct coreclr *clr, uint64_t address, uint64_t size,
                         struct window *window) MUST_CHECK;
struct error *image_read(struct coreclr *clr, uint64_t address, size_t size, void *buffer)
    MUST_CHECK;

// These two are image_read() for those who take a function.
struct error *image_read_memory(void *context, uint64_t address, size_t size, void *buffer)
    MUST_CHECK;
struct pe_memory image_memory(struct coreclr *clr);

// This reads one of ReadyToRun's numbers of variable length, and moves the address past it.
struct error *image_take_number(struct coreclr *clr, uint64_t *address, uint32_t *number)
    MUST_CHECK;

enum image_match {
    IMAGE_UNPROVEN, // The dump lacks the bytes to compare.
    IMAGE_SAME,
    IMAGE_DIFFERENT,
};

// This compares a part of an image in the dump with the same part of its file.
struct error *image_compare(struct coreclr *clr, uint64_t address, uint64_t size,
                            enum image_match *match) MUST_CHECK;

// This compares the compiler's stamp in the dump with the one in the file.
struct error *image_compare_stamp(struct coreclr *clr, uint64_t base, enum image_match *match)
    MUST_CHECK;
