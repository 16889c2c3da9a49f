// This facet says which runtime a target has, and how it was set up.
#pragma once

#include "core/api/layout.h"
#include "core/base/cell.h"

struct runtime_description {
    const char *title; // This is what people call the runtime, as in ".NET Native AOT".
    const char *version;
    const char *collector;
    struct module *module; // This module's debug file describes the runtime.

    // This says what that file adds, or is NULL if the plugin does as well without it.
    const char *debug_file_adds;

    // The plugin has no layout for this version, and tries its nearest. Core then checks a sample
    // of the heap before it reads any, and warns.
    bool is_unknown_version;

    bool has_unproven_module; // One of the managed modules that have been read is `is_unproven`.

    // This says why the first debug file that was found for a managed module cannot be used.
    const struct error *refused_debug_file;

    // What `frame_sources` gives follows from the address alone, so it can be asked for later.
    bool addresses_tell_sources;
};

// This describes the machine as the target's runtime saw it.
struct machine {
    struct cell physical_memory;
    struct cell memory_limit; // The runtime allows itself so much memory.
    struct cell limited_by;
    struct cell cpu_count;
};

typedef struct error *setting_visitor(void *context, const struct named_cell *setting);

// This gives what `describe` says, or a description of native code if there is no such hook.
void program_describe(const struct program *program, struct runtime_description *description);

// Each member is 0 if it is unknown.
struct process_identity {
    uint64_t mark;   // The process drew this number by chance when it started.
    uint64_t moment; // This never falls while the process runs.
};

struct setup_facet {
    uint32_t size; // It is sizeof(struct setup_facet), as the plugin was compiled.

    // This runs once for each instance, after `detect`, and checks that the runtime can be read.
    // After a failure core calls only `describe`, `next_start_up_stop`, `salvage` and `close`,
    // unless `salvage` succeeds. For a process, core tries again later with a new instance.
    struct error *(*resolve)(void *instance);

    // This says which runtime it is, by overwriting a description of native code. Core calls it
    // often, as after every command, so it must be quick.
    void (*describe)(void *instance, struct runtime_description *description);

    // This visits every row of the plugin's layouts, for the command `layout`.
    struct error *(*layout)(void *instance, layout_visitor *visit, void *context);

    // This gives the memory and the processors that the runtime believes it has.
    struct error *(*machine)(void *instance, struct machine *machine);

    // This visits each of the runtime's settings, with the value that is in force.
    struct error *(*settings)(void *instance, setting_visitor *visit, void *context);

    // This tells the process by its heap, for dumps that do not record its id.
    struct error *(*identify)(void *instance, struct process_identity *identity);
};
