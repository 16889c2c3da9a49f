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
};

// This gives the bytes of the target's file, unpacked. They last as long as the target.
struct bytes target_file(const struct target *target);
