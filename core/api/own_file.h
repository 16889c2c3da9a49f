// This facet reads a file that a runtime writes by itself, such as a heap dump or a recording. Such
// a target has no modules, no registers, and no memory but what its plugin gives it.
#pragma once

#include "core/api/target.h"

// A plugin that has this facet is asked to `detect` only the files that it matches.
struct file_facet {
    uint32_t size; // It is sizeof(struct file_facet), as the plugin was compiled.

    const char *format; // This is the `format` of `info`.

    // This ends the message of a command that the format cannot answer. It says what the format
    // has, and which input would have the rest.
    const char *lack;

    // This tells the format by a file's first bytes. It is called without an instance.
    bool (*matches)(struct bytes start);

    // The runtime may write the format as a folder of such files, which are then one target.
    bool comes_as_folder;
};

// This gives the bytes of the target's file, unpacked. They last as long as the target.
struct bytes target_file(const struct target *target);

// This is like target_window(), with offsets in that file for addresses.
struct error *target_file_window(struct target *target, uint64_t offset, uint64_t size,
                                 struct window *window) MUST_CHECK;

// This points the window at up to `size` bytes from its address, and at least one. It is called on
// several threads at once.
typedef struct error *memory_supplier(void *context, uint64_t size, struct window *window);

// A plugin tells its target what it has found in the file. Each member is NULL if the file lacks
// it, and must otherwise last as long as the instance.
struct file_contents {
    memory_supplier *memory;
    void *context;
    const char *command_line;
    const char *architecture; // These two are as `info` shows them.
    const char *system;
};

void target_set_contents(struct target *target, const struct file_contents *contents);

// This adds a thread that has no registers. Its frames come from the hook `listed_frames`.
struct error *target_add_listed_thread(struct target *target, uint64_t id) MUST_CHECK;

// A folder has several files, in the order of their names, and some may be empty.
size_t target_file_count(const struct target *target);
struct bytes target_file_at(const struct target *target, size_t index);
