// This is all that a plugin includes. A plugin describes one runtime, and core analyses it. One
// outside this tree defines `coredig_plugin`, and can do all that a built-in one can.
//
// These rules hold for every hook, unless its own comment says otherwise:
// - It may be NULL, as may a whole facet. A command that needs it then says that it is not offered.
// - It is called on the thread that runs commands, while no other thread is in its instance. A
//   visitor or a function of core's that it calls may call other hooks in turn.
// - A process is paused during the call, unless the command is one that follows it as it runs.
// - A string that it returns must live as long as the instance. One that it gives to a visitor
//   need only last for that visit.
// - It returns a visitor's error at once and unchanged, since that may only mean "enough".
// - What it reads from the target is untrusted, so it bounds every length and every chain.
#pragma once

#include "core/api/arm64.h"
#include "core/api/collector.h"
#include "core/api/events.h"
#include "core/api/hangs.h"
#include "core/api/live.h"
#include "core/api/machine_code.h"
#include "core/api/objects.h"
#include "core/api/own_file.h"
#include "core/api/pe.h"
#include "core/api/recorder.h"
#include "core/api/setup.h"
#include "core/api/x86_64.h"
#include "core/base/clock.h"
#include "core/base/unicode.h"
#include "core/base/varint.h"

// This rises whenever a plugin must be rebuilt. New hooks do not raise it: they go at the end of
// their table, whose `size` says how many a plugin knows of.
enum {
    RUNTIME_INTERFACE_VERSION = 6
};

struct runtime {
    uint32_t size; // It is sizeof(struct runtime), as the plugin was compiled.
    uint32_t interface_version;
    const char *name;

    // This makes an instance for one target, or leaves it NULL if the target does not have this
    // runtime. A process may be running. Every plugin has this hook and the next.
    struct error *(*detect)(struct program *program, void **instance);
    void (*close)(void *instance);

    // This lists the regions and their gaps, in any order. A heap needs this hook and the next two.
    struct error *(*map_heap)(void *instance, struct heap_map *map);

    // This fills in the type that has `type->id`, and allocates from the arena. It must fail if
    // that is no type's id, since core tries arbitrary words after damage. It is called on any of
    // the walk's threads, on one at a time, while the others are in `scan`.
    struct error *(*describe_type)(void *instance, struct arena *arena, struct heap_type *type);

    // This appends up to `limit` objects to each lane, and returns as soon as one lane cannot go
    // on. It is called on several threads at once.
    void (*scan)(void *instance, const struct type_cache *types, struct scan_lane *lanes,
                 size_t lane_count, size_t limit);

    // This names a type. It leaves the name NULL if the runtime has none for the type.
    struct error *(*name_type)(void *instance, const struct heap_type *type, const char **name);

    // This visits every root but those on stacks. One that cannot be read makes the result partial.
    struct error *(*roots)(void *instance, struct heap *heap, root_visitor *visit, void *context,
                           struct partial *partial);

    const struct setup_facet *setup;
    const struct objects_facet *objects;
    const struct code_facet *code;
    const struct collector_facet *collector;
    const struct threads_facet *threads;
    const struct hangs_facet *hangs;
    const struct live_facet *live;
    const struct file_facet *file;
    const struct events_facet *events;
    const struct recorder_facet *recorder;
};

extern const struct runtime coredig_plugin;

// These give the table that claimed the target, and its instance, to code that plugins share.
const struct runtime *program_runtime(const struct program *program);
void *program_instance(const struct program *program);
