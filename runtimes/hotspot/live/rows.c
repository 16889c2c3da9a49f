#include "runtimes/hotspot/live/rows.h"

#include "runtimes/hotspot/vm/row_specs.h"

static const struct layout_spec specs[] = {
    [LAYOUT_PLACE(JVM_G1_PAUSE_TYPE)] =
        TABLE("G1NewTracer::_g1_young_gc_info", ARM64_TOO, {17, 0x54}),
    [LAYOUT_PLACE(JVM_G1_MIXED_PAUSE)] =
        TABLE_OF(LAYOUT_NUMBER, "G1GCPauseType::MixedGC", ARM64_TOO, {17, 6}),
    [LAYOUT_PLACE(JVM_G1_ALLOCATOR)] = {.name = "G1CollectedHeap::_allocator",
                                        .kind = LAYOUT_OFFSET},
    [LAYOUT_PLACE(JVM_G1_ALLOCATOR_HEAP)] = TABLE("G1Allocator::_g1h", ARM64_TOO, {17, 0}),
    [LAYOUT_PLACE(JVM_G1_NODE_COUNT)] =
        TABLE("G1Allocator::_num_alloc_regions", ARM64_TOO, {17, 0x18}),
    [LAYOUT_PLACE(JVM_G1_NODES)] =
        TABLE("G1Allocator::_mutator_alloc_regions", ARM64_TOO, {17, 0x20}),
    [LAYOUT_PLACE(JVM_G1_NODE_SIZE)] = TABLE_OF(LAYOUT_SIZE, "sizeof MutatorAllocRegion", ARM64_TOO,
                                                {17, 0x48}, {21, 0x40}, {25, 0x38}),
    [LAYOUT_PLACE(JVM_G1_NODE_REGION)] = TABLE("G1AllocRegion::_alloc_region", ARM64_TOO, {17, 8}),
    [LAYOUT_PLACE(JVM_G1_NODE_RETAINED)] = TABLE("MutatorAllocRegion::_retained_alloc_region",
                                                 ARM64_TOO, {17, 0x40}, {21, 0x38}, {25, 0x30}),
    [LAYOUT_PLACE(JVM_G1_DUMMY_REGION)] = SYMBOL("G1AllocRegion::_dummy_region"),
    [LAYOUT_PLACE(JVM_PARALLEL_YOUNG_TRACER)] = SYMBOL("PSScavenge::_gc_tracer"),
    [LAYOUT_PLACE(JVM_PARALLEL_FULL_TRACER)] = SYMBOL("PSParallelCompact::_gc_tracer"),

    [LAYOUT_PLACE(JVM_PAUSE_BEGIN)] = SYMBOL("SafepointSynchronize::begin"),
    [LAYOUT_PLACE(JVM_PAUSE_END)] = SYMBOL("SafepointSynchronize::end"),
    [LAYOUT_PLACE(JVM_HEAP_SUMMARY)] = SYMBOL("GCTracer::report_gc_heap_summary"),
    [LAYOUT_PLACE(JVM_SERIAL_ATTEMPT)] = SYMBOL("DefNewGeneration::collect"),
    [LAYOUT_PLACE(JVM_OPERATION_CALLER)] =
        TABLE("VM_Operation::_calling_thread", ARM64_TOO, {17, 8}),
    [LAYOUT_PLACE(JVM_THREAD_ALLOCATED)] = ROW(LAYOUT_OFFSET, "Thread::_allocated_bytes"),
    [LAYOUT_PLACE(JVM_EXITED_ALLOCATED)] = SYMBOL("ThreadService::_exited_allocated_bytes"),

    [LAYOUT_PLACE(JVM_G1_TABLE_SHIFT)] = ROW(LAYOUT_OFFSET, "G1HeapRegionTable::_shift_by"),
    [LAYOUT_PLACE(JVM_PARALLEL_SUMMARY)] = SYMBOL("PSParallelCompact::_summary_data"),
    [LAYOUT_PLACE(JVM_FORWARDING_BASE)] = SYMBOL("FullGCForwarding::_heap_base"),
    [LAYOUT_PLACE(JVM_FORWARDING_BITS)] = SYMBOL("FullGCForwarding::_num_low_bits"),
};

const struct layout_section jvm_live_rows = {specs, ARRAY_SIZE(specs)};
