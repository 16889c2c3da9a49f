// Where the collector keeps handles and finalizable objects. Defaults are by .NET version.

#include "runtimes/dotnet/gc/gc_roots.h"

#define MEMBER(NAME, ...)                                                                          \
    {                                                                                              \
        .name = (NAME), .kind = LAYOUT_OFFSET, .native = (NAME), .defaults = { __VA_ARGS__ }       \
    }
#define FIXED(NAME, KIND, VALUE)                                                                   \
    {                                                                                              \
        .name = (NAME), .kind = (KIND), .defaults = { {8, (VALUE)} }                               \
    }

static const struct layout_spec specs[GC_ROOT_ROW_COUNT] = {
    [GC_VARS_HANDLE_MAP] = MEMBER("GcDacVars.handle_table_map", {8, 232}),
    [GC_MAP_BUCKETS] = MEMBER("HandleTableMap.pBuckets", {8, 0}),
    [GC_MAP_NEXT] = MEMBER("HandleTableMap.pNext", {8, 8}),
    [GC_MAP_BUCKET_COUNT] = FIXED("INITIAL_HANDLE_TABLE_ARRAY_SIZE", LAYOUT_NUMBER, 10),
    [GC_BUCKET_TABLES] = MEMBER("HandleTableBucket.pTable", {8, 0}),
    [GC_TABLE_SEGMENTS] = MEMBER("HandleTable.pSegmentList", {8, 48}, {10, 56}),
    [GC_HANDLES_NEXT] = MEMBER("_TableSegmentHeader.pNextSegment", {8, 1992}, {10, 1998}),
    [GC_HANDLES_TABLE] = MEMBER("_TableSegmentHeader.pHandleTable", {8, 2000}, {10, 2006}),
    [GC_HANDLES_BLOCK_TYPES] = MEMBER("_TableSegmentHeader.rgBlockType", {8, 1560}),
    [GC_HANDLES_DATA_BLOCKS] = MEMBER("_TableSegmentHeader.rgUserData", {8, 1680}),
    [GC_HANDLES_FIRST] = MEMBER("TableSegment.rgValue", {8, 4096}),
    [GC_HANDLES_BLOCK_COUNT] = FIXED("HANDLE_BLOCKS_PER_SEGMENT", LAYOUT_NUMBER, 120),
    [GC_HANDLES_PER_BLOCK] = FIXED("HANDLE_HANDLES_PER_BLOCK", LAYOUT_NUMBER, 64),
    [GC_VARS_FINALIZE_QUEUE] = MEMBER("GcDacVars.finalize_queue", {8, 144}),
    [GC_HEAP_OFFSETS_FINALIZE_QUEUE] =
        FIXED("gc_heap_field_offsets[finalize_queue]", LAYOUT_NUMBER, 2),
    [GC_FINALIZE_ARRAY] = {.name = "CFinalize.m_Array",
                           .kind = LAYOUT_OFFSET,
                           .native = "::CFinalize.m_Array",
                           .defaults = {{8, 56}}},
    [GC_FINALIZE_FILL_POINTERS] = {.name = "CFinalize.m_FillPointers",
                                   .kind = LAYOUT_OFFSET,
                                   .native = "::CFinalize.m_FillPointers",
                                   .defaults = {{8, 0}}},
};

struct error *gc_root_layout_init(const struct dotnet_gc *gc, struct layout *layout)
{
    return layout_init(layout, specs, GC_ROOT_ROW_COUNT, &gc->layout.sources);
}

struct error *gc_root_layout_each(const struct dotnet_gc *gc, layout_visitor *visit, void *context)
{
    CLEANUP(layout_deinit) struct layout layout = {0};
    TRY(gc_root_layout_init(gc, &layout));
    return layout_each(&layout, visit, context);
}
