#include "runtimes/dotnet/coreclr/code/rows.h"

#include "runtimes/dotnet/coreclr/vm/row_specs.h"

static const struct layout_spec specs[] = {
    [LAYOUT_PLACE(CLR_MODULE_PRECOMPILED)] =
        PUBLISHED("Module.ReadyToRunInfo", {8, 1152}, {9, 984}, {10, 704}),

    [LAYOUT_PLACE(CLR_METHOD_ROW)] = PUBLISHED("MethodDesc.Flags3AndTokenRemainder", {8, 0}),
    [LAYOUT_PLACE(CLR_METHOD_CHUNK_INDEX)] = PUBLISHED("MethodDesc.ChunkIndex", {8, 2}),
    [LAYOUT_PLACE(CLR_METHOD_FLAGS)] = PUBLISHED("MethodDesc.Flags", {8, 6}),
    [LAYOUT_PLACE(CLR_METHOD_DYNAMIC_NAME)] =
        PUBLISHED("DynamicMethodDesc.MethodName", {8, 24}, {9, 32}),
    [LAYOUT_PLACE(CLR_METHOD_ALIGNMENT)] = NUMBER("MethodDescAlignment", {8, 8}),
    [LAYOUT_PLACE(CLR_CHUNK_SIZE)] = PUBLISHED("MethodDescChunk.!", {8, 24}),
    [LAYOUT_PLACE(CLR_CHUNK_TYPE)] = PUBLISHED("MethodDescChunk.MethodTable", {8, 0}),
    [LAYOUT_PLACE(CLR_CHUNK_ROWS)] = PUBLISHED("MethodDescChunk.FlagsAndTokenRange", {8, 18}),
    [LAYOUT_PLACE(CLR_SECTION_START)] = PUBLISHED("RangeSection.RangeBegin", {8, 0}),
    [LAYOUT_PLACE(CLR_SECTION_MODULE)] = PUBLISHED("RangeSection.R2RModule", {8, 32}),
    [LAYOUT_PLACE(CLR_SECTION_HEAP)] = PUBLISHED("RangeSection.HeapList", {8, 40}),
    [LAYOUT_PLACE(CLR_CODE_HEAP_END)] = PUBLISHED("CodeHeapListNode.EndAddress", {8, 24}),
    [LAYOUT_PLACE(CLR_CODE_HEAP_BASE)] = PUBLISHED("CodeHeapListNode.MapBase", {8, 32}),
    [LAYOUT_PLACE(CLR_CODE_HEAP_MAP)] = PUBLISHED("CodeHeapListNode.HeaderMap", {8, 40}),
    [LAYOUT_PLACE(CLR_CODE_HEADER_SIZE)] = NUMBER("sizeof(CodeHeader)", {8, 8}),
    [LAYOUT_PLACE(CLR_HEADER_METHOD)] = PUBLISHED("RealCodeHeader.MethodDesc", {8, 24}),
    [LAYOUT_PLACE(CLR_HEADER_FUNCTION_COUNT)] = PUBLISHED("RealCodeHeader.NumUnwindInfos", {8, 32}),
    [LAYOUT_PLACE(CLR_HEADER_FUNCTIONS)] = PUBLISHED("RealCodeHeader.UnwindInfos", {8, 36}),
    [LAYOUT_PLACE(CLR_PRECOMPILED_COMPOSITE)] = PUBLISHED("ReadyToRunInfo.CompositeInfo", {8, 40}),
    [LAYOUT_PLACE(CLR_PRECOMPILED_FUNCTIONS)] =
        PUBLISHED("ReadyToRunInfo.RuntimeFunctions", {8, 80}),
    [LAYOUT_PLACE(CLR_PRECOMPILED_FUNCTION_COUNT)] =
        PUBLISHED("ReadyToRunInfo.NumRuntimeFunctions", {8, 88}),
    [LAYOUT_PLACE(CLR_PRECOMPILED_ENTRIES)] =
        PUBLISHED("ReadyToRunInfo.EntryPointToMethodDescMap", {8, 432}, {10, 360}),
    [LAYOUT_PLACE(CLR_ENTRIES_BUCKETS)] = PUBLISHED("HashMap.Buckets", {8, 16}),

    [LAYOUT_PLACE(CLR_HEADER_GC_INFO)] = PUBLISHED("RealCodeHeader.GCInfo", {8, 16}),
    [LAYOUT_PLACE(CLR_HEADER_CLAUSES)] = OFFSET("RealCodeHeader.phdrJitEHInfo", {8, 8}),
    [LAYOUT_PLACE(CLR_FIRST_CLAUSE)] = OFFSET("EE_ILEXCEPTION.Clauses", {8, 8}),
    [LAYOUT_PLACE(CLR_CLAUSE_SIZE)] = NUMBER("sizeof(EE_ILEXCEPTION_CLAUSE)", {8, 32}),
    [LAYOUT_PLACE(CLR_PRECOMPILED_HEADER)] = PUBLISHED("ReadyToRunInfo.ReadyToRunHeader", {8, 16}),
    [LAYOUT_PLACE(CLR_METHOD_RESOLVER)] = OFFSET("DynamicMethodDesc.m_pResolver", {8, 32}, {9, 40}),
    [LAYOUT_PLACE(CLR_RESOLVER_METHOD)] = OFFSET("LCGMethodResolver.m_pDynamicMethod", {8, 8}),
    [LAYOUT_PLACE(CLR_RESOLVER_HANDLE)] =
        OFFSET("LCGMethodResolver.m_managedResolver", {8, 16}, {10, 24}),

    [LAYOUT_PLACE(CLR_SWAP_PRECODE_METHOD)] = OFFSET("ThisPtrRetBufPrecode.m_pMethodDesc", {8, 16}),
    [LAYOUT_PLACE(CLR_SWAP_DATA_METHOD)] =
        PUBLISHED("ThisPtrRetBufPrecodeData.MethodDesc", {10, 8}),
};

const struct layout_section clr_code_rows = {specs, ARRAY_SIZE(specs)};
