// This file unpacks the members of a gzip file on all processors. `jcmd GC.heap_dump -gz` writes
// one for each megabyte. No member says how long it is, so each place that looks like the start of
// one is tried, and only those count that the one before leads to.
#pragma once

#include "core/base/text.h"
#include "core/base/vector.h"

struct gzip_member {
    uint64_t start;
    uint64_t
        end; // It is 0 unless a whole member of a modest size is here, with the right checksum.
    struct text contents;
};

// A zeroed record, with its file set, is at the file's start.
struct gzip_members {
    struct bytes file;
    uint64_t offset; // All before this has been given.
    VECTOR(struct gzip_member) batch;
    size_t next;
};

void gzip_members_deinit(struct gzip_members *members);

// This gives the contents of the next member that has any, which last until the next call. They are
// empty at the end, and at anything but such a member. The caller then goes on from the offset.
struct error *gzip_members_next(struct gzip_members *members, struct bytes *contents) MUST_CHECK;
