#include "runtimes/hotspot/code/rows.h"

#include "runtimes/hotspot/vm/row_specs.h"

static const struct layout_spec specs[] = {
    [LAYOUT_PLACE(JVM_POOL_TAGS)] = ROW(LAYOUT_OFFSET, "ConstantPool::_tags"),
    [LAYOUT_PLACE(JVM_BYTE_ARRAY_DATA)] = ROW(LAYOUT_OFFSET, "Array<u1>::_data"),

    [LAYOUT_PLACE(JVM_CODE_HEAPS)] = ROW(LAYOUT_ADDRESS, "CodeCache::_heaps"),
    [LAYOUT_PLACE(JVM_CODE_HEAP)] = ROW(LAYOUT_ADDRESS, "CodeCache::_heap"),
    [LAYOUT_PLACE(JVM_ARRAY_LENGTH)] = ROW(LAYOUT_OFFSET, "GrowableArrayBase::_len"),
    [LAYOUT_PLACE(JVM_ARRAY_DATA)] = ROW(LAYOUT_OFFSET, "GrowableArray<int>::_data"),
    [LAYOUT_PLACE(JVM_CODE_MEMORY)] = ROW(LAYOUT_OFFSET, "CodeHeap::_memory"),
    [LAYOUT_PLACE(JVM_CODE_SEGMENT_MAP)] = ROW(LAYOUT_OFFSET, "CodeHeap::_segmap"),
    [LAYOUT_PLACE(JVM_CODE_SEGMENT_SHIFT)] = ROW(LAYOUT_OFFSET, "CodeHeap::_log2_segment_size"),
    [LAYOUT_PLACE(JVM_MEMORY_LOW)] = ROW(LAYOUT_OFFSET, "VirtualSpace::_low"),
    [LAYOUT_PLACE(JVM_MEMORY_HIGH)] = ROW(LAYOUT_OFFSET, "VirtualSpace::_high"),
    [LAYOUT_PLACE(JVM_CODE_BLOCK_SIZE)] = ROW(LAYOUT_SIZE, "sizeof HeapBlock"),
    [LAYOUT_PLACE(JVM_BLOB_NAME)] = ROW(LAYOUT_OFFSET, "CodeBlob::_name"),
    [LAYOUT_PLACE(JVM_BLOB_FRAME_SIZE)] = ROW(LAYOUT_OFFSET, "CodeBlob::_frame_size"),
    [LAYOUT_PLACE(JVM_BLOB_FRAME_COMPLETE)] =
        ROW(LAYOUT_OFFSET, "CodeBlob::_frame_complete_offset"),
    [LAYOUT_PLACE(JVM_BLOB_CODE)] = ROW(LAYOUT_OFFSET, "CodeBlob::_code_begin"),
    [LAYOUT_PLACE(JVM_BLOB_CODE_OFFSET)] = ROW(LAYOUT_OFFSET, "CodeBlob::_code_offset"),
    [LAYOUT_PLACE(JVM_BLOB_DATA_OFFSET)] = ROW(LAYOUT_OFFSET, "CodeBlob::_data_offset"),
    [LAYOUT_PLACE(JVM_BLOB_MUTABLE_DATA)] = ROW(LAYOUT_OFFSET, "CodeBlob::_mutable_data"),
    [LAYOUT_PLACE(JVM_BLOB_RELOCATION_SIZE)] = ROW(LAYOUT_OFFSET, "CodeBlob::_relocation_size"),
    [LAYOUT_PLACE(JVM_COMPILED_ID)] = ROW(LAYOUT_OFFSET, "nmethod::_compile_id"),
    [LAYOUT_PLACE(JVM_COMPILED_STUBS)] = ROW(LAYOUT_OFFSET, "nmethod::_stub_offset"),
    [LAYOUT_PLACE(JVM_COMPILED_HANDLERS)] = ROW(LAYOUT_OFFSET, "nmethod::_exception_offset"),
    [LAYOUT_PLACE(JVM_COMPILED_METHOD)] =
        ROW(LAYOUT_OFFSET, "nmethod::_method", "CompiledMethod::_method"),
    [LAYOUT_PLACE(JVM_COMPILED_METADATA)] = ROW(LAYOUT_OFFSET, "nmethod::_metadata_offset"),
    [LAYOUT_PLACE(JVM_COMPILED_PLACES)] = ROW(LAYOUT_OFFSET, "nmethod::_scopes_pcs_offset"),
    [LAYOUT_PLACE(JVM_COMPILED_PLACES_END)] =
        ROW(LAYOUT_OFFSET, "nmethod::_dependencies_offset", "nmethod::_scopes_data_offset"),
    [LAYOUT_PLACE(JVM_COMPILED_SCOPES)] = ROW(LAYOUT_OFFSET, "CompiledMethod::_scopes_data_begin"),
    [LAYOUT_PLACE(JVM_COMPILED_SCOPES_OFFSET)] = ROW(LAYOUT_OFFSET, "nmethod::_scopes_data_offset"),
    [LAYOUT_PLACE(JVM_COMPILED_IMMUTABLE_DATA)] = ROW(LAYOUT_OFFSET, "nmethod::_immutable_data"),
    [LAYOUT_PLACE(JVM_COMPILED_HANDLER)] =
        ROW(LAYOUT_OFFSET, "CompiledMethod::_deopt_handler_begin"),
    [LAYOUT_PLACE(JVM_COMPILED_HANDLER_OFFSET)] = ROW(
        LAYOUT_OFFSET, "nmethod::_deopt_handler_offset", "nmethod::_deopt_handler_entry_offset"),
    [LAYOUT_PLACE(JVM_COMPILED_HANDLE_HANDLER)] =
        ROW(LAYOUT_OFFSET, "CompiledMethod::_deopt_mh_handler_begin"),
    [LAYOUT_PLACE(JVM_COMPILED_HANDLE_HANDLER_OFFSET)] =
        ROW(LAYOUT_OFFSET, "nmethod::_deopt_mh_handler_offset"),
    [LAYOUT_PLACE(JVM_COMPILED_ORIGINAL)] = ROW(LAYOUT_OFFSET, "nmethod::_orig_pc_offset"),
    [LAYOUT_PLACE(JVM_PLACE_SIZE)] = ROW(LAYOUT_SIZE, "sizeof PcDesc"),
    [LAYOUT_PLACE(JVM_PLACE_OFFSET)] = ROW(LAYOUT_OFFSET, "PcDesc::_pc_offset"),
    [LAYOUT_PLACE(JVM_PLACE_SCOPE)] = ROW(LAYOUT_OFFSET, "PcDesc::_scope_decode_offset"),

    [LAYOUT_PLACE(JVM_STUB_LIST)] = SYMBOL("StubCodeDesc::_list"),
    [LAYOUT_PLACE(JVM_STUB_NEXT)] = TABLE("StubCodeDesc::_next", ARM64_TOO, {17, 0}),
    [LAYOUT_PLACE(JVM_STUB_NAME)] = TABLE("StubCodeDesc::_name", ARM64_TOO, {17, 0x10}),
    [LAYOUT_PLACE(JVM_STUB_START)] = TABLE("StubCodeDesc::_begin", ARM64_TOO, {17, 0x18}),
    [LAYOUT_PLACE(JVM_STUB_END)] = TABLE("StubCodeDesc::_end", ARM64_TOO, {17, 0x20}),

    [LAYOUT_PLACE(JVM_METHOD_CODE)] = ROW(LAYOUT_OFFSET, "Method::_code"),
    [LAYOUT_PLACE(JVM_COMPILED_ENTRY)] = ROW(LAYOUT_OFFSET, "nmethod::_verified_entry_point"),
    [LAYOUT_PLACE(JVM_COMPILED_ENTRY_OFFSET)] =
        ROW(LAYOUT_OFFSET, "nmethod::_verified_entry_offset"),
};

const struct layout_section jvm_code_rows = {specs, ARRAY_SIZE(specs)};
