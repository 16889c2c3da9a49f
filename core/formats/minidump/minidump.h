// A minidump is a header, a directory of streams, and data that the streams point to by their
// offsets in the file. These functions find all of that in as much of a file as there is.
#pragma once

#include "core/base/text.h"
#include "core/formats/minidump/records.h"

#define MINIDUMP_CUT_OFF_REMEDY "copy it again, or check the free disk space where it was written"

struct minidump {
    struct bytes file;
    struct minidump_header header;
    struct bytes streams[STREAM_TYPE_COUNT]; // Each is empty if the file lacks it.
    uint64_t extent; // The file is at least this long, by all that has been looked up in it.
};

// A list has the entries of a stream, as far as the file holds them whole.
struct minidump_list {
    const uint8_t *entries;
    size_t entry_size;
    uint64_t count;
};

bool minidump_matches(struct bytes start);

// This reads the directory. The file must match.
struct error *minidump_init(struct minidump *dump, struct bytes file) MUST_CHECK;

// Unless the dump is of a 64-bit process of Windows on x86-64, this says what it is instead.
struct error *minidump_require_x64(struct minidump *dump, const char *path) MUST_CHECK;

// This gives as many of these bytes as the file has, and adds them to the extent.
struct bytes minidump_bytes(struct minidump *dump, uint64_t offset, uint64_t size);

// This copies the start of a stream. The result is false if the stream is shorter.
bool minidump_read(const struct minidump *dump, enum stream_type type, size_t size, void *record);

// The list is empty if its entries are smaller than `entry_size`.
struct minidump_list minidump_list(const struct minidump *dump, enum stream_type type,
                                   size_t entry_size);

// This copies each entry of a stream in turn into `entry`, a variable of the entries' type.
#define minidump_each(entry, dump, type)                                                           \
    for (struct minidump_list list_ = minidump_list(dump, type, sizeof(entry));                    \
         list_.count > 0 && memcpy(&(entry), list_.entries, sizeof(entry));                        \
         list_.count--, list_.entries += list_.entry_size)

// This appends the string at an offset as UTF-8.
void minidump_append_string(struct minidump *dump, uint64_t offset, struct text *text);

// This adds the bytes of all the dumped memory to the extent.
void minidump_measure_memory(struct minidump *dump);
