// This header describes the collector that Native AOT and CoreCLR share, workstation and server. A
// runtime's plugin finds the collector's table of variables (GcDacVars) and its threads; the rest
// is here. A plugin's instance begins with its dotnet_gc, so that the functions which take an
// instance can stand in its tables as they are.
#pragma once

#include "core/plugin.h"

enum {
    GC_ALIGNMENT = 8,
    GC_MIN_OBJECT_SIZE = 24,

    // This is the word before an object's type pointer, which its size includes.
    GC_OBJECT_HEADER = 8,
    GC_LENGTH_OFFSET = 8, // An array or a string has its length here.
    // The collector marks and pins an object in the low bits of its type pointer.
    GC_TYPE_POINTER_FLAGS = 7,
    GC_OLDEST = 2, // The generations after this one are for large and for pinned objects.
    GC_GENERATIONS = 5,
};

// A GcDacVars is believed only if it agrees with these versions and these bounds.
enum {
    GC_OLDEST_INTERFACE = 1,
    GC_NEWEST_INTERFACE = 2,
    GC_SMALLEST_GENERATION = 64, // This and the next bound the size of a generation's record.
    GC_LARGEST_GENERATION = 1024,
    GC_HEAP_COUNT_LIMIT = 4096,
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
    GC_VARS_BACKGROUND_STATE,
    GC_BACKGROUND_IDLE,
    GC_BACKGROUND_SWEEPING,
    GC_VARS_REFUSAL,
    GC_VARS_HEAP_OFFSETS,
    GC_VARS_GENERATION_OFFSETS,
    GC_VARS_BOOKKEEPING,
    GC_VARS_TABLE_HEADER_SIZE,
    GC_HEAP_OFFSETS_ALLOC_ALLOCATED,
    GC_HEAP_OFFSETS_EPHEMERAL_SEGMENT,
    GC_HEAP_OFFSETS_REFUSAL,
    GC_HEAP_OFFSETS_GENERATION_TABLE,
    GC_GENERATION_OFFSETS_ALLOCATION_START,
    GC_GENERATION_CONTEXT,
    GC_GENERATION_START_SEGMENT,
    GC_GENERATION_FREE_LIST_SPACE,
    GC_GENERATION_FREE_OBJECT_SPACE,
    GC_CONTEXT_POINTER,
    GC_CONTEXT_LIMIT,
    GC_CONTEXT_SMALL_BYTES,
    GC_CONTEXT_LARGE_BYTES,
    GC_SEGMENT_ALLOCATED,
    GC_SEGMENT_COMMITTED,
    GC_SEGMENT_RESERVED,
    GC_SEGMENT_MEM,
    GC_SEGMENT_FLAGS,
    GC_SEGMENT_NEXT,
    GC_SEGMENT_PLAN_ALLOCATED,
    GC_INTERFACE,
    GC_GET_MEMORY_INFO,
    GC_GET_LATENCY_MODE,
    GC_GET_TOTAL_ALLOCATED_BYTES,
    GC_GET_CONDEMNED_GENERATION,
    GC_IS_IN_PROGRESS,
    GC_GET_COUNT,
    GC_SET_IN_PROGRESS,
    GC_ALLOCATE,
    GC_GET_TOTAL_PAUSE,
    GC_ENUMERATE_CONFIGURATION,
    GC_REFRESH_MEMORY_LIMIT,
    GC_SUSPENDING, // It is not 0 from the request to suspend threads until they resume.
    GC_STARTED,
    GC_BACKGROUND_RUNNING,
    GC_PHYSICAL_MEMORY,
    GC_MEMORY_IS_RESTRICTED,
    GC_HARD_LIMIT,
    GC_BOOKKEEPING,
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

    GC_VARS_HANDLE_MAP,
    GC_MAP_BUCKETS,
    GC_MAP_NEXT,
    GC_MAP_BUCKET_COUNT,
    GC_BUCKET_TABLES,
    GC_TABLE_SEGMENTS,
    GC_HANDLES_NEXT,
    GC_HANDLES_TABLE,
    GC_HANDLES_BLOCK_TYPES,
    GC_HANDLES_DATA_BLOCKS,
    GC_HANDLES_FIRST,
    GC_HANDLES_BLOCK_COUNT,
    GC_HANDLES_PER_BLOCK,
    GC_HOLDER_WRAPPER,
    GC_WRAPPER_HANDLE,
    GC_WRAPPER_COUNTS,
    GC_VARS_FINALIZE_QUEUE,
    GC_HEAP_OFFSETS_FINALIZE_QUEUE,
    GC_FINALIZE_ARRAY,
    GC_FINALIZE_FILL_POINTERS,
    GC_FINALIZE_READY_PARTS,
    GC_ROW_COUNT,
};

extern const struct layout_section *const gc_layout_sections[];

struct dotnet_gc {
    struct program *program;
    struct target *target;
    struct layout layout;
    uint64_t variables;
    uint64_t generation_size;
    struct address_range allocator; // This is IGCHeap::Alloc, once a sample has needed it.
    bool is_server;
    bool has_segments; // In this older arrangement, the young generations share a segment.
};

// This is one of the collector's heaps; the workstation collector has one.
struct gc_heap {
    uint64_t address; // It is 0 for the workstation's heap, whose members are globals.
    uint64_t generation_table;
    uint64_t ephemeral_segment;
    uint64_t alloc_allocated;
};

typedef VECTOR(struct gc_heap) gc_heaps;

// This checks the table's invariants. The sources' scope is set here, and their module if the
// collector is a library of its own.
struct error *dotnet_gc_init(struct dotnet_gc *gc, struct program *program, uint64_t variables,
                             const struct layout_sources *sources) MUST_CHECK;
void dotnet_gc_deinit(struct dotnet_gc *gc);

// The heaps are read afresh on each call, since the server collector changes their number as it
// runs.
struct error *gc_list_heaps(struct dotnet_gc *gc, gc_heaps *heaps) MUST_CHECK;

// This lists the server collector's first `count` heaps, whether they are in use or not.
struct error *gc_list_heaps_up_to(struct dotnet_gc *gc, uint64_t count, gc_heaps *heaps) MUST_CHECK;
// This gives the address of one of a heap's members. GcDacVars has a `pointer` to the
// workstation's, and the offset of the server's at an `index` of an array.
struct error *gc_locate_member(struct dotnet_gc *gc, const struct gc_heap *heap,
                               enum gc_row pointer, enum gc_row index, uint64_t *address)
    MUST_CHECK;
struct error *gc_find_dynamic_data(struct dotnet_gc *gc, const struct gc_heap *heap,
                                   unsigned generation, uint64_t *address) MUST_CHECK;

struct gc_activity {
    bool moving;   // The heap's structures are invalid.
    bool blocking; // A collection that stops the program has begun.
    bool background;
    bool sweeping; // A background collection is freeing dead objects.

    // The server collector also suspends threads, outside any collection, to change its heaps.
    bool suspending;

    // The flags for `blocking` and `suspending` were not found, as without the runtime's binary.
    bool is_uncertain;
};

// Without the collector's code only `moving` and `background` can be seen.
struct error *gc_read_activity(struct dotnet_gc *gc, struct gc_activity *activity) MUST_CHECK;

// This reads only the collection's index, generation and reason.
struct error *gc_read_summary(struct dotnet_gc *gc, struct collection *collection) MUST_CHECK;

// This fills in all but the number of processors.
struct error *gc_read_machine(struct dotnet_gc *gc, struct machine *machine) MUST_CHECK;

// This appends why the collector last refused a request, and gives the size of that request, which
// is 0 if there was none.
struct error *gc_describe_refusal(struct dotnet_gc *gc, struct text *detail, uint64_t *requested)
    MUST_CHECK;

// These are hooks of a plugin's setup, collector and live facets.
struct error *gc_read_collection(void *instance, struct collection *collection) MUST_CHECK;
struct error *gc_each_generation(void *instance, generation_visitor *visit, void *context)
    MUST_CHECK;
struct error *gc_each_setting(void *instance, setting_visitor *visit, void *context) MUST_CHECK;
struct error *gc_context_allocated(struct dotnet_gc *gc, uint64_t context, uint64_t *bytes)
    MUST_CHECK;
struct error *gc_allocation_probes(void *instance, struct allocation_probes *probes) MUST_CHECK;
void gc_read_allocation(void *instance, const struct thread *thread, struct allocation *allocation);
struct error *gc_describe_allocation(void *instance, const struct thread *thread,
                                     struct allocation *allocation) MUST_CHECK;
struct error *gc_claim_memory(void *instance, claim_visitor *visit, void *context) MUST_CHECK;
struct error *gc_is_collecting(void *instance, bool *collecting) MUST_CHECK;
struct error *gc_read_meter(void *instance, struct meter *meter) MUST_CHECK;
struct error *gc_each_finished(void *instance, record_visitor *visit, void *context) MUST_CHECK;
struct error *gc_choose_probes(void *instance, enum probe_purpose purpose,
                               struct collection_probes *probes) MUST_CHECK;
struct error *gc_read_probe(void *instance, const struct probe *probe, const struct thread *thread,
                            struct probe_reading *reading) MUST_CHECK;

// This returns the collector's name as `info` shows it, or NULL until the collector has been found.
const char *gc_name(const struct dotnet_gc *gc);

// The name is "gen0", "gen1", "gen2", "loh" or "poh", or NULL for any other number.
const char *gc_generation_name(uint64_t number);

// Both texts are NULL for an unknown reason of a collection.
struct gc_reason {
    const char *name;
    const char *explanation;
};

struct gc_reason gc_reason_of(uint64_t number);

// This fills in a type's references from the GCDesc below its MethodTable. The sizes must be set.
struct error *gc_describe_references(struct target *target, struct arena *arena,
                                     struct heap_type *type) MUST_CHECK;

// This is the `scan` of struct runtime; it needs no instance.
void gc_scan(void *instance, const struct type_cache *types, struct scan_lane *lanes,
             size_t lane_count, size_t limit);
