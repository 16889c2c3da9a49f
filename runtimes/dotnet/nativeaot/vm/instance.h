// The state of the Native AOT plugin for one target, and the rows of its layout.
#pragma once

#include "runtimes/common/published.h"
#include "runtimes/common/thread_table.h"
#include "runtimes/dotnet/gc/gc.h"

enum aot_row {
    AOT_DEBUG_HEADER,
    AOT_GC_VARIABLES,
    AOT_RUNTIME_INSTANCE,
    AOT_FREE_TYPE,
    AOT_CRASH_RECORD,
    AOT_MODULE_HEADER,
    AOT_VERSION_STRING,
    AOT_PROCESSOR_COUNT,

    AOT_INSTANCE_THREAD_STORE,
    AOT_STORE_THREADS,
    AOT_THREAD_NEXT,
    AOT_THREAD_ID,
    AOT_THREAD_CONTEXT,
    AOT_CONTEXT_BUFFER,
    AOT_THREAD_EXCEPTIONS,
    AOT_THREAD_HIJACKED_SLOT,
    AOT_THREAD_HIJACKED_RETURN,
    AOT_THREAD_TRANSITION,
    AOT_THREAD_REGISTRATIONS,
    AOT_REGISTRATION_NEXT,
    AOT_REGISTRATION_SLOTS,
    AOT_REGISTRATION_COUNT,
    AOT_THREAD_STATICS,
    AOT_THREAD_INLINED_STATICS,
    AOT_INLINED_STORE,
    AOT_INLINED_NEXT,
    AOT_EXCEPTION_INFO_OBJECT,
    AOT_EXCEPTION_INFO_PREVIOUS,
    AOT_EXCEPTION_INFO_CONTEXT,
    AOT_EXCEPTION_INFO_KIND,
    AOT_EXCEPTION_MESSAGE,
    AOT_EXCEPTION_INNER,
    AOT_EXCEPTION_FRAMES,
    AOT_EXCEPTION_FRAME_COUNT,
    AOT_TYPE_FLAGS,
    AOT_TYPE_BASE_SIZE,
    AOT_TYPE_RELATED,
    AOT_TYPE_VTABLE_SLOTS,
    AOT_TYPE_INTERFACES,
    AOT_TYPE_VTABLE,
    AOT_FLAG_HAS_POINTERS,
    AOT_FLAG_OPTIONAL_FIELDS,
    AOT_DEFINITION_ARITY,
    AOT_HANDLE_KIND_BITS,
    AOT_FLAG_HAS_ENTRY_POINT,
    AOT_ROW_COUNT,
};

extern const struct layout_spec aot_layout_specs[AOT_ROW_COUNT];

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
