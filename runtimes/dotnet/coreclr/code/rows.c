#include "runtimes/dotnet/coreclr/code/rows.h"

#include "runtimes/dotnet/coreclr/vm/row_specs.h"

static const struct layout_spec specs[] = {
    [LAYOUT_PLACE(CLR_MODULE_PRECOMPILED)] = PUBLISHED(
        "Module.ReadyToRunInfo", ON_LINUX({8, 1152}, {9, 984}, {10, 704}),
        ON_WINDOWS({8, 672}, {9, 600}, {10, 608}), ON_ARM64({8, 1192}, {9, 1016}, {10, 704})),

    [LAYOUT_PLACE(CLR_METHOD_ROW)] =
        PUBLISHED("MethodDesc.Flags3AndTokenRemainder", EVERYWHERE({8, 0})),
    [LAYOUT_PLACE(CLR_METHOD_ROW_BITS)] = CONSTANT(
        "bits of a row in a MethodDesc", "MethodDescTokenRemainderBitCount", EVERYWHERE({8, 12})),
    [LAYOUT_PLACE(CLR_METHOD_CHUNK_INDEX)] = PUBLISHED("MethodDesc.ChunkIndex", EVERYWHERE({8, 2})),
    [LAYOUT_PLACE(CLR_METHOD_FLAGS)] = PUBLISHED("MethodDesc.Flags", EVERYWHERE({8, 6})),
    [LAYOUT_PLACE(CLR_METHOD_DYNAMIC_NAME)] =
        PUBLISHED("DynamicMethodDesc.MethodName", EVERYWHERE({8, 24}, {9, 32})),
    [LAYOUT_PLACE(CLR_METHOD_ALIGNMENT)] =
        CONSTANT("MethodDescAlignment", "MethodDescAlignment", EVERYWHERE({8, 8})),
    [LAYOUT_PLACE(CLR_CHUNK_SIZE)] = PUBLISHED("MethodDescChunk.!", EVERYWHERE({8, 24})),
    [LAYOUT_PLACE(CLR_CHUNK_TYPE)] = PUBLISHED("MethodDescChunk.MethodTable", EVERYWHERE({8, 0})),
    [LAYOUT_PLACE(CLR_CHUNK_ROWS)] =
        PUBLISHED("MethodDescChunk.FlagsAndTokenRange", EVERYWHERE({8, 18})),
    [LAYOUT_PLACE(CLR_SECTION_START)] = PUBLISHED("RangeSection.RangeBegin", EVERYWHERE({8, 0})),
    [LAYOUT_PLACE(CLR_SECTION_MODULE)] = PUBLISHED("RangeSection.R2RModule", EVERYWHERE({8, 32})),
    [LAYOUT_PLACE(CLR_SECTION_HEAP)] = PUBLISHED("RangeSection.HeapList", EVERYWHERE({8, 40})),
    [LAYOUT_PLACE(CLR_CODE_HEAP_END)] =
        PUBLISHED("CodeHeapListNode.EndAddress", EVERYWHERE({8, 24})),
    [LAYOUT_PLACE(CLR_CODE_HEAP_BASE)] = PUBLISHED("CodeHeapListNode.MapBase", EVERYWHERE({8, 32})),
    [LAYOUT_PLACE(CLR_CODE_HEAP_MAP)] =
        PUBLISHED("CodeHeapListNode.HeaderMap", EVERYWHERE({8, 40})),
    [LAYOUT_PLACE(CLR_CODE_HEADER_SIZE)] = NUMBER("sizeof(CodeHeader)", EVERYWHERE({8, 8})),
    [LAYOUT_PLACE(CLR_HEADER_METHOD)] = PUBLISHED("RealCodeHeader.MethodDesc", EVERYWHERE({8, 24})),
    [LAYOUT_PLACE(CLR_HEADER_FUNCTION_COUNT)] =
        PUBLISHED("RealCodeHeader.NumUnwindInfos", EVERYWHERE({8, 32})),
    [LAYOUT_PLACE(CLR_HEADER_FUNCTIONS)] =
        PUBLISHED("RealCodeHeader.UnwindInfos", EVERYWHERE({8, 36})),
    [LAYOUT_PLACE(CLR_PRECOMPILED_COMPOSITE)] =
        PUBLISHED("ReadyToRunInfo.CompositeInfo", EVERYWHERE({8, 40})),
    [LAYOUT_PLACE(CLR_PRECOMPILED_FUNCTIONS)] =
        PUBLISHED("ReadyToRunInfo.RuntimeFunctions", EVERYWHERE({8, 80})),
    [LAYOUT_PLACE(CLR_PRECOMPILED_FUNCTION_COUNT)] =
        PUBLISHED("ReadyToRunInfo.NumRuntimeFunctions", EVERYWHERE({8, 88})),
    [LAYOUT_PLACE(CLR_PRECOMPILED_ENTRIES)] =
        PUBLISHED("ReadyToRunInfo.EntryPointToMethodDescMap", ON_LINUX({8, 432}, {10, 360}),
                  ON_WINDOWS({8, 336}), ON_ARM64({8, 440}, {10, 360})),
    [LAYOUT_PLACE(CLR_ENTRIES_BUCKETS)] = PUBLISHED("HashMap.Buckets", EVERYWHERE({8, 16})),

    [LAYOUT_PLACE(CLR_HEADER_GC_INFO)] = PUBLISHED("RealCodeHeader.GCInfo", EVERYWHERE({8, 16})),
    [LAYOUT_PLACE(CLR_HEADER_CLAUSES)] =
        RENAMED("RealCodeHeader.phdrJitEHInfo", "RealCodeHeader.EHInfo", EVERYWHERE({8, 8})),
    [LAYOUT_PLACE(CLR_FIRST_CLAUSE)] =
        RENAMED("EE_ILEXCEPTION.Clauses", "EEILException.Clauses", EVERYWHERE({8, 8})),
    [LAYOUT_PLACE(CLR_CLAUSE_SIZE)] =
        CONSTANT("sizeof(EE_ILEXCEPTION_CLAUSE)", "EEExceptionClause.!", EVERYWHERE({8, 32})),
    [LAYOUT_PLACE(CLR_PRECOMPILED_HEADER)] =
        PUBLISHED("ReadyToRunInfo.ReadyToRunHeader", EVERYWHERE({8, 16})),
    [LAYOUT_PLACE(CLR_METHOD_RESOLVER)] =
        OFFSET("DynamicMethodDesc.m_pResolver", EVERYWHERE({8, 32}, {9, 40})),
    [LAYOUT_PLACE(CLR_RESOLVER_METHOD)] =
        OFFSET("LCGMethodResolver.m_pDynamicMethod", EVERYWHERE({8, 8})),
    [LAYOUT_PLACE(CLR_RESOLVER_HANDLE)] =
        OFFSET("LCGMethodResolver.m_managedResolver", EVERYWHERE({8, 16}, {10, 24})),

    [LAYOUT_PLACE(CLR_SWAP_PRECODE_METHOD)] =
        OFFSET("ThisPtrRetBufPrecode.m_pMethodDesc", ON_X86_64({8, 16})),
    [LAYOUT_PLACE(CLR_SWAP_DATA_METHOD)] =
        PUBLISHED("ThisPtrRetBufPrecodeData.MethodDesc", ON_X86_64({10, 8})),
};

const struct layout_section clr_code_rows = {specs, ARRAY_SIZE(specs)};
