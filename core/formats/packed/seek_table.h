// A seek table lists the frames of a zstd file, so that each can be unpacked alone. It is the one
// of zstd's seekable format: a last frame, which `zstd -d` skips.
#pragma once

#include "core/base/bytes.h"
#include "core/base/text.h"
#include "core/base/vector.h"

struct frame_place {
    uint64_t start; // The frame's bytes begin here once the file is unpacked.
    uint64_t packed_start;
};

// The last place is where the last frame ends.
typedef VECTOR(struct frame_place) seek_table;

// The table stays empty unless the file ends with one that accounts for all its other bytes.
struct error *seek_table_read(struct bytes file, seek_table *table) MUST_CHECK;

void text_append_seek_table(struct text *text, const seek_table *table);
