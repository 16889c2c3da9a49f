// The roots that the collector itself keeps: its handle tables and its finalizer queues.
#pragma once

#include "runtimes/dotnet/gc/gc.h"

enum gc_root_row {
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
    GC_VARS_FINALIZE_QUEUE,
    GC_HEAP_OFFSETS_FINALIZE_QUEUE,
    GC_FINALIZE_ARRAY,
    GC_FINALIZE_FILL_POINTERS,
    GC_ROOT_ROW_COUNT,
};

// The caller deinitialises the layout.
struct error *gc_root_layout_init(const struct dotnet_gc *gc, struct layout *layout) MUST_CHECK;
struct error *gc_root_layout_each(const struct dotnet_gc *gc, layout_visitor *visit, void *context)
    MUST_CHECK;

// Every handle that has an object, named by its kind: "pinned handle".
struct error *gc_each_handle(struct dotnet_gc *gc, root_visitor *visit, void *context) MUST_CHECK;

struct error *gc_each_finalizable(struct dotnet_gc *gc, finalizable_visitor *visit, void *context)
    MUST_CHECK;
