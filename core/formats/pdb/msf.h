// A PDB is a multi-stream file (MSF): numbered streams, each scattered over blocks of one size.
#pragma once

#include "core/base/arena.h"
#include "core/base/bytes.h"
#include "core/base/map.h"

struct msf_stream {
    const uint8_t *blocks; // These are the 32-bit numbers of its blocks.
    struct bytes bytes;    // The data are NULL until the stream is read.
};

struct msf {
    struct bytes bytes;
    const char *path;
    struct arena arena;
    uint32_t block_size;
    uint32_t stream_count;
    struct msf_stream *streams;
    struct map copies; // These are the parts of streams that lie in blocks which are apart.
};

// This reads the directory. The bytes and the path must outlive the file.
struct error *msf_init(struct msf *msf, struct bytes bytes, const char *path) MUST_CHECK;
void msf_deinit(struct msf *msf);

// The bytes last as long as the file. A stream that does not exist is empty.
struct error *msf_read(struct msf *msf, uint64_t number, struct bytes *bytes) MUST_CHECK;

// This gives `size` bytes of a stream without reading the rest, or none if it ends before that.
struct error *msf_read_part(struct msf *msf, uint16_t number, uint32_t offset, uint16_t size,
                            struct bytes *bytes) MUST_CHECK;

// This gives no more of a stream than its first block has, and copies nothing.
struct bytes msf_peek(const struct msf *msf, uint64_t number);

// `part` is what is wrong with the file, as in "its list of modules".
struct error *msf_damaged(const struct msf *msf, const char *part) MUST_CHECK
    __attribute__((returns_nonnull));
