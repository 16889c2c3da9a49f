// This file defines the state of the Native AOT plugin for one target.
#pragma once

#include "runtimes/common/published.h"
#include "runtimes/common/thread_table.h"
#include "runtimes/dotnet/gc/gc.h"
#include "runtimes/dotnet/nativeaot/vm/rows.h"

// These are the rows that reading a MethodTable needs. They are resolved once, beforehand, because
// the heap's workers read types too.
struct method_table_format {
    uint64_t flags;
    uint64_t base_size;
    uint64_t related;
    uint64_t vtable_slots;
    uint64_t interfaces;
    uint64_t vtable;
    uint64_t fixed_slots;
    uint64_t has_pointers;
    uint64_t has_optional_fields;
    uint64_t arity;
};

struct nativeaot {
    struct dotnet_gc gc; // It comes first, as gc/gc.h requires.
    struct program *program;
    struct target *target;
    struct module *module;
    const struct aot_system *system;
    const struct aot_processor *processor;
    struct arena arena;

    // A module has one of these two, unless the dump lacks its page.
    uint64_t debug_header;
    uint64_t descriptor;
    bool has_started;
    unsigned version;        // It is from 8 to 11, or 0 until it is known.
    bool is_unknown_version; // If this is set, `version` is the nearest known one.
    const char *full_version;
    struct published published; // Its keys are "Type.field" or a global's name.
    struct layout layout;

    struct method_table_format format;
    uint64_t free_type;
    uint64_t type_manager_cell;        // Every type of the module points to this cell.
    struct address_range managed_code; // It is empty until functions.c needs it.

    // Each of these is built on first use, by the file that is named after it.
    struct metadata *metadata;
    struct type_names *type_names;
    struct method_names *method_names;
    struct unmangler *unmangler;
    struct statics *statics;
    struct thread_table threads;
    struct map shapes;
};
