// Which bytes of a paused process go where in its snapshot. Planning reads the page tables, not the
// pages, so that a page which was never touched stays that way.
#pragma once

#include "core/program/program.h"
#include "core/snapshot/images.h"
#include "core/target/elf_core/core_writer.h"

// No piece of the process is larger, so that pieces share out evenly among workers.
#define LARGEST_PIECE MIB

// Bytes to copy: from the process's memory, or from a file that is mapped here.
struct piece {
    uint64_t offset; // from the end of the headers
    uint64_t size;
    uint64_t address;
    const uint8_t *bytes; // NULL until a piece of the process has been buffered
};

struct snapshot_plan {
    struct core_plan core;
    VECTOR(struct piece) from_process;
    VECTOR(struct piece) from_files;
    struct snapshot_images images;
    bool has_holes; // the file can leave zeros out by itself
    uint64_t page_size;
    uint64_t size; // of all that follows the headers
};

// Loads the files and the names that planning needs, so that the pause is short. It decides
// nothing, since the process may change until it is paused.
struct error *snapshot_plan_init(struct snapshot_plan *plan, struct program *program) MUST_CHECK;
void snapshot_plan_deinit(struct snapshot_plan *plan);

struct error *snapshot_plan_fill(struct snapshot_plan *plan, struct program *program) MUST_CHECK;
