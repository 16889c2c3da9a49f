// This table says where the collector keeps things. Defaults are by .NET version, and are the same
// on Linux and Windows, and on arm64: no member that a row names lies behind a lock of the
// system's.

#include "runtimes/dotnet/gc/gc.h"

// Native AOT's debug header has the first key. From .NET 11 on, the collector's own descriptor has
// the second.
#define PUBLISHED_AS(NAME, KEY, CONTRACT_KEY, VALUE)                                               \
    {                                                                                              \
        .name = (NAME), .kind = LAYOUT_OFFSET, .published = {KEY, CONTRACT_KEY}, WINDOWS_TOO,      \
        ARM64_TOO, .defaults = {                                                                   \
            {8, (VALUE)}                                                                           \
        }                                                                                          \
    }
#define PUBLISHED(NAME, VALUE) PUBLISHED_AS(NAME, NAME, NULL, VALUE)

// Without symbols, derive.c finds these.
#define GLOBAL(NAME)                                                                               \
    {                                                                                              \
        .name = (NAME), .kind = LAYOUT_ADDRESS, .native = "::" NAME                                \
    }
#define DERIVED_MEMBER(NAME)                                                                       \
    {                                                                                              \
        .name = (NAME), .kind = LAYOUT_OFFSET, .native = "::" NAME                                 \
    }

#define MEMBER(NAME, VALUE)                                                                        \
    {                                                                                              \
        .name = (NAME), .kind = LAYOUT_OFFSET, .native = "::" NAME, WINDOWS_TOO, ARM64_TOO,        \
        .defaults = {                                                                              \
            {8, (VALUE)}                                                                           \
        }                                                                                          \
    }
#define SIZE(NAME, VALUE)                                                                          \
    {                                                                                              \
        .name = "sizeof " NAME, .kind = LAYOUT_SIZE, .native = "::" NAME, WINDOWS_TOO, ARM64_TOO,  \
        .defaults = {                                                                              \
            {8, (VALUE)}                                                                           \
        }                                                                                          \
    }

// This is for a member of a type that is the same for the workstation and the server collector, and
// so has no scope.
#define SHARED_MEMBER(NAME, ...)                                                                   \
    {                                                                                              \
        .name = (NAME), .kind = LAYOUT_OFFSET, .native = (NAME), WINDOWS_TOO, ARM64_TOO,           \
        .defaults = {                                                                              \
            __VA_ARGS__                                                                            \
        }                                                                                          \
    }

// The collector's descriptor has such a member under the key.
#define DESCRIBED_MEMBER(NAME, KEY, ...)                                                           \
    {                                                                                              \
        .name = (NAME), .kind = LAYOUT_OFFSET, .published = {KEY}, .native = (NAME), WINDOWS_TOO,  \
        ARM64_TOO, .defaults = {                                                                   \
            __VA_ARGS__                                                                            \
        }                                                                                          \
    }

// GcDacVars is a versioned interface, so the members that a runtime does not list can come from a
// table: the heap walk then needs no DWARF.
#define FIXED(NAME, KIND, VALUE)                                                                   \
    {                                                                                              \
        .name = (NAME), .kind = (KIND), WINDOWS_TOO, ARM64_TOO, .defaults = { {8, (VALUE)} }       \
    }

// This is a method's index in IGCHeap's vtable. Releases only add to the end of that.
#define SLOT(METHOD, INDEX) FIXED("IGCHeap vtable[" METHOD "]", LAYOUT_NUMBER, INDEX)

static const struct layout_spec specs[GC_ROW_COUNT] = {
    [GC_VARS] = {.name = "GcDacVars", .kind = LAYOUT_ADDRESS},
    [GC_VARS_MAJOR_VERSION] = PUBLISHED("GcDacVars.major_version_number", 0),
    [GC_VARS_GENERATION_SIZE] = PUBLISHED("GcDacVars.generation_size", 8),
    [GC_VARS_GENERATION_COUNT] = PUBLISHED("GcDacVars.total_generation_count", 16),
    [GC_VARS_GENERATION_TABLE] = PUBLISHED("GcDacVars.generation_table", 48),
    [GC_VARS_EPHEMERAL_SEGMENT] = PUBLISHED("GcDacVars.ephemeral_heap_segment", 80),
    [GC_VARS_ALLOC_ALLOCATED] = PUBLISHED("GcDacVars.alloc_allocated", 120),
    [GC_VARS_HEAP_COUNT] = PUBLISHED("GcDacVars.n_heaps", 176),
    [GC_VARS_HEAPS] = PUBLISHED("GcDacVars.g_heaps", 184),
    [GC_VARS_INVALID_COUNT] = FIXED("GcDacVars.gc_structures_invalid_cnt", LAYOUT_OFFSET, 192),
    [GC_VARS_BACKGROUND_STATE] = FIXED("GcDacVars.current_c_gc_state", LAYOUT_OFFSET, 72),
    [GC_BACKGROUND_IDLE] = FIXED("c_gc_state_free", LAYOUT_NUMBER, 2),
    [GC_BACKGROUND_SWEEPING] = FIXED("c_gc_state_planning", LAYOUT_NUMBER, 1),
    [GC_VARS_REFUSAL] = FIXED("GcDacVars.oom_info", LAYOUT_OFFSET, 136),
    [GC_VARS_HEAP_OFFSETS] = FIXED("GcDacVars.gc_heap_field_offsets", LAYOUT_OFFSET, 240),
    [GC_VARS_GENERATION_OFFSETS] = FIXED("GcDacVars.generation_field_offsets", LAYOUT_OFFSET, 248),
    [GC_VARS_BOOKKEEPING] = FIXED("GcDacVars.bookkeeping_start", LAYOUT_OFFSET, 256),
    [GC_VARS_TABLE_HEADER_SIZE] = FIXED("GcDacVars.card_table_info_size", LAYOUT_OFFSET, 312),
    [GC_HEAP_OFFSETS_ALLOC_ALLOCATED] =
        FIXED("gc_heap_field_offsets[alloc_allocated]", LAYOUT_NUMBER, 0),
    [GC_HEAP_OFFSETS_EPHEMERAL_SEGMENT] =
        FIXED("gc_heap_field_offsets[ephemeral_heap_segment]", LAYOUT_NUMBER, 1),
    [GC_HEAP_OFFSETS_REFUSAL] = FIXED("gc_heap_field_offsets[oom_info]", LAYOUT_NUMBER, 3),
    [GC_HEAP_OFFSETS_GENERATION_TABLE] =
        FIXED("gc_heap_field_offsets[generation_table]", LAYOUT_NUMBER, 18),
    [GC_GENERATION_OFFSETS_ALLOCATION_START] =
        FIXED("generation_field_offsets[allocation_start]", LAYOUT_NUMBER, 2),
    [GC_GENERATION_CONTEXT] =
        PUBLISHED_AS("generation.allocation_context", "dac_generation.allocation_context",
                     "Generation.AllocationContext", 0),
    [GC_GENERATION_START_SEGMENT] = PUBLISHED_AS(
        "generation.start_segment", "dac_generation.start_segment", "Generation.StartSegment", 56),
    [GC_GENERATION_FREE_LIST_SPACE] = DERIVED_MEMBER("generation.free_list_space"),
    [GC_GENERATION_FREE_OBJECT_SPACE] = DERIVED_MEMBER("generation.free_obj_space"),
    [GC_CONTEXT_POINTER] = PUBLISHED("gc_alloc_context.alloc_ptr", 0),
    [GC_CONTEXT_LIMIT] = PUBLISHED("gc_alloc_context.alloc_limit", 8),
    [GC_CONTEXT_SMALL_BYTES] = PUBLISHED("gc_alloc_context.alloc_bytes", 16),
    [GC_CONTEXT_LARGE_BYTES] = PUBLISHED("gc_alloc_context.alloc_bytes_uoh", 24),
    [GC_SEGMENT_ALLOCATED] = PUBLISHED_AS("heap_segment.allocated", "dac_heap_segment.allocated",
                                          "HeapSegment.Allocated", 0),
    [GC_SEGMENT_COMMITTED] = PUBLISHED_AS("heap_segment.committed", "dac_heap_segment.committed",
                                          "HeapSegment.Committed", 8),
    [GC_SEGMENT_RESERVED] = PUBLISHED_AS("heap_segment.reserved", "dac_heap_segment.reserved",
                                         "HeapSegment.Reserved", 16),
    [GC_SEGMENT_MEM] =
        PUBLISHED_AS("heap_segment.mem", "dac_heap_segment.mem", "HeapSegment.Mem", 32),
    [GC_SEGMENT_FLAGS] =
        PUBLISHED_AS("heap_segment.flags", "dac_heap_segment.flags", "HeapSegment.Flags", 40),
    [GC_SEGMENT_NEXT] =
        PUBLISHED_AS("heap_segment.next", "dac_heap_segment.next", "HeapSegment.Next", 48),
    [GC_SEGMENT_PLAN_ALLOCATED] = DERIVED_MEMBER("heap_segment.plan_allocated"),
    [GC_INTERFACE] = {.name = "IGCHeap vtable", .kind = LAYOUT_ADDRESS},
    [GC_GET_MEMORY_INFO] = SLOT("GetMemoryInfo", 12),
    [GC_GET_LATENCY_MODE] = SLOT("GetGcLatencyMode", 14),
    [GC_GET_TOTAL_ALLOCATED_BYTES] = SLOT("GetTotalAllocatedBytes", 27),
    [GC_GET_CONDEMNED_GENERATION] = SLOT("GetCondemnedGeneration", 37),
    [GC_IS_IN_PROGRESS] = SLOT("IsGCInProgressHelper", 38),
    [GC_GET_COUNT] = SLOT("GetGcCount", 39),
    [GC_SET_IN_PROGRESS] = SLOT("SetGCInProgress", 45),
    [GC_ALLOCATE] = SLOT("Alloc", 53),
    [GC_GET_TOTAL_PAUSE] = SLOT("GetTotalPauseDuration", 79),
    [GC_ENUMERATE_CONFIGURATION] = SLOT("EnumerateConfigurationValues", 80),
    [GC_REFRESH_MEMORY_LIMIT] = SLOT("RefreshMemoryLimit", 82),
    [GC_SUSPENDING] = GLOBAL("GCHeap::GcInProgress"),
    [GC_STARTED] = GLOBAL("gc_heap::gc_started"),
    [GC_BACKGROUND_RUNNING] = GLOBAL("gc_heap::gc_background_running"),
    [GC_PHYSICAL_MEMORY] = GLOBAL("gc_heap::total_physical_mem"),
    [GC_MEMORY_IS_RESTRICTED] = GLOBAL("gc_heap::is_restricted_physical_mem"),
    [GC_HARD_LIMIT] = GLOBAL("gc_heap::heap_hard_limit"),
    [GC_BOOKKEEPING] = GLOBAL("gc_heap::bookkeeping_start"),
    [GC_SETTINGS] = GLOBAL("gc_heap::settings"),
    [GC_SETTINGS_INDEX] = MEMBER("gc_mechanisms.gc_index", 0),
    [GC_SETTINGS_GENERATION] = MEMBER("gc_mechanisms.condemned_generation", 8),
    [GC_SETTINGS_REASON] = MEMBER("gc_mechanisms.reason", 60),
    [GC_SETTINGS_CONCURRENT] = MEMBER("gc_mechanisms.concurrent", 28),
    [GC_SETTINGS_COMPACTION] = MEMBER("gc_mechanisms.compaction", 16),
    [GC_SETTINGS_LOH_COMPACTION] = MEMBER("gc_mechanisms.loh_compaction", 20),
    [GC_SETTINGS_PROMOTION] = MEMBER("gc_mechanisms.promotion", 12),
    [GC_SETTINGS_DEMOTION] = MEMBER("gc_mechanisms.demotion", 32),
    [GC_SETTINGS_HEAP_EXPANSION] = MEMBER("gc_mechanisms.heap_expansion", 24),
    [GC_SETTINGS_CARD_BUNDLES] = MEMBER("gc_mechanisms.card_bundles", 36),
    [GC_SETTINGS_GEN0_REDUCTION_COUNT] = MEMBER("gc_mechanisms.gen0_reduction_count", 40),
    [GC_SETTINGS_LOCK_ELEVATION] = MEMBER("gc_mechanisms.should_lock_elevation", 44),
    [GC_SETTINGS_ELEVATION_LOCKED_COUNT] = MEMBER("gc_mechanisms.elevation_locked_count", 48),
    [GC_SETTINGS_ELEVATION_REDUCED] = MEMBER("gc_mechanisms.elevation_reduced", 52),
    [GC_SETTINGS_MINIMAL] = MEMBER("gc_mechanisms.minimal_gc", 56),
    [GC_SETTINGS_PAUSE_MODE] = MEMBER("gc_mechanisms.pause_mode", 64),
    [GC_SETTINGS_FOUND_FINALIZERS] = MEMBER("gc_mechanisms.found_finalizers", 68),
    [GC_SETTINGS_DURING_BACKGROUND] = MEMBER("gc_mechanisms.background_p", 72),
    [GC_SETTINGS_MEMORY_LOAD] = MEMBER("gc_mechanisms.entry_memory_load", 80),
    [GC_SETTINGS_AVAILABLE_MEMORY] = MEMBER("gc_mechanisms.entry_available_physical_mem", 88),
    [GC_DYNAMIC_TABLE] = GLOBAL("gc_heap::dynamic_data_table"),
    [GC_HEAP_DYNAMIC_TABLE] = DERIVED_MEMBER("gc_heap.dynamic_data_table"),
    [GC_DYNAMIC_SIZE] = SIZE("dynamic_data", 168),
    [GC_DYNAMIC_NEW_ALLOCATION] = MEMBER("dynamic_data.new_allocation", 0),
    [GC_DYNAMIC_DESIRED_ALLOCATION] = MEMBER("dynamic_data.desired_allocation", 24),
    [GC_DYNAMIC_COLLECTION_COUNT] = MEMBER("dynamic_data.collection_count", 88),
    [GC_DYNAMIC_STATIC_DATA] = MEMBER("dynamic_data.sdata", 160),
    [GC_STATIC_MIN_SIZE] = MEMBER("static_data.min_size", 0),
    [GC_STATIC_MAX_SIZE] = MEMBER("static_data.max_size", 8),
    [GC_BEFORE_COLLECTION] = GLOBAL("gc_heap::do_pre_gc"),
    [GC_LOW_MEMORY_STATUS] = GLOBAL("gc_heap::g_low_memory_status"),
    [GC_TOTAL_PAUSE] = GLOBAL("gc_heap::total_suspended_time"),
    [GC_MOST_HEAPS] = GLOBAL("gc_heap::n_max_heaps"),
    [GC_ALLOCATED_SMALL] = GLOBAL("gc_heap::total_alloc_bytes_soh"),
    [GC_ALLOCATED_LARGE] = GLOBAL("gc_heap::total_alloc_bytes_uoh"),
    [GC_HEAP_ALLOCATED_SMALL] = DERIVED_MEMBER("gc_heap.total_alloc_bytes_soh"),
    [GC_HEAP_ALLOCATED_LARGE] = DERIVED_MEMBER("gc_heap.total_alloc_bytes_uoh"),
    [GC_LAST_EPHEMERAL] = GLOBAL("gc_heap::last_ephemeral_gc_info"),
    [GC_LAST_FULL_BLOCKING] = GLOBAL("gc_heap::last_full_blocking_gc_info"),
    [GC_LAST_BACKGROUND] = GLOBAL("gc_heap::last_bgc_info"),
    [GC_BACKGROUND_RECORD_INDEX] = GLOBAL("gc_heap::last_bgc_info_index"),
    [GC_RECORD_SIZE] = SIZE("last_recorded_gc_info", 248),
    [GC_RECORD_INDEX] = MEMBER("last_recorded_gc_info.index", 0),
    [GC_RECORD_GENERATION] = MEMBER("last_recorded_gc_info.condemned_generation", 244),
    [GC_RECORD_CONCURRENT] = MEMBER("last_recorded_gc_info.concurrent", 246),
    [GC_RECORD_COMPACTION] = MEMBER("last_recorded_gc_info.compaction", 245),
    [GC_RECORD_MEMORY_LOAD] = MEMBER("last_recorded_gc_info.memory_load", 240),
    [GC_RECORD_PAUSES] = MEMBER("last_recorded_gc_info.pause_durations", 40),
    [GC_RECORD_GENERATIONS] = MEMBER("last_recorded_gc_info.gen_info", 64),
    [GC_RECORDED_GENERATION_SIZE] = SIZE("recorded_generation_info", 32),
    [GC_RECORDED_BEFORE] = MEMBER("recorded_generation_info.size_before", 0),
    [GC_RECORDED_AFTER] = MEMBER("recorded_generation_info.size_after", 16),

    [GC_VARS_HANDLE_MAP] = SHARED_MEMBER("GcDacVars.handle_table_map", {8, 232}),
    [GC_MAP_BUCKETS] =
        DESCRIBED_MEMBER("HandleTableMap.pBuckets", "HandleTableMap.BucketsPtr", {8, 0}),
    [GC_MAP_NEXT] = DESCRIBED_MEMBER("HandleTableMap.pNext", "HandleTableMap.Next", {8, 8}),
    [GC_MAP_BUCKET_COUNT] = FIXED("INITIAL_HANDLE_TABLE_ARRAY_SIZE", LAYOUT_NUMBER, 10),
    [GC_BUCKET_TABLES] =
        DESCRIBED_MEMBER("HandleTableBucket.pTable", "HandleTableBucket.Table", {8, 0}),
    [GC_TABLE_SEGMENTS] =
        DESCRIBED_MEMBER("HandleTable.pSegmentList", "HandleTable.SegmentList", {8, 48}, {10, 56}),
    [GC_HANDLES_NEXT] = DESCRIBED_MEMBER("_TableSegmentHeader.pNextSegment",
                                         "TableSegment.NextSegment", {8, 1992}, {10, 1998}),
    [GC_HANDLES_TABLE] = SHARED_MEMBER("_TableSegmentHeader.pHandleTable", {8, 2000}, {10, 2006}),
    [GC_HANDLES_BLOCK_TYPES] = SHARED_MEMBER("_TableSegmentHeader.rgBlockType", {8, 1560}),
    [GC_HANDLES_DATA_BLOCKS] =
        DESCRIBED_MEMBER("_TableSegmentHeader.rgUserData", "TableSegment.RgUserData", {8, 1680}),
    [GC_HANDLES_FIRST] =
        DESCRIBED_MEMBER("TableSegment.rgValue", "TableSegment.RgValue", {8, 4096}),
    [GC_HANDLES_BLOCK_COUNT] = FIXED("HANDLE_BLOCKS_PER_SEGMENT", LAYOUT_NUMBER, 120),
    [GC_HANDLES_PER_BLOCK] = FIXED("HANDLE_HANDLES_PER_BLOCK", LAYOUT_NUMBER, 64),
    [GC_HOLDER_WRAPPER] = FIXED("ManagedObjectWrapperHolder._wrapper", LAYOUT_OFFSET, 24),
    [GC_WRAPPER_HANDLE] = FIXED("ManagedObjectWrapper.HolderHandle", LAYOUT_OFFSET, 0),
    [GC_WRAPPER_COUNTS] = FIXED("ManagedObjectWrapper.RefCount", LAYOUT_OFFSET, 8),
    [GC_VARS_FINALIZE_QUEUE] = SHARED_MEMBER("GcDacVars.finalize_queue", {8, 144}),
    [GC_HEAP_OFFSETS_FINALIZE_QUEUE] =
        FIXED("gc_heap_field_offsets[finalize_queue]", LAYOUT_NUMBER, 2),
    [GC_FINALIZE_ARRAY] = MEMBER("CFinalize.m_Array", 56),
    [GC_FINALIZE_FILL_POINTERS] = MEMBER("CFinalize.m_FillPointers", 0),
    [GC_FINALIZE_READY_PARTS] = FIXED("CFinalize::ExtraSegCount", LAYOUT_NUMBER, 2),
};

static const struct layout_section section = {specs, ARRAY_SIZE(specs)};
const struct layout_section *const gc_layout_sections[] = {&section, NULL};
