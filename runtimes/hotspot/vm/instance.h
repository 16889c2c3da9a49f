// The state of the HotSpot plugin for one target, and the rows of its layout.
#pragma once

#include "core/plugin.h"
#include "runtimes/common/published.h"
#include "runtimes/common/thread_table.h"

enum jvm_row {
    JVM_VERSION_MAJOR,
    JVM_VERSION_MINOR,
    JVM_VERSION_SECURITY,
    JVM_FLAGS,
    JVM_FLAG_COUNT,
    JVM_FLAG_SIZE,
    JVM_FLAG_NAME,
    JVM_FLAG_TYPE,
    JVM_FLAG_ADDRESS,
    JVM_FLAG_BITS,

    JVM_HEAP,
    JVM_HEAP_IS_COLLECTING,
    JVM_REFERENCE_BASE,
    JVM_REFERENCE_SHIFT,
    JVM_CLASS_BASE,
    JVM_CLASS_SHIFT,
    JVM_MARK_CLASS_SHIFT,
    JVM_MIRROR_SIZE_OFFSET,
    JVM_MIRROR_DOMAIN_OFFSET,
    JVM_KNOWN_OBJECT,
    JVM_KNOWN_STRING,
    JVM_KNOWN_CLASS,

    JVM_G1_MANAGER,
    JVM_G1_REGIONS,
    JVM_G1_TABLE_BASE,
    JVM_G1_TABLE_LENGTH,
    JVM_G1_BOTTOM,
    JVM_G1_TOP,
    JVM_G1_END,
    JVM_G1_TYPE,
    JVM_G1_FREE,
    JVM_G1_YOUNG,
    JVM_G1_STARTS,
    JVM_G1_CONTINUES,
    JVM_PARALLEL_YOUNG,
    JVM_PARALLEL_OLD,
    JVM_PARALLEL_EDEN,
    JVM_PARALLEL_FROM,
    JVM_PARALLEL_TO,
    JVM_PARALLEL_OLD_SPACE,
    JVM_PARALLEL_BOTTOM,
    JVM_PARALLEL_TOP,
    JVM_PARALLEL_END,
    JVM_SERIAL_YOUNG,
    JVM_SERIAL_OLD,
    JVM_SERIAL_EDEN,
    JVM_SERIAL_FROM,
    JVM_SERIAL_TO,
    JVM_SERIAL_OLD_SPACE,
    JVM_SERIAL_BOTTOM,
    JVM_SERIAL_TOP,
    JVM_SERIAL_END,

    JVM_THREAD_LIST,
    JVM_LIST_LENGTH,
    JVM_LIST_THREADS,
    JVM_THREAD_BUFFER,
    JVM_BUFFER_TOP,
    JVM_BUFFER_END,
    JVM_BUFFER_PREFETCH_RESERVE,
    JVM_BUFFER_ALIGNMENT_RESERVE,

    JVM_LOADERS,
    JVM_LOADER_NEXT,
    JVM_LOADER_CLASSES,
    JVM_CLASS_NEXT,
    JVM_CLASS_NAME,
    JVM_CLASS_LAYOUT,
    JVM_CLASS_SUPER,
    JVM_CLASS_ROOT,
    JVM_CLASS_INNERMOST,
    JVM_CLASS_SECONDARY_SUPERS,
    JVM_CLASS_MIRROR,
    JVM_CLASS_VTABLE_LENGTH,
    JVM_CLASS_SIZE,
    JVM_CLASS_ITABLE_LENGTH,
    JVM_CLASS_MAP_COUNT,
    JVM_CLASS_STATE,
    JVM_STATE_LOADED,
    JVM_CLASS_CONSTANTS,
    JVM_CLASS_FIELDS,
    JVM_CLASS_FIELD_COUNT,
    JVM_CLASS_FIELD_STREAM,
    JVM_POOL_SIZE,
    JVM_POOL_TAGS,
    JVM_MIRROR_CLASS_OFFSET,
    JVM_MIRROR_ARRAY_OFFSET,
    JVM_SYMBOL_LENGTH,
    JVM_SYMBOL_BODY,

    JVM_THREAD_SYSTEM,
    JVM_SYSTEM_THREAD_ID,
    JVM_THREAD_OBJECT,
    JVM_THREAD_HANDLES,
    JVM_HANDLES_FIRST,
    JVM_HANDLES_TOP,
    JVM_HANDLES_NEXT,
    JVM_CLASS_LOADER,
    JVM_LOADER_OBJECT,
    JVM_LOADER_IS_HIDDEN,
    JVM_LOADER_HANDLES,

    JVM_CODE_HEAPS,
    JVM_ARRAY_LENGTH,
    JVM_ARRAY_DATA,
    JVM_CODE_MEMORY,
    JVM_CODE_SEGMENT_MAP,
    JVM_CODE_SEGMENT_SHIFT,
    JVM_MEMORY_LOW,
    JVM_MEMORY_HIGH,
    JVM_CODE_BLOCK_SIZE,
    JVM_BLOB_NAME,
    JVM_BLOB_FRAME_SIZE,
    JVM_BLOB_FRAME_COMPLETE,
    JVM_BLOB_CODE,
    JVM_BLOB_CODE_OFFSET,
    JVM_BLOB_MUTABLE_DATA,
    JVM_BLOB_RELOCATION_SIZE,
    JVM_COMPILED_METHOD,
    JVM_COMPILED_METADATA,
    JVM_COMPILED_PLACES,
    JVM_COMPILED_PLACES_END,
    JVM_COMPILED_SCOPES,
    JVM_COMPILED_IMMUTABLE_DATA,
    JVM_COMPILED_HANDLER,
    JVM_COMPILED_HANDLER_OFFSET,
    JVM_COMPILED_ORIGINAL,
    JVM_PLACE_SIZE,
    JVM_PLACE_OFFSET,
    JVM_PLACE_SCOPE,

    JVM_CLASS_METHODS,
    JVM_METHOD_ARRAY_DATA,
    JVM_METHOD_CODE,
    JVM_COMPILED_ENTRY,
    JVM_COMPILED_ENTRY_OFFSET,
    JVM_CONSTANT_NUMBER,
    JVM_POOL_LENGTH,
    JVM_POOL_VERSION,
    JVM_BACKTRACE_NEXT,
    JVM_ALLOCATOR_THREAD,
    JVM_ALLOCATOR_CLASS,
    JVM_ALLOCATOR_WORDS,

    JVM_METHOD_CONSTANT,
    JVM_CONSTANT_SIZE,
    JVM_CONSTANT_POOL,
    JVM_CONSTANT_FLAGS,
    JVM_CONSTANT_CODE_SIZE,
    JVM_CONSTANT_NAME,
    JVM_POOL_HOLDER,
    JVM_POOL_SOURCE_FILE,

    JVM_BLOB_SIZE,
    JVM_BLOB_DATA,
    JVM_BLOB_MAPS,
    JVM_COMPILED_OBJECTS,
    JVM_MAPS_COUNT,
    JVM_MAPS_SIZE,
    JVM_MAP_COUNT,
    JVM_MAP_SIZE,
    JVM_REGISTER_COUNT,

    JVM_METHOD_ACCESS,
    JVM_CONSTANT_WORDS,
    JVM_CONSTANT_DESCRIPTOR,
    JVM_CONSTANT_LOCALS,
    JVM_CONSTANT_OPERANDS,
    JVM_BYTE_ARRAY_DATA,
    JVM_POOL_CACHE,
    JVM_CACHE_SIZE,
    JVM_CACHE_ENTRY_SIZE,
    JVM_CACHE_ENTRY_INDEX,
    JVM_CACHE_FIELDS,
    JVM_FIELD_ENTRIES,
    JVM_FIELD_ENTRY_SIZE,
    JVM_FIELD_ENTRY_INDEX,
    JVM_CACHE_METHODS,
    JVM_METHOD_ENTRIES,
    JVM_METHOD_ENTRY_SIZE,
    JVM_METHOD_ENTRY_INDEX,
    JVM_CACHE_CALL_SITES,
    JVM_CALL_SITE_ENTRIES,
    JVM_CALL_SITE_ENTRY_SIZE,
    JVM_CALL_SITE_ENTRY_INDEX,

    JVM_STATE_BLOCKED,
    JVM_STATE_IN_NATIVE,
    JVM_ENTRY_RETURN,
    JVM_ENTRY_CALL,
    JVM_CALL_THREAD,
    JVM_CALL_HANDLES,
    JVM_CALL_RECEIVER,
    JVM_CALL_ANCHOR,
    JVM_HANDLES_SET_ASIDE,
    JVM_THREAD_PENDING_EXCEPTION,
    JVM_THREAD_EXCEPTION,
    JVM_THREAD_LAST_UNPACKED,
    JVM_THREAD_RESULT,
    JVM_THREAD_AREA,
    JVM_AREA_FIRST,
    JVM_AREA_CURRENT,
    JVM_AREA_TOP,
    JVM_AREA_CHUNK_NEXT,
    JVM_AREA_CHUNK_LENGTH,
    JVM_AREA_CHUNK_SIZE,
    JVM_THREAD_MOUNTED,
    JVM_THREAD_JVMTI_MOUNTED,
    JVM_THREAD_SCOPED_VALUES,
    JVM_THREAD_CONTINUATION,
    JVM_CONTINUATION_RETURN,
    JVM_THAW_RETURN,
    JVM_CHUNK_FLAGS_OFFSET,

    JVM_HEAP_RESERVED,
    JVM_G1_ARCHIVE,
    JVM_G1_MARKED_UNTIL,
    JVM_G1_MARKER,
    JVM_G1_MARKER_BITMAP,
    JVM_G1_MARKER_PREVIOUS,
    JVM_G1_MARKER_TRACER,
    JVM_G1_PAUSE_TYPE,
    JVM_G1_ALLOCATOR,
    JVM_G1_NODE_COUNT,
    JVM_G1_NODES,
    JVM_G1_NODE_SIZE,
    JVM_G1_NODE_REGION,
    JVM_G1_NODE_RETAINED,
    JVM_G1_DUMMY_REGION,
    JVM_PARALLEL_YOUNG_TRACER,
    JVM_PARALLEL_FULL_TRACER,

    JVM_NEXT_COLLECTION,
    JVM_PAUSE_BEGIN,
    JVM_PAUSE_END,
    JVM_HEAP_SUMMARY,
    JVM_SERIAL_ATTEMPT,
    JVM_CAUSE_NAMES,
    JVM_OPERATION,
    JVM_OPERATION_CALLER,
    JVM_OWN_THREADS,
    JVM_THREAD_SIZE,
    JVM_NAMED_THREAD_PROCESSED,
    JVM_THREAD_ANCHOR,
    JVM_ANCHOR_STACK,
    JVM_ANCHOR_CODE,
    JVM_ANCHOR_FRAME,
    JVM_THREAD_ALLOCATED,
    JVM_BUFFER_START,
    JVM_EXITED_ALLOCATED,
    JVM_THREAD_STATE,
    JVM_STATE_IN_VM,
    JVM_STATE_IN_JAVA,
    JVM_ALLOCATE,
    JVM_NEW_BUFFER,
    JVM_OUTSIDE_BUFFER,

    JVM_COUNTERS,
    JVM_COUNTERS_FIRST,
    JVM_COUNTERS_COUNT,
    JVM_COUNTER_LENGTH,
    JVM_COUNTER_NAME,
    JVM_COUNTER_DATA,

    JVM_MONITORS,
    JVM_MONITORS_FIRST,
    JVM_MONITOR_NEXT,
    JVM_MONITOR_OWNER,
    JVM_MONITOR_OBJECT,
    JVM_THREAD_PENDING_MONITOR,
    JVM_THREAD_OWNER_ID,
    JVM_THREAD_STACK_BASE,
    JVM_THREAD_STACK_SIZE,
    JVM_THREAD_LOCK_STACK,
    JVM_LOCK_STACK_TOP,
    JVM_LOCK_STACK_FIRST,
    JVM_THREAD_WAITING_MONITOR,
    JVM_JAVA_THREAD_SIZE,
    JVM_CHUNK_LOCKS_OFFSET,
    JVM_VIRTUAL_WAITER_OFFSET,
    JVM_WAITER_MONITOR,
    JVM_CLASS_INITIALISER,
    JVM_STATE_INITIALISING,
    JVM_SAFEPOINT_STATE,
    JVM_VM_THREAD,

    JVM_BARRIERS,
    JVM_BARRIERS_CARD_TABLE,
    JVM_CARDS,
    JVM_CARDS_SIZE,
    JVM_PARALLEL_BITMAP,
    JVM_SHARED_BASE,
    JVM_SHARED_TOP,
    JVM_METASPACE,
    JVM_CLASS_SPACE,
    JVM_METASPACE_LIST,
    JVM_METASPACE_FIRST,
    JVM_METASPACE_NEXT,
    JVM_METASPACE_BASE,
    JVM_METASPACE_WORDS,
    JVM_LOADER_METASPACE,
    JVM_LOADER_MAIN_ARENA,
    JVM_LOADER_CLASS_ARENA,
    JVM_ARENA_CHUNKS,
    JVM_METACHUNK_USED,
    JVM_METACHUNK_COMMITTED,
    JVM_METACHUNK_NEXT,

    JVM_ERROR_THREAD_ID,
    JVM_ERROR_ID,
    JVM_ERROR_MESSAGE,
    JVM_ERROR_DETAIL,
    JVM_ERROR_SIZE,
    JVM_ROW_COUNT,
};

extern const struct layout_spec jvm_layout_specs[JVM_ROW_COUNT];

enum jvm_collector {
    COLLECTOR_UNKNOWN,
    COLLECTOR_G1,
    COLLECTOR_PARALLEL,
    COLLECTOR_SERIAL,
    COLLECTOR_Z,
    COLLECTOR_SHENANDOAH,
    COLLECTOR_EPSILON,
    COLLECTOR_COUNT,
};

// How objects are laid out, which the JVM settles when it starts. Heap workers read it.
struct object_format {
    struct reference_encoding references;
    unsigned alignment;

    // An object's class is base + ((the word at offset >> drop & mask) << shift).
    unsigned class_offset;
    unsigned class_drop;
    uint64_t class_mask;
    unsigned class_shift;
    uint64_t class_base;

    unsigned header_size; // as much as every object has
    unsigned length_offset;
    unsigned mirror_size_offset; // where a java.lang.Class has its size, in words
};

static inline uint64_t decode_class(const struct object_format *format, uint64_t word)
{
    return format->class_base +
           ((word >> format->class_drop & format->class_mask) << format->class_shift);
}

static inline bool jvm_is_known_version(unsigned version)
{
    return version == 17 || version == 21 || version == 25;
}

struct hotspot {
    struct program *program;
    struct target *target;
    struct module *module;
    struct arena arena;

    struct published published; // by "Type::member", "sizeof Type" or a constant's name
    struct layout layout;
    unsigned version;
    const char *full_version;
    enum jvm_collector collector;
    bool has_young_cycles; // ZGC or Shenandoah is in its generational mode
    bool shares_eden;      // Java code allocates straight from eden, without buffers
    struct object_format format;
    uint64_t object_class;
    uint64_t string_class;
    uint64_t mirror_class;

    // What holds the frames of a virtual thread that is not running; 0 until one has been met.
    uint64_t chunk_class;
    unsigned chunk_size_offset;                  // where it has the size of its stack, in words
    const struct chunk_fields *chunk_fields;     // It is NULL until a chunk has been read.
    const struct virtual_states *virtual_states; // So is this, until a virtual thread has.

    // By address; forgotten when the process runs, since classes may be unloaded.
    struct map classes;
    struct map methods;
    struct stack_maps *stack_maps; // It is NULL until a frame has been read.
    struct map origin_texts;
    struct map recorded_frames; // See exceptions/backtrace.c.
    struct map frame_names;
    struct map slot_types;

    const struct class_source *main_source; // NULL until origins.c has looked for it.

    struct thread_table threads;

    struct published counters; // the addresses of their values; see counters.h
    struct watching *watching; // NULL until a probe has been asked for
    struct map causes;         // number to name
};

// Finds a member that the JVM does not publish, by its distance from one that it does.
struct error *jvm_find_member(struct hotspot *jvm, uint64_t base, enum jvm_row published,
                              enum jvm_row distance, uint64_t *address) MUST_CHECK;
