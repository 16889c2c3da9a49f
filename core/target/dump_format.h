// A dump format is one kind of file that can be a target. core/lifecycle/dump_formats.c lists them.
#pragma once

#include "core/base/progress.h"
#include "core/files/mapped_file.h"
#include "core/target/target.h"

// A dump file has a dump's bytes, unpacked and mapped. Those of a compressed snapshot are there
// only once dump_file_require() or dump_file_stream() has given them.
struct dump_file {
    const char *path;
    int descriptor; // It is -1 once the file is closed, or has been taken.
    struct mapped_file mapped;
    struct framed_file *frames; // This is NULL for any other, and else owns the mapping.
    bool is_unverified;         // Its compressed stream ended before the checksum.
};

// The dump may be packed; see core/formats/packed/unpack.h. The path is not copied.
struct error *dump_file_init(struct dump_file *file, const char *path, struct progress *progress)
    MUST_CHECK;
void dump_file_deinit(struct dump_file *file);

// This moves the file into the result, and leaves the original closed.
struct dump_file dump_file_take(struct dump_file *file);

// The part lies in the mapped file.
struct error *dump_file_require(const struct dump_file *file, struct bytes part) MUST_CHECK;

// The window points into the mapped file, and this may shorten it. If it is streamed, this makes it
// a copy of the first piece of those bytes instead.
struct error *dump_file_stream(const struct dump_file *file, struct window *window) MUST_CHECK;

// The range's bytes lie in the mapped file, from `bytes` on. This gives its first part that is no
// hole. Where the file system cannot say, every byte counts as stored.
struct address_range dump_file_find_stored(const struct dump_file *file, const uint8_t *bytes,
                                           struct address_range range);

struct dump_format {
    const char *name; // This is the `format` of `info`.
    bool (*matches)(struct bytes start);

    // This takes the file, and reads no more than its headers. It sets the result as soon as there
    // is a target, so that the caller destroys that after a failure.
    struct error *(*open)(struct dump_file *file, struct progress *progress,
                          struct target **result);
};
