#include "runtimes/hotspot/heap/rows.h"

#include "runtimes/hotspot/vm/row_specs.h"

static const struct layout_spec specs[] = {
    [LAYOUT_PLACE(JVM_HEAP)] = ROW(LAYOUT_ADDRESS, "Universe::_collectedHeap"),
    [LAYOUT_PLACE(JVM_HEAP_IS_COLLECTING)] =
        ROW(LAYOUT_OFFSET, "CollectedHeap::_is_stw_gc_active", "CollectedHeap::_is_gc_active"),

    [LAYOUT_PLACE(JVM_G1_MANAGER)] = ROW(LAYOUT_OFFSET, "G1CollectedHeap::_hrm"),
    [LAYOUT_PLACE(JVM_G1_REGIONS)] =
        ROW(LAYOUT_OFFSET, "G1HeapRegionManager::_regions", "HeapRegionManager::_regions"),
    [LAYOUT_PLACE(JVM_G1_TABLE_BASE)] = ROW(LAYOUT_OFFSET, "G1HeapRegionTable::_base"),
    [LAYOUT_PLACE(JVM_G1_TABLE_LENGTH)] = ROW(LAYOUT_OFFSET, "G1HeapRegionTable::_length"),
    [LAYOUT_PLACE(JVM_G1_BOTTOM)] =
        ROW(LAYOUT_OFFSET, "G1HeapRegion::_bottom", "HeapRegion::_bottom"),
    [LAYOUT_PLACE(JVM_G1_TOP)] = ROW(LAYOUT_OFFSET, "G1HeapRegion::_top", "HeapRegion::_top"),
    [LAYOUT_PLACE(JVM_G1_END)] = ROW(LAYOUT_OFFSET, "G1HeapRegion::_end", "HeapRegion::_end"),
    [LAYOUT_PLACE(JVM_G1_TYPE)] = ROW(LAYOUT_OFFSET, "G1HeapRegion::_type", "HeapRegion::_type"),
    [LAYOUT_PLACE(JVM_G1_FREE)] =
        ROW(LAYOUT_NUMBER, "G1HeapRegionType::FreeTag", "HeapRegionType::FreeTag"),
    [LAYOUT_PLACE(JVM_G1_YOUNG)] =
        ROW(LAYOUT_NUMBER, "G1HeapRegionType::YoungMask", "HeapRegionType::YoungMask"),
    [LAYOUT_PLACE(JVM_G1_STARTS)] = ROW(LAYOUT_NUMBER, "G1HeapRegionType::StartsHumongousTag",
                                        "HeapRegionType::StartsHumongousTag"),
    [LAYOUT_PLACE(JVM_G1_CONTINUES)] = ROW(LAYOUT_NUMBER, "G1HeapRegionType::ContinuesHumongousTag",
                                           "HeapRegionType::ContinuesHumongousTag"),
    [LAYOUT_PLACE(JVM_PARALLEL_YOUNG)] = ROW(LAYOUT_ADDRESS, "ParallelScavengeHeap::_young_gen"),
    [LAYOUT_PLACE(JVM_PARALLEL_OLD)] = ROW(LAYOUT_ADDRESS, "ParallelScavengeHeap::_old_gen"),
    [LAYOUT_PLACE(JVM_PARALLEL_EDEN)] = ROW(LAYOUT_OFFSET, "PSYoungGen::_eden_space"),
    [LAYOUT_PLACE(JVM_PARALLEL_FROM)] = ROW(LAYOUT_OFFSET, "PSYoungGen::_from_space"),
    [LAYOUT_PLACE(JVM_PARALLEL_TO)] = ROW(LAYOUT_OFFSET, "PSYoungGen::_to_space"),
    [LAYOUT_PLACE(JVM_PARALLEL_OLD_SPACE)] = ROW(LAYOUT_OFFSET, "PSOldGen::_object_space"),
    [LAYOUT_PLACE(JVM_PARALLEL_BOTTOM)] = ROW(LAYOUT_OFFSET, "MutableSpace::_bottom"),
    [LAYOUT_PLACE(JVM_PARALLEL_TOP)] = ROW(LAYOUT_OFFSET, "MutableSpace::_top"),
    [LAYOUT_PLACE(JVM_PARALLEL_END)] = ROW(LAYOUT_OFFSET, "MutableSpace::_end"),
    [LAYOUT_PLACE(JVM_SERIAL_YOUNG)] =
        ROW(LAYOUT_OFFSET, "SerialHeap::_young_gen", "GenCollectedHeap::_young_gen"),
    [LAYOUT_PLACE(JVM_SERIAL_OLD)] =
        ROW(LAYOUT_OFFSET, "SerialHeap::_old_gen", "GenCollectedHeap::_old_gen"),
    [LAYOUT_PLACE(JVM_SERIAL_EDEN)] = ROW(LAYOUT_OFFSET, "DefNewGeneration::_eden_space"),
    [LAYOUT_PLACE(JVM_SERIAL_FROM)] = ROW(LAYOUT_OFFSET, "DefNewGeneration::_from_space"),
    [LAYOUT_PLACE(JVM_SERIAL_TO)] = ROW(LAYOUT_OFFSET, "DefNewGeneration::_to_space"),
    [LAYOUT_PLACE(JVM_SERIAL_OLD_SPACE)] = ROW(LAYOUT_OFFSET, "TenuredGeneration::_the_space"),
    [LAYOUT_PLACE(JVM_SERIAL_BOTTOM)] =
        ROW(LAYOUT_OFFSET, "ContiguousSpace::_bottom", "Space::_bottom"),
    [LAYOUT_PLACE(JVM_SERIAL_TOP)] = ROW(LAYOUT_OFFSET, "ContiguousSpace::_top"),
    [LAYOUT_PLACE(JVM_SERIAL_END)] = ROW(LAYOUT_OFFSET, "ContiguousSpace::_end", "Space::_end"),

    [LAYOUT_PLACE(JVM_THREAD_BUFFER)] = ROW(LAYOUT_OFFSET, "Thread::_tlab"),
    [LAYOUT_PLACE(JVM_BUFFER_TOP)] = ROW(LAYOUT_OFFSET, "ThreadLocalAllocBuffer::_top"),
    [LAYOUT_PLACE(JVM_BUFFER_END)] = ROW(LAYOUT_OFFSET, "ThreadLocalAllocBuffer::_end"),
    [LAYOUT_PLACE(JVM_BUFFER_TRUE_END)] =
        TABLE("ThreadLocalAllocBuffer::_allocation_end - _end", ARM64_TOO, {17, 8}),
    [LAYOUT_PLACE(JVM_BUFFER_PREFETCH_RESERVE)] =
        ROW(LAYOUT_ADDRESS, "ThreadLocalAllocBuffer::_reserve_for_allocation_prefetch"),
    [LAYOUT_PLACE(JVM_BUFFER_ALIGNMENT_RESERVE)] =
        ROW(LAYOUT_ADDRESS, "CollectedHeap::_lab_alignment_reserve"),

    [LAYOUT_PLACE(JVM_CLASS_VTABLE_LENGTH)] = ROW(LAYOUT_OFFSET, "Klass::_vtable_len"),
    [LAYOUT_PLACE(JVM_CLASS_SIZE)] = ROW(LAYOUT_SIZE, "sizeof InstanceKlass"),
    [LAYOUT_PLACE(JVM_CLASS_ITABLE_LENGTH)] = ROW(LAYOUT_OFFSET, "InstanceKlass::_itable_len"),
    [LAYOUT_PLACE(JVM_CLASS_MAP_COUNT)] =
        ROW(LAYOUT_OFFSET, "InstanceKlass::_nonstatic_oop_map_size"),

    [LAYOUT_PLACE(JVM_THREAD_HANDLES)] =
        ROW(LAYOUT_OFFSET, "JavaThread::_active_handles", "Thread::_active_handles"),
    [LAYOUT_PLACE(JVM_LOADER_HANDLES)] = ROW(LAYOUT_OFFSET, "ClassLoaderData::_handles"),
    [LAYOUT_PLACE(JVM_LOADER_DEPENDENCIES)] = OLD_ONLY("ClassLoaderData::_dependencies"),
    [LAYOUT_PLACE(JVM_HANDLE_CHUNK_SLOTS)] =
        TABLE("ChunkedHandleList::Chunk::_data", ARM64_TOO, {17, 0}),
    [LAYOUT_PLACE(JVM_HANDLE_CHUNK_CAPACITY)] =
        TABLE_OF(LAYOUT_NUMBER, "ChunkedHandleList::Chunk::CAPACITY", ARM64_TOO, {17, 32}),
    [LAYOUT_PLACE(JVM_HANDLE_CHUNK_COUNT)] =
        TABLE("ChunkedHandleList::Chunk::_size", ARM64_TOO, {17, 0x100}),
    [LAYOUT_PLACE(JVM_HANDLE_CHUNK_NEXT)] =
        TABLE("ChunkedHandleList::Chunk::_next", ARM64_TOO, {17, 0x108}),

    [LAYOUT_PLACE(JVM_STORAGE_NAME)] = TABLE("OopStorage::_name", ARM64_TOO, {17, 0}),
    [LAYOUT_PLACE(JVM_STORAGE_ARRAY)] = TABLE("OopStorage::_active_array", ARM64_TOO, {17, 8}),
    [LAYOUT_PLACE(JVM_STORAGE_ARRAY_CAPACITY)] =
        TABLE("OopStorage::ActiveArray::_size", ARM64_TOO, {17, 0}),
    [LAYOUT_PLACE(JVM_STORAGE_ARRAY_COUNT)] =
        TABLE("OopStorage::ActiveArray::_block_count", ARM64_TOO, {17, 8}),
    [LAYOUT_PLACE(JVM_STORAGE_ARRAY_SIZE)] =
        TABLE_OF(LAYOUT_SIZE, "sizeof OopStorage::ActiveArray", ARM64_TOO, {17, 0x18}),
    [LAYOUT_PLACE(JVM_STORAGE_BLOCK_SLOTS)] = TABLE("OopStorage::Block::_data", ARM64_TOO, {17, 0}),
    [LAYOUT_PLACE(JVM_STORAGE_BLOCK_IN_USE)] =
        TABLE("OopStorage::Block::_allocated_bitmask", ARM64_TOO, {17, 0x200}),
    [LAYOUT_PLACE(JVM_GLOBAL_HANDLES)] = ROW(LAYOUT_ADDRESS, "JNIHandles::_global_handles"),
    [LAYOUT_PLACE(JVM_WEAK_HANDLES)] = ROW(LAYOUT_ADDRESS, "JNIHandles::_weak_global_handles"),
    [LAYOUT_PLACE(JVM_DELETED_HANDLE)] = ROW(LAYOUT_ADDRESS, "JNIHandles::_deleted_handle"),

    [LAYOUT_PLACE(JVM_THREAD_JVMTI_MOUNTED)] = ROW(LAYOUT_OFFSET, "JavaThread::_jvmti_vthread"),
    [LAYOUT_PLACE(JVM_THREAD_SCOPED_VALUES)] = ROW(LAYOUT_OFFSET, "JavaThread::_scopedValueCache"),

    [LAYOUT_PLACE(JVM_HEAP_RESERVED)] = ROW(LAYOUT_OFFSET, "CollectedHeap::_reserved"),
    [LAYOUT_PLACE(JVM_G1_ARCHIVE)] = ROW(LAYOUT_NUMBER, "HeapRegionType::ArchiveMask"),
    [LAYOUT_PLACE(JVM_G1_MARKED_UNTIL)] =
        TABLE("HeapRegion::_parsable_bottom", ON_ARM64({17, 0xe8}, {21, 0x68}, {25, 0x58}),
              {17, 0xe0}, {21, 0x68}, {25, 0x58}),
    [LAYOUT_PLACE(JVM_G1_MARKER)] = {.name = "G1CollectedHeap::_cm", .kind = LAYOUT_OFFSET},
    [LAYOUT_PLACE(JVM_G1_MARKER_HEAP)] = TABLE("G1ConcurrentMark::_g1h", ARM64_TOO, {17, 8}),
    [LAYOUT_PLACE(JVM_G1_MARKER_BITMAP)] =
        TABLE("G1ConcurrentMark::_mark_bitmap", ARM64_TOO, {17, 0x10}),
    [LAYOUT_PLACE(JVM_G1_MARKER_PREVIOUS)] =
        TABLE("G1ConcurrentMark::_prev_mark_bitmap", ARM64_TOO, {17, 0x90}),
    [LAYOUT_PLACE(JVM_G1_MARKER_NEXT)] =
        TABLE("G1ConcurrentMark::_next_mark_bitmap", ARM64_TOO, {17, 0x98}),
    [LAYOUT_PLACE(JVM_BITMAP_COVERED)] = TABLE("MarkBitMap::_covered", ARM64_TOO, {17, 8}),
    [LAYOUT_PLACE(JVM_BITMAP_WORDS)] = TABLE("BitMap::_map", ARM64_TOO, {17, 0}),
    [LAYOUT_PLACE(JVM_G1_MARKER_TRACER)] = {.name = "G1ConcurrentMark::_gc_tracer_cm",
                                            .kind = LAYOUT_OFFSET},

    [LAYOUT_PLACE(JVM_NEXT_COLLECTION)] = SYMBOL("GCId::_next_id"),
    [LAYOUT_PLACE(JVM_CAUSE_NAMES)] = SYMBOL("GCCause::to_string"),
    [LAYOUT_PLACE(JVM_TRACER_NUMBER)] = OLD_ONLY("GCTracer::_shared_gc_info._gc_id"),
    [LAYOUT_PLACE(JVM_TRACER_CAUSE)] =
        TABLE("GCTracer::_shared_gc_info._cause", ARM64_TOO, {17, 0xc}),
    [LAYOUT_PLACE(JVM_TRACER_BEGAN)] =
        TABLE("GCTracer::_shared_gc_info._start_timestamp", ARM64_TOO, {17, 0x10}),
    [LAYOUT_PLACE(JVM_OWN_THREADS)] = SYMBOL("NonJavaThread::_the_list"),
    [LAYOUT_PLACE(JVM_THREAD_SIZE)] = ROW(LAYOUT_SIZE, "sizeof Thread"),
    [LAYOUT_PLACE(JVM_NAMED_THREAD_PROCESSED)] =
        ROW(LAYOUT_OFFSET, "NamedThread::_processed_thread"),
    [LAYOUT_PLACE(JVM_NAMED_THREAD_COLLECTION)] =
        TABLE("NamedThread::_gc_id - _processed_thread", ARM64_TOO, {17, 8}),
    [LAYOUT_PLACE(JVM_BUFFER_START)] = ROW(LAYOUT_OFFSET, "ThreadLocalAllocBuffer::_start"),
    [LAYOUT_PLACE(JVM_BUFFER_REFILLS)] =
        ROW(LAYOUT_OFFSET, "ThreadLocalAllocBuffer::_number_of_refills",
            "ThreadLocalAllocBuffer::_num_refills"),
    [LAYOUT_PLACE(JVM_STATE_IN_VM)] = ROW(LAYOUT_NUMBER, "_thread_in_vm"),
    [LAYOUT_PLACE(JVM_SAFEPOINT_STATE)] = SYMBOL("SafepointSynchronize::_state"),
    [LAYOUT_PLACE(JVM_OPERATION)] = SYMBOL("VMThread::_cur_vm_operation"),
    [LAYOUT_PLACE(JVM_SERIAL_FULL_TIMER)] = SYMBOL("SerialFullGC::_gc_timer"),
    [LAYOUT_PLACE(JVM_ALLOCATE)] = SYMBOL("MemAllocator::allocate"),
    [LAYOUT_PLACE(JVM_NEW_BUFFER)] = SYMBOL("AllocTracer::send_allocation_in_new_tlab"),
    [LAYOUT_PLACE(JVM_OUTSIDE_BUFFER)] = SYMBOL("AllocTracer::send_allocation_outside_tlab"),

    [LAYOUT_PLACE(JVM_BARRIERS)] = ROW(LAYOUT_ADDRESS, "BarrierSet::_barrier_set"),
    [LAYOUT_PLACE(JVM_HEAP_BARRIERS)] = ROW(LAYOUT_OFFSET, "CollectedHeap::_barrier_set"),
    [LAYOUT_PLACE(JVM_BARRIERS_CARD_TABLE)] =
        ROW(LAYOUT_OFFSET, "CardTableBarrierSet::_card_table"),
    [LAYOUT_PLACE(JVM_CARDS)] = ROW(LAYOUT_OFFSET, "CardTable::_byte_map"),
    [LAYOUT_PLACE(JVM_CARDS_SIZE)] = ROW(LAYOUT_OFFSET, "CardTable::_byte_map_size"),
    [LAYOUT_PLACE(JVM_CARD_TABLE_HEAP)] = ROW(LAYOUT_OFFSET, "CardTable::_whole_heap"),
    [LAYOUT_PLACE(JVM_CARD_TABLE_SIZE)] = ROW(LAYOUT_SIZE, "sizeof CardTable"),
    [LAYOUT_PLACE(JVM_PARALLEL_BITMAP)] = SYMBOL("PSParallelCompact::_mark_bitmap"),
    [LAYOUT_PLACE(JVM_SHARED_BASE)] = ROW(LAYOUT_ADDRESS, "MetaspaceObj::_shared_metaspace_base",
                                          "MetaspaceObj::_aot_metaspace_base"),
    [LAYOUT_PLACE(JVM_SHARED_TOP)] = ROW(LAYOUT_ADDRESS, "MetaspaceObj::_shared_metaspace_top",
                                         "MetaspaceObj::_aot_metaspace_top"),
    [LAYOUT_PLACE(JVM_METASPACE)] = SYMBOL("metaspace::MetaspaceContext::_nonclass_space_context"),
    [LAYOUT_PLACE(JVM_CLASS_SPACE)] = SYMBOL("metaspace::MetaspaceContext::_class_space_context"),
    [LAYOUT_PLACE(JVM_METASPACE_LIST)] = TABLE("MetaspaceContext::_vslist", ARM64_TOO, {17, 8}),
    [LAYOUT_PLACE(JVM_METASPACE_FIRST)] =
        TABLE("VirtualSpaceList::_first_node", ARM64_TOO, {17, 0x10}),
    [LAYOUT_PLACE(JVM_METASPACE_NEXT)] = TABLE("VirtualSpaceNode::_next", ARM64_TOO, {17, 0}),
    [LAYOUT_PLACE(JVM_METASPACE_BASE)] =
        TABLE("VirtualSpaceNode::_base", ARM64_TOO, {17, 0x48}, {25, 0x38}),
    [LAYOUT_PLACE(JVM_METASPACE_WORDS)] =
        TABLE("VirtualSpaceNode::_word_size", ARM64_TOO, {17, 0x58}, {25, 0x48}),
    [LAYOUT_PLACE(JVM_METASPACE_BYTES)] = OLD_ONLY("VirtualSpaceNode::_rs._size"),
};

const struct layout_section jvm_heap_rows = {specs, ARRAY_SIZE(specs)};
