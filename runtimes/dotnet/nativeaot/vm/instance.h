// The state of the Native AOT plugin for one target.
#pragma once

#include "runtimes/common/published.h"
#include "runtimes/common/thread_table.h"
#include "runtimes/dotnet/gc/gc.h"
#include "runtimes/dotnet/nativeaot/vm/rows.h"

// The rows that reading a MethodTable needs, resolved once: heap workers read types too.
struct method_table_format {
    uint64_t flags;
    uint64_t base_size;
    uint64_t related;
    uint64_t vtable_slots;
    uint64_t interfaces;
    uint64_t vtable;
    uint64_t has_pointers;
    uint64_t has_optional_fields;
    uint64_t arity;
};

struct nativeaot {
    struct dotnet_gc gc; // first; see gc.h
    struct program *program;
    struct target *target;
    struct module *module;
    struct arena arena;

    uint64_t debug_header;
    bool has_started;
    unsigned version;        // 8, 9 or 10; 0 until it is known
    bool is_unknown_version; // then `version` is the nearest known one
    const char *full_version;
    struct published published; // by "Type.field" or a global's name
    struct layout layout;

    struct method_table_format format;
    uint64_t free_type;
    uint64_t type_manager_cell; // what every type of the module points to

    // Each is built on first use, by the file of its name.
    struct metadata *metadata;
    struct type_names *type_names;
    struct method_names *method_names;
    struct unmangler *unmangler;
    struct statics *statics;
    struct thread_table threads;
    struct map shapes;
};
