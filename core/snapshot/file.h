// A snapshot's bytes go to a sparse file, a compressed one, or a stream. Writing takes a bounded
// amount of memory, the kernel's cache of the file included. A zeroed snapshot_file is closed.
#pragma once

#include "core/base/bytes.h"
#include "core/files/new_file.h"
#include "core/formats/packed/seek_table.h"
#include "core/program/program.h"
#include "core/trace/ptrace/tracer.h"

struct snapshot_destination {
    const char *path; // The path is NULL if the snapshot goes to the stream.
    int stream;
    bool compresses; // The compression is zstd.
    uint64_t keep;   // This many files remain, at least one; the older ones get numbered names.
};

struct snapshot_file {
    struct snapshot_destination destination;
    struct progress *progress;
    const struct tracer *tracer;
    struct new_file file;
    int descriptor;
    bool is_pipe;
    bool is_in_memory;
    struct ZSTD_CCtx_s *compressor;
    uint8_t *compressed; // This is the compressor's buffer for output.
    seek_table frames;   // The last place is where the frame in hand began.
    uint64_t phase;      // Frames should end so far after a multiple of their size.

    uint64_t memory_allowed;
    uint64_t position; // A sequential file has been written up to this offset.
    atomic_uint_fast64_t stored;
    atomic_uint_fast64_t cached;
};

struct error *snapshot_file_init(struct snapshot_file *file,
                                 const struct snapshot_destination *destination,
                                 uint64_t memory_allowed, const struct program *program) MUST_CHECK;
void snapshot_file_deinit(struct snapshot_file *file);

// One thread must write a sequential file from start to end, and its holes are written as zeros.
static inline bool snapshot_file_is_sequential(const struct snapshot_file *file)
{
    return !file->destination.path || file->destination.compresses;
}

// This says which address the bytes at an offset have. Frames then end at round addresses, as a
// heap's regions do, so that few must be unpacked for two regions.
void snapshot_file_align(struct snapshot_file *file, uint64_t offset, uint64_t address);

struct error *snapshot_file_write(struct snapshot_file *file, uint64_t offset, struct bytes bytes)
    MUST_CHECK;

// The file appears at its path only when this succeeds.
struct error *snapshot_file_finish(struct snapshot_file *file, uint64_t size) MUST_CHECK;
