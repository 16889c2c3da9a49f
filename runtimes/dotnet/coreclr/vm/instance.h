// This file defines the state of the CoreCLR plugin for one target.
#pragma once

#include "runtimes/common/published.h"
#include "runtimes/common/thread_table.h"
#include "runtimes/dotnet/coreclr/vm/processor.h"
#include "runtimes/dotnet/coreclr/vm/rows.h"
#include "runtimes/dotnet/gc/gc.h"
#include "runtimes/dotnet/library/object_layout.h"

enum {
    CLR_OLDEST_IN_TABLES = 8,
    CLR_NEWEST_KNOWN = 11,
    CLR_NEWEST_KNOWN_ON_WINDOWS = 10,
    CLR_NEWEST_KNOWN_ON_ARM64 = 10,
};

// A cache has what is known of the runtime's structures, by their addresses. What an assembly may
// take with it when it is unloaded, or change as it grows, goes in `passing`, which is forgotten
// whenever the process runs.
struct clr_cache {
    struct map lasting;
    struct map passing;
};

struct coreclr {
    struct dotnet_gc gc; // This must be the first member; gc/gc.h says why.
    struct program *program;
    struct target *target;
    const struct clr_system *system;
    const struct clr_processor *processor;
    struct module *module; // The module is NULL while a host has yet to load the runtime.
    struct arena arena;

    unsigned version; // The version is 0 until it is known.
    const char *full_version;
    struct published published; // A key is "Type.Field" or a global's name.
    struct layout layout;
    uint64_t free_type;
    uint64_t string_type;

    // Each of these is built on first use.
    struct clr_cache assemblies;
    struct clr_cache types;
    struct clr_cache method_names;
    struct clr_cache signatures;
    struct clr_cache frame_sources;
    const struct error *refused_pdb; // This is the first problem with a PDB, which owns it.
    VECTOR(struct assembly *) opened_assemblies;
    bool has_unproven_assembly;
    struct map value_types;
    struct clr_statics *statics;
    struct clr_contexts *contexts;
    struct monitor_code *monitor_code;
    struct thread_table threads;
};

static inline void *clr_cache_get(const struct clr_cache *cache, uint64_t address)
{
    void *found = map_get(&cache->lasting, address);
    return found ? found : map_get(&cache->passing, address);
}

static inline struct error *clr_cache_put(struct clr_cache *cache, uint64_t address, void *value,
                                          bool is_passing)
{
    return map_put(is_passing ? &cache->passing : &cache->lasting, address, value);
}

// Patches of .NET 6 and 7 changed what cannot be checked, so only the last of each is known.
static inline bool clr_is_unknown_version(const struct coreclr *clr)
{
    bool is_linux = target_system(clr->target) == SYSTEM_LINUX;
    if (!clr->full_version)
        return false;
    if (clr->version >= CLR_OLDEST_IN_TABLES)
        return clr->version >
               (is_linux ? clr->processor->newest_known : CLR_NEWEST_KNOWN_ON_WINDOWS);
    return !is_linux || !(string_equal(clr->full_version, "6.0.36") ||
                          string_equal(clr->full_version, "7.0.20"));
}

// .NET 8 gave the runtime a tree of its ranges of code, and monitors their holders' own ids.
static inline bool clr_is_before_8(const struct coreclr *clr)
{
    return clr->version < 8;
}

// .NET 9 gave each type its own statics, and simplified types' records.
static inline bool clr_is_before_9(const struct coreclr *clr)
{
    return clr->version < 9;
}

// .NET 11 moved monitors and waits into managed code, and changed several records' meanings.
static inline bool clr_is_before_11(const struct coreclr *clr)
{
    return clr->version < 11;
}

// On Windows an assembly is a module too, and the runtime has to be asked about its code.
static inline bool clr_is_native_code(const struct coreclr *clr, uint64_t address)
{
    const struct module *module = modules_at(program_modules(clr->program), address);
    return module && !module_has_managed_code(module);
}

// This follows one of the runtime's pointer variables.
static inline struct error *clr_read_global(struct coreclr *clr, size_t row, uint64_t *value)
{
    return layout_read_word(&clr->layout, row, 0, value);
}
