// This file reads the notes of a core dump: its threads, its signal and the files that were mapped.
#pragma once

#include "core/formats/elf/core_format.h"
#include "core/target/target.h"

// An embedded file is a program, library or debug file that a snapshot carries.
struct embedded_file {
    const char *path; // This is the path of the module that the file belongs to.
    bool is_debug_file;
    uint64_t offset;
    uint64_t size;
};

// These are what the notes say beyond that which any target has. A zeroed record is empty.
struct core_extras {
    VECTOR(struct embedded_file) files;
    address_ranges resident; // Only a snapshot records these.
    bool is_command_line_whole;
};

// This adds what one PT_NOTE segment says. The target's mappings are then the files' alone, and
// unsorted.
struct error *core_notes_read(struct target *target, struct bytes notes, struct core_extras *extras)
    MUST_CHECK;
