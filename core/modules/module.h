// Modules are the programs and libraries loaded in a target. Listing them reads the target's memory
// alone; a module's files, symbols and DWARF are each found on first use. A file whose build ID
// differs from the one in the target is never used.
#pragma once

#include <pthread.h>

#include "core/api/modules.h"
#include "core/base/map.h"
#include "core/base/progress.h"
#include "core/files/mapped_file.h"
#include "core/formats/dwarf/debug_info.h"
#include "core/formats/elf/elf_file.h"
#include "core/target/target.h"

// These say where to look for files. The strings must outlive the modules.
struct search_paths {
    const char *executable; // The user gave this path. It may be NULL.
    const char *sysroot;    // It may be NULL.
    const char *const *debug_dirs;
    size_t debug_dir_count;
};

// This is the outcome of looking for one file.
struct file_search {
    bool done;
    struct elf_file *file;
    const char *mismatch; // This file has the right name, but is from another build.
    const char *tried;    // Each path that was tried is on a line of its own.
};

struct module {
    uint64_t start;
    uint64_t end;
    uint64_t bias; // It is the run-time address less the link-time address.
    const char *name;
    const char *path; // This is the path as the target knows it, or NULL for the vDSO.
    struct bytes build_id;
    bool was_deleted; // The file was deleted or replaced, so its path may be another file's.
    bool is_program;  // The module is a program, and not a library.
    struct modules *owner;

    struct dwarf_image image;

    struct file_search binary;
    struct file_search debug;
    struct file_search supplement;
    // Each is built on first use, and module_list.c destroys them.
    struct symbol_table *symbols;
    struct debug_info *debug_info;
    struct call_frames *call_frames;
};

struct modules {
    struct target *target;
    struct progress *progress;
    struct search_paths paths;
    VECTOR(struct module) all; // They are in address order.
    struct module *executable; // It is NULL if the target does not say.
    struct arena arena;

    // This maps the path of each mapped file that is no module to its mapped_file.
    struct map data_files;

    struct map found_files; // This does the same for modules_find_data_file().
    pthread_mutex_t lock;   // Heap workers may be the first to need a file.
};

// This gives the module's own file. The error says what was wanted and how to supply it.
struct error *module_binary(struct module *module, struct elf_file **result) MUST_CHECK;

// This gives the file with the module's DWARF, which may be the binary, or NULL if there is none.
struct elf_file *module_debug_file(struct module *module);

void text_append_build_id(struct text *text, struct bytes build_id);
