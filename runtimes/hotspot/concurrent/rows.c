#include "runtimes/hotspot/concurrent/rows.h"

#include "runtimes/hotspot/vm/row_specs.h"

static const struct layout_spec specs[] = {
    [LAYOUT_PLACE(JVM_Z_GLOBALS)] = ROW(LAYOUT_ADDRESS, "ZGlobalsForVMStructs::_instance_p"),
    [LAYOUT_PLACE(JVM_Z_OFFSET_MASK)] =
        ROW(LAYOUT_OFFSET, "ZGlobalsForVMStructs::_ZAddressOffsetMask"),
    [LAYOUT_PLACE(JVM_Z_HEAP)] = ROW(LAYOUT_OFFSET, "ZCollectedHeap::_heap"),
    [LAYOUT_PLACE(JVM_Z_PAGE_TABLE)] = ROW(LAYOUT_OFFSET, "ZHeap::_page_table"),
    [LAYOUT_PLACE(JVM_Z_TABLE_ITEMS)] = ROW(LAYOUT_OFFSET, "ZGranuleMapForPageTable::_map"),
    [LAYOUT_PLACE(JVM_Z_PAGE_TYPE)] = ROW(LAYOUT_OFFSET, "ZPage::_type"),
    [LAYOUT_PLACE(JVM_Z_PAGE_RANGE)] = ROW(LAYOUT_OFFSET, "ZPage::_virtual"),
    [LAYOUT_PLACE(JVM_Z_PAGE_TOP)] = ROW(LAYOUT_OFFSET, "ZPage::_top"),
    [LAYOUT_PLACE(JVM_Z_FORWARDING_RANGE)] = ROW(LAYOUT_OFFSET, "ZForwarding::_virtual"),
    [LAYOUT_PLACE(JVM_Z_FORWARDING_SHIFT)] =
        ROW(LAYOUT_OFFSET, "ZForwarding::_object_alignment_shift"),
    [LAYOUT_PLACE(JVM_Z_FORWARDING_LENGTH)] = ROW(LAYOUT_OFFSET, "ZForwarding::_entries"),
    [LAYOUT_PLACE(JVM_Z_FORWARDING_USERS)] = {.name = "ZForwarding::_ref_count",
                                              .kind = LAYOUT_OFFSET,
                                              .published = {"ZForwarding::_ref_count"},
                                              .defaults = {{27, 0x88}}},
    [LAYOUT_PLACE(JVM_Z_FORWARDING_SIZE)] = ROW(LAYOUT_SIZE, "sizeof ZForwarding"),
    [LAYOUT_PLACE(JVM_Z_RANGE_END)] = ROW(LAYOUT_OFFSET, "ZVirtualMemory::_end"),

    [LAYOUT_PLACE(JVM_X_GLOBALS)] = ROW(LAYOUT_ADDRESS, "XGlobalsForVMStructs::_instance_p",
                                        "ZGlobalsForVMStructs::_instance_p"),
    [LAYOUT_PLACE(JVM_X_OFFSET_MASK)] =
        ROW(LAYOUT_OFFSET, "XGlobalsForVMStructs::_XAddressOffsetMask",
            "ZGlobalsForVMStructs::_ZAddressOffsetMask"),
    [LAYOUT_PLACE(JVM_X_HEAP)] =
        ROW(LAYOUT_OFFSET, "XCollectedHeap::_heap", "ZCollectedHeap::_heap"),
    [LAYOUT_PLACE(JVM_X_PAGE_TABLE)] =
        ROW(LAYOUT_OFFSET, "XHeap::_page_table", "ZHeap::_page_table"),
    [LAYOUT_PLACE(JVM_X_TABLE_ITEMS)] =
        ROW(LAYOUT_OFFSET, "XGranuleMapForPageTable::_map", "ZGranuleMapForPageTable::_map"),
    [LAYOUT_PLACE(JVM_X_PAGE_TYPE)] = ROW(LAYOUT_OFFSET, "XPage::_type", "ZPage::_type"),
    [LAYOUT_PLACE(JVM_X_PAGE_RANGE)] = ROW(LAYOUT_OFFSET, "XPage::_virtual", "ZPage::_virtual"),
    [LAYOUT_PLACE(JVM_X_PAGE_TOP)] = ROW(LAYOUT_OFFSET, "XPage::_top", "ZPage::_top"),
    [LAYOUT_PLACE(JVM_X_FORWARDING_RANGE)] =
        ROW(LAYOUT_OFFSET, "XForwarding::_virtual", "ZForwarding::_virtual"),
    [LAYOUT_PLACE(JVM_X_FORWARDING_SHIFT)] =
        ROW(LAYOUT_OFFSET, "XForwarding::_object_alignment_shift",
            "ZForwarding::_object_alignment_shift"),
    [LAYOUT_PLACE(JVM_X_FORWARDING_LENGTH)] =
        ROW(LAYOUT_OFFSET, "XForwarding::_entries", "ZForwarding::_entries"),
    [LAYOUT_PLACE(JVM_X_FORWARDING_USERS)] =
        ROW(LAYOUT_OFFSET, "XForwarding::_ref_count", "ZForwarding::_ref_count"),
    [LAYOUT_PLACE(JVM_X_FORWARDING_SIZE)] =
        ROW(LAYOUT_SIZE, "sizeof XForwarding", "sizeof ZForwarding"),
    [LAYOUT_PLACE(JVM_X_RANGE_END)] =
        ROW(LAYOUT_OFFSET, "XVirtualMemory::_end", "ZVirtualMemory::_end"),

    [LAYOUT_PLACE(JVM_X_WEAK_BAD_MASK)] =
        ROW(LAYOUT_OFFSET, "XGlobalsForVMStructs::_XAddressWeakBadMask",
            "ZGlobalsForVMStructs::_ZAddressWeakBadMask"),
    [LAYOUT_PLACE(JVM_X_FORWARDING_TABLE)] =
        ROW(LAYOUT_OFFSET, "XHeap::_forwarding_table", "ZHeap::_forwarding_table"),
    [LAYOUT_PLACE(JVM_X_MARK_STACKS)] = SYMBOL("XMarkStackSpaceStart"),
    [LAYOUT_PLACE(JVM_Z_MARK_STACKS)] = SYMBOL("ZMarkStackSpaceStart"),
    [LAYOUT_PLACE(JVM_Z_LOAD_GOOD_MASK)] =
        ROW(LAYOUT_OFFSET, "ZGlobalsForVMStructs::_ZPointerLoadGoodMask"),
    [LAYOUT_PLACE(JVM_Z_HEAP_SIZE)] = ROW(LAYOUT_SIZE, "sizeof ZHeap"),
    [LAYOUT_PLACE(JVM_Z_ALLOCATOR)] = ROW(LAYOUT_OFFSET, "ZHeap::_page_allocator"),
    [LAYOUT_PLACE(JVM_Z_YOUNG_TABLE)] = {.name = "ZHeap::_young._forwarding_table",
                                         .kind = LAYOUT_OFFSET},
    [LAYOUT_PLACE(JVM_Z_OLD_TABLE)] = {.name = "ZHeap::_old._forwarding_table",
                                       .kind = LAYOUT_OFFSET},
    [LAYOUT_PLACE(JVM_Z_PAGE_GENERATION)] = TABLE("ZPage::_generation_id", ARM64_TOO, {21, 1}),

    [LAYOUT_PLACE(JVM_THREAD_WATERMARK)] = {.name = "JavaThread::_stack_watermarks",
                                            .kind = LAYOUT_OFFSET},
    [LAYOUT_PLACE(JVM_WATERMARK_STATE)] = TABLE("StackWatermark::_state", ARM64_TOO, {21, 8}),
    [LAYOUT_PLACE(JVM_WATERMARK_THREAD)] = TABLE("StackWatermark::_jt", ARM64_TOO, {21, 0x20}),
    [LAYOUT_PLACE(JVM_WATERMARK_ITERATOR)] =
        TABLE("StackWatermark::_iterator", ARM64_TOO, {21, 0x28}),
    [LAYOUT_PLACE(JVM_WATERMARK_LAST_REPAIRED)] =
        TABLE("StackWatermarkFramesIterator::_caller", ARM64_TOO, {21, 8}),
    [LAYOUT_PLACE(JVM_WATERMARK_OLDER)] = {.name = "ZStackWatermark::_old_watermarks",
                                           .kind = LAYOUT_OFFSET},

    [LAYOUT_PLACE(JVM_SHENANDOAH_HEAP_SIZE)] = ROW(LAYOUT_SIZE, "sizeof ShenandoahHeap"),
    [LAYOUT_PLACE(JVM_SHENANDOAH_REGIONS)] = ROW(LAYOUT_OFFSET, "ShenandoahHeap::_regions"),
    [LAYOUT_PLACE(JVM_SHENANDOAH_REGION_COUNT)] =
        ROW(LAYOUT_OFFSET, "ShenandoahHeap::_num_regions"),
    [LAYOUT_PLACE(JVM_SHENANDOAH_AFFILIATIONS)] =
        TABLE("ShenandoahHeap::_affiliations - _regions", ARM64_TOO, {24, 8}),
    [LAYOUT_PLACE(JVM_SHENANDOAH_REGION_SHIFT)] =
        ROW(LAYOUT_ADDRESS, "ShenandoahHeapRegion::RegionSizeBytesShift"),
    [LAYOUT_PLACE(JVM_SHENANDOAH_STATE)] = ROW(LAYOUT_OFFSET, "ShenandoahHeapRegion::_state"),
    [LAYOUT_PLACE(JVM_SHENANDOAH_BOTTOM)] = ROW(LAYOUT_OFFSET, "ShenandoahHeapRegion::_bottom"),
    [LAYOUT_PLACE(JVM_SHENANDOAH_TOP)] = ROW(LAYOUT_OFFSET, "ShenandoahHeapRegion::_top"),
    [LAYOUT_PLACE(JVM_SHENANDOAH_REGULAR)] = ROW(LAYOUT_NUMBER, "ShenandoahHeapRegion::_regular"),
    [LAYOUT_PLACE(JVM_SHENANDOAH_HUMONGOUS_START)] =
        ROW(LAYOUT_NUMBER, "ShenandoahHeapRegion::_humongous_start"),
    [LAYOUT_PLACE(JVM_SHENANDOAH_HUMONGOUS_CONT)] =
        ROW(LAYOUT_NUMBER, "ShenandoahHeapRegion::_humongous_cont"),
    [LAYOUT_PLACE(JVM_SHENANDOAH_PINNED_HUMONGOUS_START)] =
        ROW(LAYOUT_NUMBER, "ShenandoahHeapRegion::_pinned_humongous_start"),
    [LAYOUT_PLACE(JVM_SHENANDOAH_CSET)] = ROW(LAYOUT_NUMBER, "ShenandoahHeapRegion::_cset"),
    [LAYOUT_PLACE(JVM_SHENANDOAH_PINNED)] = ROW(LAYOUT_NUMBER, "ShenandoahHeapRegion::_pinned"),
    [LAYOUT_PLACE(JVM_SHENANDOAH_PINNED_CSET)] =
        ROW(LAYOUT_NUMBER, "ShenandoahHeapRegion::_pinned_cset"),
};

const struct layout_section jvm_concurrent_rows = {specs, ARRAY_SIZE(specs)};
