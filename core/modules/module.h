// Modules are the programs and libraries loaded in a target. Listing them reads the target alone; a
// module's files, symbols and debug data are each found on first use. A file of another build than
// the one in the target is never used.
#pragma once

#include <pthread.h>

#include "core/api/modules.h"
#include "core/base/map.h"
#include "core/base/progress.h"
#include "core/files/mapped_file.h"
#include "core/formats/debug/debug_data.h"
#include "core/target/target.h"

// These say where to look for files. The strings must outlive the modules.
struct search_paths {
    const char *executable; // The user gave this path. It may be NULL.
    const char *sysroot;    // It may be NULL.
    const char *const *debug_dirs;
    size_t debug_dir_count;
};

// This is a module's binary or its debug file, which the module's image format has opened.
struct module_file {
    const char *path; // It is the dump's, for a file that the dump carries.
    struct bytes bytes;
    const char *debug_format; // It reads "dwarf" or "pdb", and is NULL if there are no debug data.
    void *opened;             // This is the image format's own.
};

// This is the outcome of looking for one file.
struct file_search {
    bool done;
    const struct module_file *file;
    const char *mismatch;  // This file has the right name, but is from another build.
    const char *shortfall; // This says why a file of the right name is unusable, or lacks types.
    const char *tried;     // Each path that was tried is on a line of its own.
};

struct module {
    uint64_t start;
    uint64_t end;
    uint64_t bias; // It is the run-time address less the link-time address.
    const char *name;
    const char *path; // This is the path as the target knows it, or NULL for the vDSO.
    struct bytes build_id;
    const char *version;   // It is NULL if neither the dump nor the image says.
    bool has_managed_code; // Its code may be one that a runtime describes, and no debug file.
    bool was_deleted;      // The file was deleted or replaced, so its path may be another file's.
    bool is_program;       // The module is a program, and not a library.
    struct modules *owner;

    // Other things are mapped in these gaps between its segments, even other modules.
    const struct address_range *gaps;
    size_t gap_count;

    struct loaded_image image;

    struct file_search binary;
    struct file_search debug;
    // Each is built on first use, and module_list.c destroys them.
    struct symbol_table *symbols;
    struct debug_data *debug_data;
    bool has_opened_debug_data;
    void *format_state; // This is the image format's own.
};

struct modules {
    const struct image_format *format;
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

// The result is the executable if that is linked statically, and may be NULL.
struct module *modules_c_library(const struct modules *modules);

// This gives the module's own file. The error says what was wanted and how to supply it.
struct error *module_binary(struct module *module, const struct module_file **result) MUST_CHECK;

// This gives the file with the module's debug data, which may be the binary, or NULL for none.
const struct module_file *module_debug_file(struct module *module);

void text_append_build_id(struct text *text, struct bytes build_id);

// This is like module_find_section(), but fails without the binary or the section.
struct error *module_require_section(struct module *module, const char *name,
                                     struct module_section *section) MUST_CHECK;

// This says whether only a runtime can describe code in the module, which is NULL for no module.
static inline bool module_leaves_to_runtime(const struct module *module)
{
    return !module || module->has_managed_code;
}
