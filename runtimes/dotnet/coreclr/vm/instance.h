// The state of the CoreCLR plugin for one target, and the rows of its layout.
#pragma once

#include "runtimes/common/published.h"
#include "runtimes/common/thread_table.h"
#include "runtimes/dotnet/gc/gc.h"
#include "runtimes/dotnet/library/object_layout.h"

enum {
    CLR_OLDEST_KNOWN = 8,
    CLR_NEWEST_KNOWN = 10,
};

enum clr_row {
    CLR_DESCRIPTOR,
    CLR_DAC_TABLE,
    CLR_PROCESSOR_COUNT,

    // Each of these variables is followed by its index in g_dacTable.
    CLR_GC_VARIABLES,
    CLR_GC_VARIABLES_INDEX,
    CLR_CODE_MAP,
    CLR_CODE_MAP_INDEX,
    CLR_THREAD_STORE,
    CLR_THREAD_STORE_INDEX,
    CLR_DOMAIN,
    CLR_DOMAIN_INDEX,
    CLR_STRING_TYPE,
    CLR_STRING_TYPE_INDEX,
    CLR_FREE_TYPE,
    CLR_FREE_TYPE_INDEX,
    CLR_SYNC_TABLE,
    CLR_SYNC_TABLE_INDEX,

    CLR_STORE_THREADS,
    CLR_THREAD_LINK,
    CLR_THREAD_STATE,
    CLR_THREAD_ID,
    CLR_THREAD_MANAGED_ID,
    CLR_THREAD_OBJECT,
    CLR_THREAD_CONTEXT,
    CLR_THREAD_LOCALS,
    CLR_LOCALS_CONTEXT,
    CLR_THREAD_LAST_THROWN,
    CLR_THREAD_IS_UNHANDLED,
    CLR_THREAD_EXCEPTIONS,
    CLR_EXCEPTION_PREVIOUS,
    CLR_EXCEPTION_HANDLE,
    CLR_EXCEPTION_RECORD,
    CLR_THREAD_HIJACKED_SLOT,
    CLR_THREAD_HIJACKED_RETURN,
    CLR_THREAD_STATICS,
    CLR_THREAD_STATICS_ARRAY,

    CLR_DOMAIN_ASSEMBLIES,
    CLR_ASSEMBLY_MODULE,
    CLR_MODULE_BASE,
    CLR_MODULE_FILE,
    CLR_FILE_IMAGE,
    CLR_IMAGE_LAYOUT,
    CLR_LAYOUT_BASE,
    CLR_MODULE_NAME,
    CLR_MODULE_ALLOCATOR,
    CLR_MODULE_DYNAMIC_METADATA,
    CLR_MODULE_TYPE_REFERENCES,
    CLR_MODULE_TYPES,
    CLR_MODULE_METHODS,
    CLR_MODULE_FIELDS,
    CLR_MODULE_INSTANTIATIONS,
    CLR_MODULE_PRECOMPILED,
    CLR_MODULE_STATICS,
    CLR_MODULE_INDEX,
    CLR_HASH_BUCKETS,
    CLR_ALLOCATOR_HANDLE,
    CLR_ALLOCATOR_COLD_HEAP,
    CLR_ALLOCATOR_HOT_HEAP,
    CLR_ALLOCATOR_STATICS_HEAP,
    CLR_ALLOCATOR_STUB_HEAP,
    CLR_ALLOCATOR_FIXUP_HEAP,
    CLR_ALLOCATOR_PRECODE_HEAP,
    CLR_HEAP_FIRST_BLOCK,
    CLR_FILE_BINDER,
    CLR_FILE_BOUND,
    CLR_BOUND_BINDER,
    CLR_BINDER_CONTEXT,

    CLR_TYPE_FLAGS,
    CLR_TYPE_BASE_SIZE,
    CLR_TYPE_MORE_FLAGS,
    CLR_TYPE_VIRTUALS,
    CLR_TYPE_INTERFACE_COUNT,
    CLR_TYPE_INTERFACES,
    CLR_TYPE_PARENT,
    CLR_TYPE_MODULE,
    CLR_TYPE_AUXILIARY,
    CLR_AUXILIARY_MODULE,
    CLR_TYPE_CLASS,
    CLR_TYPE_ARGUMENTS,
    CLR_TYPE_ROW_SHIFT,
    CLR_FLAG_COLLECTIBLE,
    CLR_DESCRIPTION_ARGUMENT,
    CLR_CLASS_TYPE,
    CLR_CLASS_FIELDS,
    CLR_CLASS_ELEMENT,
    CLR_CLASS_PADDING,
    CLR_CLASS_INSTANCE_COUNT,
    CLR_CLASS_STATIC_COUNT,
    CLR_CLASS_COUNTS_PLACE,

    CLR_EXCEPTION_MESSAGE,
    CLR_EXCEPTION_INNER,
    CLR_EXCEPTION_TRACE,
    CLR_HEADER_DEBUG_INFO,
    CLR_PATCHPOINT_SIZE,
    CLR_PATCHPOINT_LOCALS,
    CLR_BOUNDS_ARE_PACKED,
    CLR_FIRST_VECTOR_REGISTER,
    CLR_METHOD_ARGUMENTS,
    CLR_METHOD_ARGUMENT_COUNT,

    CLR_METHOD_ROW,
    CLR_METHOD_CHUNK_INDEX,
    CLR_METHOD_FLAGS,
    CLR_METHOD_DYNAMIC_NAME,
    CLR_CHUNK_SIZE,
    CLR_CHUNK_TYPE,
    CLR_CHUNK_ROWS,
    CLR_SECTION_START,
    CLR_SECTION_MODULE,
    CLR_SECTION_HEAP,
    CLR_CODE_HEAP_END,
    CLR_CODE_HEAP_BASE,
    CLR_CODE_HEAP_MAP,
    CLR_HEADER_METHOD,
    CLR_HEADER_FUNCTION_COUNT,
    CLR_HEADER_FUNCTIONS,
    CLR_PRECOMPILED_COMPOSITE,
    CLR_PRECOMPILED_FUNCTIONS,
    CLR_PRECOMPILED_FUNCTION_COUNT,
    CLR_PRECOMPILED_ENTRIES,
    CLR_ENTRIES_BUCKETS,

    CLR_HEADER_GC_INFO,
    CLR_HEADER_CLAUSES,
    CLR_CLAUSE_SIZE,
    CLR_PRECOMPILED_HEADER,
    CLR_THREAD_IS_COOPERATIVE,
    CLR_THREAD_FRAMES,
    CLR_FRAME_NEXT,
    CLR_KIND_CLASS_INIT_MARK,
    CLR_KIND_CATCH_MARK,
    CLR_KIND_HELPER,
    CLR_KIND_SOFTWARE_EXCEPTION,
    CLR_KIND_FAULT,
    CLR_KIND_REDIRECTED,
    CLR_FAULT_CONTEXT,
    CLR_REDIRECTED_CONTEXT,
    CLR_CONTEXT_REGISTERS,
    CLR_HELPER_THREAD,
    CLR_HELPER_RETURN,
    CLR_HELPER_REGISTERS,
    CLR_HELPER_OBJECTS,
    CLR_HELPER_OBJECT_COUNT,
    CLR_SOFTWARE_EXCEPTION_REGISTERS,
    CLR_GC_FRAME_NEXT,
    CLR_GC_FRAME_THREAD,
    CLR_GC_FRAME_SLOTS,
    CLR_GC_FRAME_COUNT,
    CLR_METHOD_RESOLVER,
    CLR_RESOLVER_METHOD,
    CLR_RESOLVER_HANDLE,
    CLR_SYNC_BLOCK_INTEROP,
    CLR_INTEROP_WRAPPERS,
    CLR_ROW_COUNT,
};

extern const struct layout_spec clr_layout_specs[CLR_ROW_COUNT];

// What is known of the runtime's structures, by their addresses. What an assembly may take with it
// when it is unloaded, or change as it grows, is forgotten whenever the process runs.
struct clr_cache {
    struct map lasting;
    struct map passing;
};

struct coreclr {
    struct dotnet_gc gc; // first; see gc.h
    struct program *program;
    struct target *target;
    struct module *module; // NULL while a host has yet to load it
    struct arena arena;

    unsigned version; // 0 until it is known
    const char *full_version;
    struct published published; // by "Type.Field" or a global's name
    struct layout layout;
    uint64_t free_type;
    uint64_t string_type;

    // Each is built on first use, by the file of its name.
    struct clr_cache assemblies;
    struct clr_cache types;
    struct clr_cache method_names;
    struct clr_cache signatures;
    struct clr_cache frame_sources;
    const struct error *refused_pdb; // It is the first PDB's problem, and belongs to that PDB.
    VECTOR(struct assembly *) opened_assemblies;
    bool has_unproven_assembly;
    struct map value_types;
    struct clr_statics *statics;
    struct clr_contexts *contexts;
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

static inline bool clr_is_unknown_version(const struct coreclr *clr)
{
    return clr->full_version &&
           (clr->version < CLR_OLDEST_KNOWN || clr->version > CLR_NEWEST_KNOWN);
}

// .NET 9 gave each type its own statics, and simplified types' records.
static inline bool clr_is_before_9(const struct coreclr *clr)
{
    return clr->version < 9;
}

// Follows one of the runtime's pointer variables.
static inline struct error *clr_read_global(struct coreclr *clr, enum clr_row row, uint64_t *value)
{
    return layout_read_word(&clr->layout, row, 0, value);
}
