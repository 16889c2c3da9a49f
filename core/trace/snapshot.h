// Writes a live process as a sparse ELF core, between collections. The core carries the process's
// binaries and its runtime's debug file, so it opens anywhere. The file appears whole or not at
// all.
#pragma once

#include "core/program.h"

struct snapshot_options {
    const char *path;
    bool stream; // write during the pause even if there is room to buffer
    bool stay_paused;
};

struct snapshot_result {
    uint64_t size;
    uint64_t stored;   // on disk
    uint64_t buffered; // of the process's memory, written after the pause
    uint64_t streamed; // written during it
    uint64_t pause_ns;
};

struct error *snapshot_write(struct program *program, const struct snapshot_options *options,
                             struct snapshot_result *result, struct partial *partial) MUST_CHECK;
