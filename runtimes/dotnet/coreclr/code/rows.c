#include "runtimes/dotnet/coreclr/code/rows.h"

#include "runtimes/dotnet/coreclr/vm/row_specs.h"

static const struct layout_spec specs[] = {
    [LAYOUT_PLACE(CLR_MODULE_PRECOMPILED)] =
        PUBLISHED("Module.ReadyToRunInfo", ON_LINUX({8, 1152}, {9, 984}, {10, 704}),
                  ON_WINDOWS({8, 672}, {9, 600}, {10, 608})),

    [LAYOUT_PLACE(CLR_METHOD_ROW)] = PUBLISHED("MethodDesc.Flags3AndTokenRemainder", BOTH({8, 0})),
    [LAYOUT_PLACE(CLR_METHOD_ROW_BITS)] = CONSTANT(
        "bits of a row in a MethodDesc", "MethodDescTokenRemainderBitCount", BOTH({8, 12})),
    [LAYOUT_PLACE(CLR_METHOD_CHUNK_INDEX)] = PUBLISHED("MethodDesc.ChunkIndex", BOTH({8, 2})),
    [LAYOUT_PLACE(CLR_METHOD_FLAGS)] = PUBLISHED("MethodDesc.Flags", BOTH({8, 6})),
    [LAYOUT_PLACE(CLR_METHOD_DYNAMIC_NAME)] =
        PUBLISHED("DynamicMethodDesc.MethodName", BOTH({8, 24}, {9, 32})),
    [LAYOUT_PLACE(CLR_METHOD_ALIGNMENT)] =
        CONSTANT("MethodDescAlignment", "MethodDescAlignment", BOTH({8, 8})),
    [LAYOUT_PLACE(CLR_CHUNK_SIZE)] = PUBLISHED("MethodDescChunk.!", BOTH({8, 24})),
    [LAYOUT_PLACE(CLR_CHUNK_TYPE)] = PUBLISHED("MethodDescChunk.MethodTable", BOTH({8, 0})),
    [LAYOUT_PLACE(CLR_CHUNK_ROWS)] = PUBLISHED("MethodDescChunk.FlagsAndTokenRange", BOTH({8, 18})),
    [LAYOUT_PLACE(CLR_SECTION_START)] = PUBLISHED("RangeSection.RangeBegin", BOTH({8, 0})),
    [LAYOUT_PLACE(CLR_SECTION_MODULE)] = PUBLISHED("RangeSection.R2RModule", BOTH({8, 32})),
    [LAYOUT_PLACE(CLR_SECTION_HEAP)] = PUBLISHED("RangeSection.HeapList", BOTH({8, 40})),
    [LAYOUT_PLACE(CLR_CODE_HEAP_END)] = PUBLISHED("CodeHeapListNode.EndAddress", BOTH({8, 24})),
    [LAYOUT_PLACE(CLR_CODE_HEAP_BASE)] = PUBLISHED("CodeHeapListNode.MapBase", BOTH({8, 32})),
    [LAYOUT_PLACE(CLR_CODE_HEAP_MAP)] = PUBLISHED("CodeHeapListNode.HeaderMap", BOTH({8, 40})),
    [LAYOUT_PLACE(CLR_CODE_HEADER_SIZE)] = NUMBER("sizeof(CodeHeader)", BOTH({8, 8})),
    [LAYOUT_PLACE(CLR_HEADER_METHOD)] = PUBLISHED("RealCodeHeader.MethodDesc", BOTH({8, 24})),
    [LAYOUT_PLACE(CLR_HEADER_FUNCTION_COUNT)] =
        PUBLISHED("RealCodeHeader.NumUnwindInfos", BOTH({8, 32})),
    [LAYOUT_PLACE(CLR_HEADER_FUNCTIONS)] = PUBLISHED("RealCodeHeader.UnwindInfos", BOTH({8, 36})),
    [LAYOUT_PLACE(CLR_PRECOMPILED_COMPOSITE)] =
        PUBLISHED("ReadyToRunInfo.CompositeInfo", BOTH({8, 40})),
    [LAYOUT_PLACE(CLR_PRECOMPILED_FUNCTIONS)] =
        PUBLISHED("ReadyToRunInfo.RuntimeFunctions", BOTH({8, 80})),
    [LAYOUT_PLACE(CLR_PRECOMPILED_FUNCTION_COUNT)] =
        PUBLISHED("ReadyToRunInfo.NumRuntimeFunctions", BOTH({8, 88})),
    [LAYOUT_PLACE(CLR_PRECOMPILED_ENTRIES)] =
        PUBLISHED("ReadyToRunInfo.EntryPointToMethodDescMap", ON_LINUX({8, 432}, {10, 360}),
                  ON_WINDOWS({8, 336})),
    [LAYOUT_PLACE(CLR_ENTRIES_BUCKETS)] = PUBLISHED("HashMap.Buckets", BOTH({8, 16})),

    [LAYOUT_PLACE(CLR_HEADER_GC_INFO)] = PUBLISHED("RealCodeHeader.GCInfo", BOTH({8, 16})),
    [LAYOUT_PLACE(CLR_HEADER_CLAUSES)] =
        RENAMED("RealCodeHeader.phdrJitEHInfo", "RealCodeHeader.EHInfo", BOTH({8, 8})),
    [LAYOUT_PLACE(CLR_FIRST_CLAUSE)] =
        RENAMED("EE_ILEXCEPTION.Clauses", "EEILException.Clauses", BOTH({8, 8})),
    [LAYOUT_PLACE(CLR_CLAUSE_SIZE)] =
        CONSTANT("sizeof(EE_ILEXCEPTION_CLAUSE)", "EEExceptionClause.!", BOTH({8, 32})),
    [LAYOUT_PLACE(CLR_PRECOMPILED_HEADER)] =
        PUBLISHED("ReadyToRunInfo.ReadyToRunHeader", BOTH({8, 16})),
    [LAYOUT_PLACE(CLR_METHOD_RESOLVER)] =
        OFFSET("DynamicMethodDesc.m_pResolver", BOTH({8, 32}, {9, 40})),
    [LAYOUT_PLACE(CLR_RESOLVER_METHOD)] =
        OFFSET("LCGMethodResolver.m_pDynamicMethod", BOTH({8, 8})),
    [LAYOUT_PLACE(CLR_RESOLVER_HANDLE)] =
        OFFSET("LCGMethodResolver.m_managedResolver", BOTH({8, 16}, {10, 24})),

    [LAYOUT_PLACE(CLR_SWAP_PRECODE_METHOD)] =
        OFFSET("ThisPtrRetBufPrecode.m_pMethodDesc", BOTH({8, 16})),
    [LAYOUT_PLACE(CLR_SWAP_DATA_METHOD)] =
        PUBLISHED("ThisPtrRetBufPrecodeData.MethodDesc", BOTH({10, 8})),
};

const struct layout_section clr_code_rows = {specs, ARRAY_SIZE(specs)};
