// Where the collector keeps things. Defaults are by .NET version.

#include "runtimes/dotnet/gc/gc.h"

#define PUBLISHED(NAME)                                                                            \
    {                                                                                              \
        .name = (NAME), .kind = LAYOUT_OFFSET, .published = { NAME }                               \
    }
#define PUBLISHED_AS(NAME, KEY)                                                                    \
    {                                                                                              \
        .name = (NAME), .kind = LAYOUT_OFFSET, .published = { KEY }                                \
    }
#define GLOBAL(NAME)                                                                               \
    {                                                                                              \
        .name = (NAME), .kind = LAYOUT_ADDRESS, .native = "::" NAME                                \
    }
#define MEMBER(NAME)                                                                               \
    {                                                                                              \
        .name = (NAME), .kind = LAYOUT_OFFSET, .native = "::" NAME                                 \
    }
#define SIZE(NAME)                                                                                 \
    {                                                                                              \
        .name = "sizeof " NAME, .kind = LAYOUT_SIZE, .native = "::" NAME                           \
    }

// GcDacVars is a versioned interface, so the members that a runtime does not list can come from a
// table: the heap walk then needs no DWARF.
#define FIXED(NAME, KIND, VALUE)                                                                   \
    {                                                                                              \
        .name = (NAME), .kind = (KIND), .defaults = { {8, (VALUE)} }                               \
    }

const struct layout_spec gc_layout_specs[GC_ROW_COUNT] = {
    [GC_VARS] = {.name = "GcDacVars", .kind = LAYOUT_ADDRESS},
    [GC_VARS_MAJOR_VERSION] = PUBLISHED("GcDacVars.major_version_number"),
    [GC_VARS_GENERATION_SIZE] = PUBLISHED("GcDacVars.generation_size"),
    [GC_VARS_GENERATION_COUNT] = PUBLISHED("GcDacVars.total_generation_count"),
    [GC_VARS_GENERATION_TABLE] = PUBLISHED("GcDacVars.generation_table"),
    [GC_VARS_EPHEMERAL_SEGMENT] = PUBLISHED("GcDacVars.ephemeral_heap_segment"),
    [GC_VARS_ALLOC_ALLOCATED] = PUBLISHED("GcDacVars.alloc_allocated"),
    [GC_VARS_HEAP_COUNT] = PUBLISHED("GcDacVars.n_heaps"),
    [GC_VARS_HEAPS] = PUBLISHED("GcDacVars.g_heaps"),
    [GC_VARS_INVALID_COUNT] = FIXED("GcDacVars.gc_structures_invalid_cnt", LAYOUT_OFFSET, 192),
    [GC_VARS_HEAP_OFFSETS] = FIXED("GcDacVars.gc_heap_field_offsets", LAYOUT_OFFSET, 240),
    [GC_VARS_GENERATION_OFFSETS] = FIXED("GcDacVars.generation_field_offsets", LAYOUT_OFFSET, 248),
    [GC_HEAP_OFFSETS_ALLOC_ALLOCATED] =
        FIXED("gc_heap_field_offsets[alloc_allocated]", LAYOUT_NUMBER, 0),
    [GC_HEAP_OFFSETS_EPHEMERAL_SEGMENT] =
        FIXED("gc_heap_field_offsets[ephemeral_heap_segment]", LAYOUT_NUMBER, 1),
    [GC_HEAP_OFFSETS_GENERATION_TABLE] =
        FIXED("gc_heap_field_offsets[generation_table]", LAYOUT_NUMBER, 18),
    [GC_GENERATION_OFFSETS_ALLOCATION_START] =
        FIXED("generation_field_offsets[allocation_start]", LAYOUT_NUMBER, 2),
    [GC_GENERATION_CONTEXT] =
        PUBLISHED_AS("generation.allocation_context", "dac_generation.allocation_context"),
    [GC_GENERATION_START_SEGMENT] =
        PUBLISHED_AS("generation.start_segment", "dac_generation.start_segment"),
    [GC_GENERATION_FREE_LIST_SPACE] = MEMBER("generation.free_list_space"),
    [GC_GENERATION_FREE_OBJECT_SPACE] = MEMBER("generation.free_obj_space"),
    [GC_CONTEXT_POINTER] = PUBLISHED("gc_alloc_context.alloc_ptr"),
    [GC_CONTEXT_LIMIT] = PUBLISHED("gc_alloc_context.alloc_limit"),
    [GC_SEGMENT_ALLOCATED] = PUBLISHED_AS("heap_segment.allocated", "dac_heap_segment.allocated"),
    [GC_SEGMENT_COMMITTED] = PUBLISHED_AS("heap_segment.committed", "dac_heap_segment.committed"),
    [GC_SEGMENT_RESERVED] = PUBLISHED_AS("heap_segment.reserved", "dac_heap_segment.reserved"),
    [GC_SEGMENT_MEM] = PUBLISHED_AS("heap_segment.mem", "dac_heap_segment.mem"),
    [GC_SEGMENT_FLAGS] = PUBLISHED_AS("heap_segment.flags", "dac_heap_segment.flags"),
    [GC_SEGMENT_NEXT] = PUBLISHED_AS("heap_segment.next", "dac_heap_segment.next"),
    [GC_STARTED] = GLOBAL("gc_heap::gc_started"),
    [GC_BACKGROUND_RUNNING] = GLOBAL("gc_heap::gc_background_running"),
    [GC_PHYSICAL_MEMORY] = GLOBAL("gc_heap::total_physical_mem"),
    [GC_MEMORY_IS_RESTRICTED] = GLOBAL("gc_heap::is_restricted_physical_mem"),
    [GC_HARD_LIMIT] = GLOBAL("gc_heap::heap_hard_limit"),
    [GC_SETTINGS] = GLOBAL("gc_heap::settings"),
    [GC_SETTINGS_INDEX] = MEMBER("gc_mechanisms.gc_index"),
    [GC_SETTINGS_GENERATION] = MEMBER("gc_mechanisms.condemned_generation"),
    [GC_SETTINGS_REASON] = MEMBER("gc_mechanisms.reason"),
    [GC_SETTINGS_CONCURRENT] = MEMBER("gc_mechanisms.concurrent"),
    [GC_SETTINGS_COMPACTION] = MEMBER("gc_mechanisms.compaction"),
    [GC_SETTINGS_LOH_COMPACTION] = MEMBER("gc_mechanisms.loh_compaction"),
    [GC_SETTINGS_PROMOTION] = MEMBER("gc_mechanisms.promotion"),
    [GC_SETTINGS_DEMOTION] = MEMBER("gc_mechanisms.demotion"),
    [GC_SETTINGS_HEAP_EXPANSION] = MEMBER("gc_mechanisms.heap_expansion"),
    [GC_SETTINGS_CARD_BUNDLES] = MEMBER("gc_mechanisms.card_bundles"),
    [GC_SETTINGS_GEN0_REDUCTION_COUNT] = MEMBER("gc_mechanisms.gen0_reduction_count"),
    [GC_SETTINGS_LOCK_ELEVATION] = MEMBER("gc_mechanisms.should_lock_elevation"),
    [GC_SETTINGS_ELEVATION_LOCKED_COUNT] = MEMBER("gc_mechanisms.elevation_locked_count"),
    [GC_SETTINGS_ELEVATION_REDUCED] = MEMBER("gc_mechanisms.elevation_reduced"),
    [GC_SETTINGS_MINIMAL] = MEMBER("gc_mechanisms.minimal_gc"),
    [GC_SETTINGS_PAUSE_MODE] = MEMBER("gc_mechanisms.pause_mode"),
    [GC_SETTINGS_FOUND_FINALIZERS] = MEMBER("gc_mechanisms.found_finalizers"),
    [GC_SETTINGS_DURING_BACKGROUND] = MEMBER("gc_mechanisms.background_p"),
    [GC_SETTINGS_MEMORY_LOAD] = MEMBER("gc_mechanisms.entry_memory_load"),
    [GC_SETTINGS_AVAILABLE_MEMORY] = MEMBER("gc_mechanisms.entry_available_physical_mem"),
    [GC_DYNAMIC_TABLE] = GLOBAL("gc_heap::dynamic_data_table"),
    [GC_HEAP_DYNAMIC_TABLE] = MEMBER("gc_heap.dynamic_data_table"),
    [GC_DYNAMIC_SIZE] = SIZE("dynamic_data"),
    [GC_DYNAMIC_NEW_ALLOCATION] = MEMBER("dynamic_data.new_allocation"),
    [GC_DYNAMIC_DESIRED_ALLOCATION] = MEMBER("dynamic_data.desired_allocation"),
    [GC_DYNAMIC_COLLECTION_COUNT] = MEMBER("dynamic_data.collection_count"),
    [GC_DYNAMIC_STATIC_DATA] = MEMBER("dynamic_data.sdata"),
    [GC_STATIC_MIN_SIZE] = MEMBER("static_data.min_size"),
    [GC_STATIC_MAX_SIZE] = MEMBER("static_data.max_size"),
    [GC_BEFORE_COLLECTION] = GLOBAL("gc_heap::do_pre_gc"),
    [GC_LOW_MEMORY_STATUS] = GLOBAL("gc_heap::g_low_memory_status"),
    [GC_TOTAL_PAUSE] = GLOBAL("gc_heap::total_suspended_time"),
    [GC_MOST_HEAPS] = GLOBAL("gc_heap::n_max_heaps"),
    [GC_ALLOCATED_SMALL] = GLOBAL("gc_heap::total_alloc_bytes_soh"),
    [GC_ALLOCATED_LARGE] = GLOBAL("gc_heap::total_alloc_bytes_uoh"),
    [GC_HEAP_ALLOCATED_SMALL] = MEMBER("gc_heap.total_alloc_bytes_soh"),
    [GC_HEAP_ALLOCATED_LARGE] = MEMBER("gc_heap.total_alloc_bytes_uoh"),
    [GC_LAST_EPHEMERAL] = GLOBAL("gc_heap::last_ephemeral_gc_info"),
    [GC_LAST_FULL_BLOCKING] = GLOBAL("gc_heap::last_full_blocking_gc_info"),
    [GC_LAST_BACKGROUND] = GLOBAL("gc_heap::last_bgc_info"),
    [GC_BACKGROUND_RECORD_INDEX] = GLOBAL("gc_heap::last_bgc_info_index"),
    [GC_RECORD_SIZE] = SIZE("last_recorded_gc_info"),
    [GC_RECORD_INDEX] = MEMBER("last_recorded_gc_info.index"),
    [GC_RECORD_GENERATION] = MEMBER("last_recorded_gc_info.condemned_generation"),
    [GC_RECORD_CONCURRENT] = MEMBER("last_recorded_gc_info.concurrent"),
    [GC_RECORD_COMPACTION] = MEMBER("last_recorded_gc_info.compaction"),
    [GC_RECORD_MEMORY_LOAD] = MEMBER("last_recorded_gc_info.memory_load"),
    [GC_RECORD_PAUSES] = MEMBER("last_recorded_gc_info.pause_durations"),
    [GC_RECORD_GENERATIONS] = MEMBER("last_recorded_gc_info.gen_info"),
    [GC_RECORDED_GENERATION_SIZE] = SIZE("recorded_generation_info"),
    [GC_RECORDED_BEFORE] = MEMBER("recorded_generation_info.size_before"),
    [GC_RECORDED_AFTER] = MEMBER("recorded_generation_info.size_after"),
};
