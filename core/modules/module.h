// The programs and libraries loaded in a target. Listing them reads the target's memory alone; a
// module's files, symbols and DWARF are each found on first use. A file whose build ID differs from
// the one in the target is never used.
#pragma once

#include <pthread.h>

#include "core/api/modules.h"
#include "core/base/map.h"
#include "core/base/progress.h"
#include "core/files/mapped_file.h"
#include "core/formats/dwarf/debug_info.h"
#include "core/formats/elf/elf_file.h"
#include "core/target/target.h"

// Where to look for files. The strings must outlive the modules.
struct search_paths {
    const char *executable; // given by the user; may be NULL
    const char *sysroot;    // may be NULL
    const char *const *debug_dirs;
    size_t debug_dir_count;
};

// The outcome of looking for one file.
struct file_search {
    bool done;
    struct elf_file *file;
    const char *mismatch; // a file of the right name, from another build
    const char *tried;    // each path, on a line of its own
};

struct module {
    uint64_t start;
    uint64_t end;
    uint64_t bias; // run-time address less link-time address
    const char *name;
    const char *path; // as the target knows it; NULL for the vDSO
    struct bytes build_id;
    bool was_deleted; // or replaced, so that its path is now another file's
    bool is_program;  // and no library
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
    VECTOR(struct module) all; // in address order
    struct module *executable; // NULL if the target does not say
    struct arena arena;
    struct map data_files;  // path to mapped_file, for mapped files that are not modules
    struct map found_files; // the same, for modules_find_data_file()
    pthread_mutex_t lock;   // heap workers may be the first to need a file
};

// The module's own file. The error says what was wanted and how to supply it.
struct error *module_binary(struct module *module, struct elf_file **result) MUST_CHECK;

// The file with its DWARF, which may be the binary; NULL if there is none.
struct elf_file *module_debug_file(struct module *module);

void text_append_build_id(struct text *text, struct bytes build_id);
