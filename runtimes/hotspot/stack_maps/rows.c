#include "runtimes/hotspot/stack_maps/rows.h"

#include "runtimes/hotspot/vm/row_specs.h"

static const struct layout_spec specs[] = {
    [LAYOUT_PLACE(JVM_CLASS_SUPER)] = ROW(LAYOUT_OFFSET, "Klass::_super"),
    [LAYOUT_PLACE(JVM_MIRROR_CLASS_OFFSET)] = ROW(LAYOUT_ADDRESS, "java_lang_Class::_klass_offset"),

    [LAYOUT_PLACE(JVM_HANDLES_FIRST)] = ROW(LAYOUT_OFFSET, "JNIHandleBlock::_handles"),
    [LAYOUT_PLACE(JVM_HANDLES_TOP)] = ROW(LAYOUT_OFFSET, "JNIHandleBlock::_top"),
    [LAYOUT_PLACE(JVM_HANDLES_NEXT)] = ROW(LAYOUT_OFFSET, "JNIHandleBlock::_next"),
    [LAYOUT_PLACE(JVM_HANDLES_CAPACITY)] = ROW(LAYOUT_NUMBER, "JNIHandleBlock::block_size_in_oops"),

    [LAYOUT_PLACE(JVM_BLOB_SIZE)] = ROW(LAYOUT_OFFSET, "CodeBlob::_size"),
    [LAYOUT_PLACE(JVM_BLOB_DATA)] = ROW(LAYOUT_OFFSET, "CodeBlob::_data_offset"),
    [LAYOUT_PLACE(JVM_BLOB_MAPS)] = ROW(LAYOUT_OFFSET, "CodeBlob::_oop_maps"),
    [LAYOUT_PLACE(JVM_COMPILED_OBJECTS)] = ROW(LAYOUT_OFFSET, "nmethod::_oops_offset"),
    [LAYOUT_PLACE(JVM_MAPS_COUNT)] = ROW(LAYOUT_OFFSET, "ImmutableOopMapSet::_count"),
    [LAYOUT_PLACE(JVM_MAPS_SIZE)] = ROW(LAYOUT_SIZE, "sizeof ImmutableOopMapSet"),
    [LAYOUT_PLACE(JVM_MAP_COUNT)] = ROW(LAYOUT_OFFSET, "ImmutableOopMap::_count"),
    [LAYOUT_PLACE(JVM_MAP_SIZE)] = ROW(LAYOUT_SIZE, "sizeof ImmutableOopMap"),
    [LAYOUT_PLACE(JVM_MAPS_ARRAY)] = ROW(LAYOUT_OFFSET, "OopMapSet::_om_data"),
    [LAYOUT_PLACE(JVM_MAP_PLACE)] = ROW(LAYOUT_OFFSET, "OopMap::_pc_offset"),
    [LAYOUT_PLACE(JVM_MAP_DATA)] = ROW(LAYOUT_OFFSET, "OopMap::_omv_data"),
    [LAYOUT_PLACE(JVM_ENTRY_KIND_BITS)] = ROW(LAYOUT_NUMBER, "OopMapValue::type_bits"),
    [LAYOUT_PLACE(JVM_ENTRY_WIDE)] = ROW(LAYOUT_NUMBER, "OopMapValue::oop_value"),
    [LAYOUT_PLACE(JVM_ENTRY_NARROW)] = ROW(LAYOUT_NUMBER, "OopMapValue::narrowoop_value"),
    [LAYOUT_PLACE(JVM_ENTRY_SAVED)] = ROW(LAYOUT_NUMBER, "OopMapValue::callee_saved_value"),
    [LAYOUT_PLACE(JVM_ENTRY_DERIVED)] = ROW(LAYOUT_NUMBER, "OopMapValue::derived_oop_value"),
    [LAYOUT_PLACE(JVM_FIRST_SLOT)] = ROW(LAYOUT_ADDRESS, "VMRegImpl::stack0"),
    [LAYOUT_PLACE(JVM_FRAME_MONITOR_SIZE)] = ROW(LAYOUT_SIZE, "sizeof BasicObjectLock"),
    [LAYOUT_PLACE(JVM_FRAME_MONITOR_OBJECT)] = ROW(LAYOUT_OFFSET, "BasicObjectLock::_obj"),

    [LAYOUT_PLACE(JVM_METHOD_ACCESS)] = ROW(LAYOUT_OFFSET, "Method::_access_flags"),
    [LAYOUT_PLACE(JVM_CONSTANT_WORDS)] = ROW(LAYOUT_OFFSET, "ConstMethod::_constMethod_size"),
    [LAYOUT_PLACE(JVM_CONSTANT_DESCRIPTOR)] = ROW(LAYOUT_OFFSET, "ConstMethod::_signature_index"),
    [LAYOUT_PLACE(JVM_CONSTANT_LOCALS)] = ROW(LAYOUT_OFFSET, "ConstMethod::_max_locals"),
    [LAYOUT_PLACE(JVM_CONSTANT_OPERANDS)] = ROW(LAYOUT_OFFSET, "ConstMethod::_max_stack"),
    [LAYOUT_PLACE(JVM_POOL_CACHE)] = ROW(LAYOUT_OFFSET, "ConstantPool::_cache"),
    [LAYOUT_PLACE(JVM_CACHE_SIZE)] = ROW(LAYOUT_SIZE, "sizeof ConstantPoolCache"),
    [LAYOUT_PLACE(JVM_CACHE_ENTRY_SIZE)] = ROW(LAYOUT_SIZE, "sizeof ConstantPoolCacheEntry"),
    [LAYOUT_PLACE(JVM_CACHE_ENTRY_INDEX)] = ROW(LAYOUT_OFFSET, "ConstantPoolCacheEntry::_indices"),
    [LAYOUT_PLACE(JVM_CACHE_FIELDS)] =
        ROW(LAYOUT_OFFSET, "ConstantPoolCache::_resolved_field_entries"),
    [LAYOUT_PLACE(JVM_FIELD_ENTRIES)] = ROW(LAYOUT_OFFSET, "Array<ResolvedFieldEntry>::_data"),
    [LAYOUT_PLACE(JVM_FIELD_ENTRY_SIZE)] = ROW(LAYOUT_SIZE, "sizeof ResolvedFieldEntry"),
    [LAYOUT_PLACE(JVM_FIELD_ENTRY_INDEX)] = ROW(LAYOUT_OFFSET, "ResolvedFieldEntry::_cpool_index"),
    [LAYOUT_PLACE(JVM_CACHE_METHODS)] =
        ROW(LAYOUT_OFFSET, "ConstantPoolCache::_resolved_method_entries"),
    [LAYOUT_PLACE(JVM_METHOD_ENTRIES)] = ROW(LAYOUT_OFFSET, "Array<ResolvedMethodEntry>::_data"),
    [LAYOUT_PLACE(JVM_METHOD_ENTRY_SIZE)] = ROW(LAYOUT_SIZE, "sizeof ResolvedMethodEntry"),
    [LAYOUT_PLACE(JVM_METHOD_ENTRY_INDEX)] =
        ROW(LAYOUT_OFFSET, "ResolvedMethodEntry::_cpool_index"),
    [LAYOUT_PLACE(JVM_CACHE_CALL_SITES)] =
        ROW(LAYOUT_OFFSET, "ConstantPoolCache::_resolved_indy_entries"),
    [LAYOUT_PLACE(JVM_CALL_SITE_ENTRIES)] = ROW(LAYOUT_OFFSET, "Array<ResolvedIndyEntry>::_data"),
    [LAYOUT_PLACE(JVM_CALL_SITE_ENTRY_SIZE)] = ROW(LAYOUT_SIZE, "sizeof ResolvedIndyEntry"),
    [LAYOUT_PLACE(JVM_CALL_SITE_ENTRY_INDEX)] =
        ROW(LAYOUT_OFFSET, "ResolvedIndyEntry::_cpool_index"),

    [LAYOUT_PLACE(JVM_STATE_BLOCKED)] = ROW(LAYOUT_NUMBER, "_thread_blocked"),
    [LAYOUT_PLACE(JVM_STATE_IN_NATIVE)] = ROW(LAYOUT_NUMBER, "_thread_in_native"),
    [LAYOUT_PLACE(JVM_ENTRY_RETURN)] =
        ROW(LAYOUT_ADDRESS, "StubRoutines::_call_stub_return_address"),
    [LAYOUT_PLACE(JVM_NATIVE_RESULT)] =
        TABLE_OF(LAYOUT_NUMBER, "frame::interpreter_frame_oop_temp_offset",
                 ON_ARM64({17, 3}, {24, 2}), {8, 2}),
    [LAYOUT_PLACE(JVM_ENTRY_CALL)] = {.name = "frame::entry_frame_call_wrapper_offset",
                                      .kind = LAYOUT_NUMBER,
                                      .published = {"frame::entry_frame_call_wrapper_offset"},
                                      ON_ARM64({17, (uint32_t)-8})},
    [LAYOUT_PLACE(JVM_CALL_THREAD)] = TABLE("JavaCallWrapper::_thread", ARM64_TOO, {17, 0}),
    [LAYOUT_PLACE(JVM_CALL_HANDLES)] = TABLE("JavaCallWrapper::_handles", ARM64_TOO, {17, 8}),
    [LAYOUT_PLACE(JVM_CALL_RECEIVER)] = TABLE("JavaCallWrapper::_receiver", ARM64_TOO, {17, 0x18}),
    [LAYOUT_PLACE(JVM_CALL_ANCHOR)] = ROW(LAYOUT_OFFSET, "JavaCallWrapper::_anchor"),
    [LAYOUT_PLACE(JVM_HANDLES_SET_ASIDE)] =
        TABLE("JNIHandleBlock::_pop_frame_link - _next", ARM64_TOO, {17, 0x10}),
    [LAYOUT_PLACE(JVM_THREAD_PENDING_EXCEPTION)] =
        ROW(LAYOUT_OFFSET, "ThreadShadow::_pending_exception"),
    [LAYOUT_PLACE(JVM_THREAD_LAST_UNPACKED)] = ROW(LAYOUT_OFFSET, "JavaThread::_vframe_array_last"),
    [LAYOUT_PLACE(JVM_THREAD_RESULT)] =
        TABLE("JavaThread::_vm_result - _vframe_array_last", ARM64_TOO, {17, 0x18}),
    [LAYOUT_PLACE(JVM_THREAD_AREA)] =
        TABLE("Thread::_handle_area - _osthread", ARM64_TOO, {17, 0x10}),
    [LAYOUT_PLACE(JVM_AREA_FIRST)] = TABLE("Arena::_first", ARM64_TOO, {17, 8}, {25, 0x10}),
    [LAYOUT_PLACE(JVM_AREA_CURRENT)] = TABLE("Arena::_chunk", ARM64_TOO, {17, 0x10}, {25, 0x18}),
    [LAYOUT_PLACE(JVM_AREA_TOP)] = TABLE("Arena::_hwm", ARM64_TOO, {17, 0x18}, {25, 0x20}),
    [LAYOUT_PLACE(JVM_AREA_CHUNK_NEXT)] = TABLE("Chunk::_next", ARM64_TOO, {17, 0}),
    [LAYOUT_PLACE(JVM_AREA_CHUNK_LENGTH)] = TABLE("Chunk::_len", ARM64_TOO, {17, 8}),
    [LAYOUT_PLACE(JVM_AREA_CHUNK_SIZE)] = TABLE("sizeof Chunk", ARM64_TOO, {17, 0x10}, {25, 0x18}),

    [LAYOUT_PLACE(JVM_THREAD_STATE)] = ROW(LAYOUT_OFFSET, "JavaThread::_thread_state"),
    [LAYOUT_PLACE(JVM_STATE_IN_JAVA)] = ROW(LAYOUT_NUMBER, "_thread_in_Java"),
};

const struct layout_section jvm_stack_maps_rows = {specs, ARRAY_SIZE(specs)};
