// This file writes a live process as a sparse ELF core, between collections. The core carries the
// process's binaries and its runtime's debug file, so it opens anywhere. The file appears whole or
// not at all.
#pragma once

#include "core/program/program.h"
#include "core/snapshot/file.h"

struct snapshot_options {
    struct snapshot_destination destination;
    bool stream; // The snapshot is written during the pause even if there is room to buffer it.
    bool stay_paused;
};

struct snapshot_result {
    uint64_t size;
    uint64_t stored;   // This many bytes are on disk.
    uint64_t buffered; // This much of the process's memory was written after the pause.
    uint64_t streamed; // This much of it was written during the pause.
    uint64_t pause_ns;
};

// This checks that the file can be made, and loads what a snapshot needs, so that a later one
// begins at once.
struct error *snapshot_prepare(struct program *program, const struct snapshot_options *options)
    MUST_CHECK;

struct error *snapshot_write(struct program *program, const struct snapshot_options *options,
                             struct snapshot_result *result, struct partial *partial) MUST_CHECK;
