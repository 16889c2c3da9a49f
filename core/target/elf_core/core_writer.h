// This file writes the headers and notes of an ELF core, as the kernel would for a paused process.
#pragma once

#include "core/target/elf_core/core_notes.h"
#include "core/target/target.h"

struct planned_segment {
    uint64_t start;
    uint64_t end;
    unsigned permissions;
    uint64_t offset; // The contents begin this far from the end of the headers.
    uint64_t stored; // This many bytes are written; it is 0 if the contents are left out.
    bool is_zeros;
};

// Offsets are from the end of the headers, whose size depends on the plan.
struct core_plan {
    VECTOR(struct planned_segment) segments;
    VECTOR(struct embedded_file) files;
    address_ranges resident;
    struct container_memory container;
};

// The result is a whole number of pages.
struct error *core_write_headers(const struct target *target, const struct core_plan *plan,
                                 uint64_t page_size, struct text *headers) MUST_CHECK;
