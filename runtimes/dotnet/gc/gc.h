// The collector that Native AOT and CoreCLR share, workstation and server. A runtime's plugin finds
// the collector's table of variables (GcDacVars) and its threads; the rest is here.
#pragma once

#include "core/program.h"

enum {
    GC_ALIGNMENT = 8,
    GC_MIN_OBJECT_SIZE = 24,
    GC_LENGTH_OFFSET = 8, // of an array or a string
    GC_OLDEST = 2,        // the generations after it are for large and for pinned objects
    GC_GENERATIONS = 5,
};

enum gc_row {
    GC_VARS,
    GC_VARS_MAJOR_VERSION,
    GC_VARS_GENERATION_SIZE,
    GC_VARS_GENERATION_COUNT,
    GC_VARS_GENERATION_TABLE,
    GC_VARS_EPHEMERAL_SEGMENT,
    GC_VARS_ALLOC_ALLOCATED,
    GC_VARS_HEAP_COUNT,
    GC_VARS_HEAPS,
    GC_VARS_INVALID_COUNT,
    GC_VARS_HEAP_OFFSETS,
    GC_VARS_GENERATION_OFFSETS,
    GC_HEAP_OFFSETS_ALLOC_ALLOCATED,
    GC_HEAP_OFFSETS_EPHEMERAL_SEGMENT,
    GC_HEAP_OFFSETS_GENERATION_TABLE,
    GC_GENERATION_OFFSETS_ALLOCATION_START,
    GC_GENERATION_CONTEXT,
    GC_GENERATION_START_SEGMENT,
    GC_GENERATION_FREE_LIST_SPACE,
    GC_GENERATION_FREE_OBJECT_SPACE,
    GC_CONTEXT_POINTER,
    GC_CONTEXT_LIMIT,
    GC_SEGMENT_ALLOCATED,
    GC_SEGMENT_COMMITTED,
    GC_SEGMENT_RESERVED,
    GC_SEGMENT_MEM,
    GC_SEGMENT_FLAGS,
    GC_SEGMENT_NEXT,
    GC_STARTED,
    GC_BACKGROUND_RUNNING,
    GC_PHYSICAL_MEMORY,
    GC_MEMORY_IS_RESTRICTED,
    GC_HARD_LIMIT,
    GC_SETTINGS,
    GC_SETTINGS_INDEX,
    GC_SETTINGS_GENERATION,
    GC_SETTINGS_REASON,
    GC_SETTINGS_CONCURRENT,
    GC_SETTINGS_COMPACTION,
    GC_SETTINGS_LOH_COMPACTION,
    GC_SETTINGS_PROMOTION,
    GC_SETTINGS_DEMOTION,
    GC_SETTINGS_HEAP_EXPANSION,
    GC_SETTINGS_CARD_BUNDLES,
    GC_SETTINGS_GEN0_REDUCTION_COUNT,
    GC_SETTINGS_LOCK_ELEVATION,
    GC_SETTINGS_ELEVATION_LOCKED_COUNT,
    GC_SETTINGS_ELEVATION_REDUCED,
    GC_SETTINGS_MINIMAL,
    GC_SETTINGS_PAUSE_MODE,
    GC_SETTINGS_FOUND_FINALIZERS,
    GC_SETTINGS_DURING_BACKGROUND,
    GC_SETTINGS_MEMORY_LOAD,
    GC_SETTINGS_AVAILABLE_MEMORY,
    GC_DYNAMIC_TABLE,
    GC_HEAP_DYNAMIC_TABLE,
    GC_DYNAMIC_SIZE,
    GC_DYNAMIC_NEW_ALLOCATION,
    GC_DYNAMIC_DESIRED_ALLOCATION,
    GC_DYNAMIC_COLLECTION_COUNT,
    GC_DYNAMIC_STATIC_DATA,
    GC_STATIC_MIN_SIZE,
    GC_STATIC_MAX_SIZE,
    GC_BEFORE_COLLECTION,
    GC_LOW_MEMORY_STATUS,
    GC_TOTAL_PAUSE,
    GC_MOST_HEAPS,
    GC_ALLOCATED_SMALL,
    GC_ALLOCATED_LARGE,
    GC_HEAP_ALLOCATED_SMALL,
    GC_HEAP_ALLOCATED_LARGE,
    GC_LAST_EPHEMERAL,
    GC_LAST_FULL_BLOCKING,
    GC_LAST_BACKGROUND,
    GC_BACKGROUND_RECORD_INDEX,
    GC_RECORD_SIZE,
    GC_RECORD_INDEX,
    GC_RECORD_GENERATION,
    GC_RECORD_CONCURRENT,
    GC_RECORD_COMPACTION,
    GC_RECORD_MEMORY_LOAD,
    GC_RECORD_PAUSES,
    GC_RECORD_GENERATIONS,
    GC_RECORDED_GENERATION_SIZE,
    GC_RECORDED_BEFORE,
    GC_RECORDED_AFTER,
    GC_ROW_COUNT,
};

extern const struct layout_spec gc_layout_specs[GC_ROW_COUNT];

struct dotnet_gc {
    struct target *target;
    struct layout layout;
    uint64_t variables;
    uint64_t generation_size;
    bool is_server;
};

// One of the collector's heaps; the workstation collector has one.
struct gc_heap {
    uint64_t address; // 0 for the workstation's, whose members are globals
    uint64_t generation_table;
    uint64_t ephemeral_segment;
    uint64_t alloc_allocated;
};

typedef VECTOR(struct gc_heap) gc_heaps;

// Checks the table's invariants. The sources' scope is set here.
struct error *dotnet_gc_init(struct dotnet_gc *gc, uint64_t variables,
                             const struct layout_sources *sources) MUST_CHECK;
void dotnet_gc_deinit(struct dotnet_gc *gc);

// Read afresh on each call, since the server collector changes their number as it runs.
struct error *gc_list_heaps(struct dotnet_gc *gc, gc_heaps *heaps) MUST_CHECK;

// The first `count` of the server collector's, whether in use or not.
struct error *gc_list_heaps_up_to(struct dotnet_gc *gc, uint64_t count, gc_heaps *heaps) MUST_CHECK;
struct error *gc_find_dynamic_data(struct dotnet_gc *gc, const struct gc_heap *heap,
                                   unsigned generation, uint64_t *address) MUST_CHECK;

// Everything but the threads' allocation contexts, which the plugin adds.
struct error *gc_map_heap(struct dotnet_gc *gc, struct heap_map *map) MUST_CHECK;
struct error *gc_add_allocation_context(struct dotnet_gc *gc, uint64_t context,
                                        struct heap_map *map) MUST_CHECK;

struct gc_activity {
    bool moving;   // the heap's structures are invalid
    bool blocking; // a collection that stops the program has begun
    bool background;
};

// Without symbols only `moving` can be seen.
struct error *gc_read_activity(struct dotnet_gc *gc, struct gc_activity *activity) MUST_CHECK;

// The index, generation and reason alone.
struct error *gc_read_summary(struct dotnet_gc *gc, struct collection *collection) MUST_CHECK;
struct error *gc_read_collection(struct dotnet_gc *gc, struct collection *collection) MUST_CHECK;
struct error *gc_each_generation(struct dotnet_gc *gc, generation_visitor *visit, void *context)
    MUST_CHECK;
struct error *gc_each_setting(struct dotnet_gc *gc, setting_visitor *visit, void *context)
    MUST_CHECK;

// Fills in all but the number of processors.
struct error *gc_read_machine(struct dotnet_gc *gc, struct machine *machine) MUST_CHECK;

// For a live process. `suspension_flag` is the address of the runtime's 32-bit flag that is not 0
// from the request to suspend threads until they resume.
struct error *gc_read_meter(struct dotnet_gc *gc, struct meter *meter) MUST_CHECK;
struct error *gc_each_finished(struct dotnet_gc *gc, uint64_t suspension_flag,
                               record_visitor *visit, void *context) MUST_CHECK;
struct error *gc_choose_probes(struct dotnet_gc *gc, uint64_t suspension_flag,
                               enum probe_purpose purpose, struct collection_probes *probes)
    MUST_CHECK;
struct error *gc_read_probe(struct dotnet_gc *gc, uint64_t suspension_flag,
                            const struct probe *probe, struct probe_reading *reading) MUST_CHECK;

// "gen0", "gen1", "gen2", "loh" or "poh"; NULL for any other number.
const char *gc_generation_name(uint64_t number);

// Fills in a type's references from the GCDesc below its MethodTable. The sizes must be set.
struct error *gc_describe_references(struct target *target, struct arena *arena,
                                     struct heap_type *type) MUST_CHECK;

// The `scan` of struct runtime; it needs no instance.
void gc_scan(void *instance, const struct type_cache *types, struct scan_lane *lanes,
             size_t lane_count, size_t limit);
