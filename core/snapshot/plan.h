// A plan says which bytes of a paused process go where in its snapshot. Planning reads the page
// tables, not the pages, so that a page which was never touched stays that way.
#pragma once

#include "core/program/program.h"
#include "core/snapshot/images.h"
#include "core/target/elf_core/core_writer.h"

// No piece of the process is larger, so that pieces share out evenly among workers.
#define LARGEST_PIECE MIB

// A piece is a run of bytes to copy, from the process's memory or from a file that is mapped here.
struct piece {
    uint64_t offset; // The offset counts from the end of the headers.
    uint64_t size;
    uint64_t address;
    // For a piece of the process, this is NULL until it has a place in the buffer.
    const uint8_t *bytes;
};

struct snapshot_plan {
    struct core_plan core;
    VECTOR(struct piece) from_process;
    VECTOR(struct piece) from_files;
    struct snapshot_images images;
    bool has_holes; // The file is sparse, so it can leave zeros out by itself.
    uint64_t page_size;
    uint64_t size; // This is the size of all that follows the headers.
};

// This loads the files and the names that planning needs, so that the pause is short. It decides
// nothing, since the process may change until it is paused.
struct error *snapshot_plan_init(struct snapshot_plan *plan, struct program *program) MUST_CHECK;
void snapshot_plan_deinit(struct snapshot_plan *plan);

struct error *snapshot_plan_fill(struct snapshot_plan *plan, struct program *program) MUST_CHECK;

// This gives the most shared memory that a snapshot could hold, which has each page of it once.
struct error *snapshot_count_shared(const struct target *target, uint64_t *bytes) MUST_CHECK;
