// The facet that says which runtime a target has, and how it was set up.
#pragma once

#include "core/api/layout.h"
#include "core/base/cell.h"

struct runtime_description {
    const char *title; // as people call it: ".NET Native AOT"
    const char *version;
    const char *collector;
    struct module *module;       // the one whose debug file describes the runtime
    const char *debug_file_adds; // NULL if the plugin does as well without that file

    // The plugin has no layout for this version, and tries its nearest. Core then checks a sample
    // of the heap before it reads any, and warns.
    bool is_unknown_version;

    bool has_unproven_module; // among the managed modules that have been read so far

    // It says why the first debug file that was found for a managed module cannot be used.
    const struct error *refused_debug_file;

    // What `frame_sources` gives follows from the address alone, so it can be asked for later.
    bool addresses_tell_sources;
};

// As the target's runtime saw it.
struct machine {
    struct cell physical_memory;
    struct cell memory_limit; // what the runtime allows itself
    struct cell limited_by;
    struct cell cpu_count;
};

typedef struct error *setting_visitor(void *context, const struct named_cell *setting);

// This gives what `describe` says, or a description of native code if there is no such hook.
void program_describe(const struct program *program, struct runtime_description *description);

struct setup_facet {
    uint32_t size; // It is sizeof(struct setup_facet), as the plugin was compiled.

    // This runs once, after `detect`, and checks that the runtime can be read. After a failure core
    // calls only `describe`, `next_start_up_stop`, `salvage` and `close`.
    struct error *(*resolve)(void *instance);

    // This says which runtime it is. It is called after every command, so it must be quick.
    void (*describe)(void *instance, struct runtime_description *description);

    // This visits every row of the plugin's layouts, for the command `layout`.
    struct error *(*layout)(void *instance, layout_visitor *visit, void *context);

    // This gives the memory and the processors that the runtime believes it has.
    struct error *(*machine)(void *instance, struct machine *machine);

    // This visits each of the runtime's settings, with the value that is in force.
    struct error *(*settings)(void *instance, setting_visitor *visit, void *context);
};
