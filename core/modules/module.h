// The programs and libraries loaded in a target. Listing them reads the target's memory alone; a
// module's files, symbols and DWARF are each found on first use. A file whose build ID differs from
// the one in the target is never used.
#pragma once

#include <pthread.h>

#include "core/base/map.h"
#include "core/base/progress.h"
#include "core/files/mapped_file.h"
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

    // A compilation unit whose compiler is known to give globals wrong locations; may be NULL.
    const char *misplacing_unit;

    struct file_search binary;
    struct file_search debug;
    struct file_search supplement;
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

// Also makes the files behind the target's mappings supply the pages that it lacks.
struct error *modules_create(struct target *target, const struct search_paths *paths,
                             struct progress *progress, struct modules **result) MUST_CHECK;
void modules_destroy(struct modules *modules);

// NULL if none.
struct module *modules_at(const struct modules *modules, uint64_t address);

// Matches a file's name, or that name without its extensions: "libc" finds libc.so.6.
bool file_is_called(const char *file_name, const char *name);
struct error *modules_find(const struct modules *modules, const char *name, struct module **result)
    MUST_CHECK;

// The module at this place in the order of look-ups, where the executable is first.
struct module *modules_in_search_order(const struct modules *modules, size_t place);

// The module's own file. The error says what was wanted and how to supply it.
struct error *module_binary(struct module *module, struct elf_file **result) MUST_CHECK;

// The file with its DWARF, which may be the binary; NULL if there is none.
struct elf_file *module_debug_file(struct module *module);

// The remedy to offer when module_debug_file() is NULL and `need` depends on it.
struct error *module_lacks_debug_file(struct module *module, const char *need) MUST_CHECK;

// The whole file behind a mapping that is no module, for a caller that can tell whether it is the
// right one, and knows which parts the process never changes. It lives as long as the modules.
struct error *modules_find_data_file(struct modules *modules, const struct mapping *mapping,
                                     struct bytes *bytes) MUST_CHECK;

void text_append_build_id(struct text *text, struct bytes build_id);

// Visits each regular file that may be the one at this path of the target's: those of its name that
// came along with a dump, and then the path itself. The visitor keeps a file by zeroing it.
typedef struct error *data_file_visitor(void *context, const char *path, struct mapped_file *file);
struct error *modules_each_data_file(const struct modules *modules, const char *path,
                                     data_file_visitor *visit, void *context) MUST_CHECK;
