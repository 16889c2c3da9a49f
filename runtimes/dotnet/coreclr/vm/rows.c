// Where CoreCLR keeps things. A published row has the name that the runtime's contract descriptor
// gives it; .NET 8 has no descriptor, and some dumps lack it. Defaults are by .NET version.

#include "runtimes/dotnet/coreclr/vm/instance.h"

#define GLOBAL(NAME)                                                                               \
    {                                                                                              \
        .name = (NAME), .kind = LAYOUT_ADDRESS, .published = { NAME }                              \
    }
#define PUBLISHED(NAME, ...)                                                                       \
    {                                                                                              \
        .name = (NAME), .kind = LAYOUT_OFFSET, .published = {NAME}, .defaults = { __VA_ARGS__ }    \
    }
#define OFFSET(NAME, ...)                                                                          \
    {                                                                                              \
        .name = (NAME), .kind = LAYOUT_OFFSET, .defaults = { __VA_ARGS__ }                         \
    }
#define NUMBER(NAME, ...)                                                                          \
    {                                                                                              \
        .name = (NAME), .kind = LAYOUT_NUMBER, .defaults = { __VA_ARGS__ }                         \
    }

const struct layout_spec clr_layout_specs[CLR_ROW_COUNT] = {
    [CLR_DESCRIPTOR] = GLOBAL("DotNetRuntimeContractDescriptor"),
    [CLR_DAC_TABLE] = GLOBAL("g_dacTable"),
    [CLR_PROCESSOR_COUNT] = GLOBAL("processor count"),

    [CLR_GC_VARIABLES] = GLOBAL("g_gcDacGlobals"),
    [CLR_GC_VARIABLES_INDEX] = NUMBER("g_dacTable[g_gcDacGlobals]", {8, 20}, {10, 19}),
    [CLR_CODE_MAP] = GLOBAL("ExecutionManagerCodeRangeMapAddress"),
    [CLR_CODE_MAP_INDEX] = NUMBER("g_dacTable[ExecutionManagerCodeRangeMapAddress]", {8, 0}),
    [CLR_THREAD_STORE] = GLOBAL("ThreadStore"),
    [CLR_THREAD_STORE_INDEX] = NUMBER("g_dacTable[ThreadStore]", {8, 16}, {10, 15}),
    [CLR_DOMAIN] = GLOBAL("AppDomain"),
    [CLR_DOMAIN_INDEX] = NUMBER("g_dacTable[AppDomain]", {8, 21}, {10, 20}),
    [CLR_STRING_TYPE] = GLOBAL("StringMethodTable"),
    [CLR_STRING_TYPE_INDEX] = NUMBER("g_dacTable[StringMethodTable]", {8, 43}, {9, 46}, {10, 45}),
    [CLR_FREE_TYPE] = GLOBAL("FreeObjectMethodTable"),
    [CLR_FREE_TYPE_INDEX] = NUMBER("g_dacTable[FreeObjectMethodTable]", {8, 54}, {9, 57}, {10, 56}),
    [CLR_SYNC_TABLE] = GLOBAL("SyncTableEntries"),
    [CLR_SYNC_TABLE_INDEX] = NUMBER("g_dacTable[SyncTableEntries]", {8, 80}, {9, 82}, {10, 78}),

    [CLR_STORE_THREADS] = PUBLISHED("ThreadStore.FirstThreadLink", {8, 160}, {10, 88}),
    [CLR_THREAD_LINK] = PUBLISHED("Thread.LinkNext", {8, 232}, {9, 112}),
    [CLR_THREAD_STATE] = PUBLISHED("Thread.State", {8, 8}, {9, 0}),
    [CLR_THREAD_ID] = PUBLISHED("Thread.OSId", {8, 424}, {9, 296}),
    [CLR_THREAD_OBJECT] = PUBLISHED("Thread.GCHandle", {8, 432}, {9, 304}),
    [CLR_THREAD_MANAGED_ID] = PUBLISHED("Thread.Id", {8, 32}, {9, 16}),
    [CLR_THREAD_CONTEXT] = OFFSET("Thread.m_alloc_context", {8, 88}),
    [CLR_THREAD_LOCALS] = PUBLISHED("Thread.RuntimeThreadLocals", {9, 32}),
    [CLR_LOCALS_CONTEXT] = PUBLISHED("EEAllocContext.GCAllocationContext", {9, 0}, {10, 8}),
    [CLR_THREAD_LAST_THROWN] = PUBLISHED("Thread.LastThrownObject", {8, 464}, {9, 336}),
    [CLR_THREAD_IS_UNHANDLED] = OFFSET("Thread.m_ltoIsUnhandled", {8, 472}, {9, 344}),
    [CLR_THREAD_EXCEPTIONS] = PUBLISHED("Thread.ExceptionTracker", {8, 480}, {9, 352}),
    [CLR_EXCEPTION_PREVIOUS] = PUBLISHED("ExceptionInfo.PreviousNestedInfo", {8, 8}, {9, 0}),
    [CLR_EXCEPTION_HANDLE] = PUBLISHED("ExceptionInfo.ThrownObject", {8, 64}, {9, 8}),
    [CLR_EXCEPTION_RECORD] = OFFSET("ExceptionInfo.m_ptrs.ExceptionRecord", {8, 40}, {9, 16}),
    [CLR_THREAD_HIJACKED_SLOT] = OFFSET("Thread.m_ppvHJRetAddrPtr", {8, 280}, {9, 152}),
    [CLR_THREAD_HIJACKED_RETURN] = OFFSET("Thread.m_pvHJRetAddr", {8, 288}, {9, 160}),
    [CLR_THREAD_STATICS] = PUBLISHED("Thread.ThreadLocalDataPtr", {8, 1080}, {9, 928}, {10, 568}),
    [CLR_THREAD_STATICS_ARRAY] = PUBLISHED("ThreadLocalData.NonCollectibleTlsArrayData", {9, 8}),

    [CLR_DOMAIN_ASSEMBLIES] =
        PUBLISHED("AppDomain.DomainAssemblyList", {8, 2544}, {9, 1824}, {10, 576}),
    [CLR_ASSEMBLY_MODULE] = PUBLISHED("Assembly.Module", {8, 24}, {9, 16}),
    [CLR_MODULE_BASE] = PUBLISHED("Module.Base", {9, 288}, {10, 224}),
    [CLR_MODULE_FILE] = PUBLISHED("Module.PEAssembly", {8, 272}, {9, 280}, {10, 216}),
    [CLR_FILE_IMAGE] = PUBLISHED("PEAssembly.PEImage", {8, 8}),
    [CLR_IMAGE_LAYOUT] = PUBLISHED("PEImage.LoadedImageLayout", {8, 120}, {10, 128}),
    [CLR_LAYOUT_BASE] = PUBLISHED("PEImageLayout.Base", {8, 8}),
    [CLR_MODULE_NAME] = OFFSET("Module.m_pSimpleName", {8, 264}, {10, 192}),
    [CLR_MODULE_ALLOCATOR] = PUBLISHED("Module.LoaderAllocator", {8, 248}, {10, 176}),
    [CLR_MODULE_DYNAMIC_METADATA] =
        PUBLISHED("Module.DynamicMetadata", {8, 1688}, {9, 1120}, {10, 840}),
    [CLR_MODULE_TYPE_REFERENCES] = PUBLISHED("Module.TypeRefToMethodTableMap", {8, 8}),
    [CLR_MODULE_TYPES] = PUBLISHED("Module.TypeDefToMethodTableMap", {8, 752}, {9, 624}, {10, 416}),
    [CLR_MODULE_METHODS] = PUBLISHED("Module.MethodDefToDescMap", {8, 784}, {9, 656}, {10, 448}),
    [CLR_MODULE_FIELDS] = PUBLISHED("Module.FieldDefToDescMap", {8, 816}, {9, 720}, {10, 512}),
    [CLR_MODULE_INSTANTIATIONS] =
        PUBLISHED("Module.AvailableTypeParams", {8, 968}, {9, 808}, {10, 600}),
    [CLR_MODULE_PRECOMPILED] = PUBLISHED("Module.ReadyToRunInfo", {8, 1152}, {9, 984}, {10, 704}),
    [CLR_MODULE_STATICS] = OFFSET("Module.m_ModuleID", {8, 1224}),
    [CLR_MODULE_INDEX] = OFFSET("Module.m_ModuleIndex", {8, 1232}),
    [CLR_HASH_BUCKETS] = PUBLISHED("EETypeHashTable.Buckets", {8, 16}),
    [CLR_ALLOCATOR_HANDLE] =
        OFFSET("LoaderAllocator.m_hLoaderAllocatorObjectHandle", {8, 976}, {9, 1128}, {10, 752}),
    [CLR_ALLOCATOR_COLD_HEAP] =
        PUBLISHED("LoaderAllocator.LowFrequencyHeap", {8, 912}, {9, 1056}, {10, 688}),
    [CLR_ALLOCATOR_HOT_HEAP] =
        PUBLISHED("LoaderAllocator.HighFrequencyHeap", {8, 920}, {9, 1064}, {10, 696}),
    // On .NET 8, statics are in the heap of high frequency.
    [CLR_ALLOCATOR_STATICS_HEAP] =
        OFFSET("LoaderAllocator.m_pStaticsHeap", {8, 920}, {9, 1072}, {10, 704}),
    [CLR_ALLOCATOR_STUB_HEAP] =
        PUBLISHED("LoaderAllocator.StubHeap", {8, 928}, {9, 1080}, {10, 712}),
    [CLR_ALLOCATOR_FIXUP_HEAP] =
        OFFSET("LoaderAllocator.m_pFixupPrecodeHeap", {8, 960}, {9, 1112}, {10, 736}),
    [CLR_ALLOCATOR_PRECODE_HEAP] =
        OFFSET("LoaderAllocator.m_pNewStubPrecodeHeap", {8, 968}, {9, 1120}, {10, 744}),
    [CLR_HEAP_FIRST_BLOCK] = OFFSET("LoaderHeap.m_pFirstBlock", {8, 8}),
    [CLR_FILE_BINDER] = PUBLISHED("PEAssembly.AssemblyBinder", {8, 64}),
    [CLR_FILE_BOUND] = OFFSET("PEAssembly.m_pHostAssembly", {8, 56}),
    [CLR_BOUND_BINDER] = OFFSET("BINDER_SPACE::Assembly.m_pBinder", {8, 32}),
    [CLR_BINDER_CONTEXT] = PUBLISHED("AssemblyBinder.AssemblyLoadContext", {8, 224}),

    [CLR_TYPE_FLAGS] = PUBLISHED("MethodTable.MTFlags", {8, 0}),
    [CLR_TYPE_BASE_SIZE] = PUBLISHED("MethodTable.BaseSize", {8, 4}),
    [CLR_TYPE_MORE_FLAGS] = PUBLISHED("MethodTable.MTFlags2", {8, 8}),
    [CLR_TYPE_VIRTUALS] = PUBLISHED("MethodTable.NumVirtuals", {8, 12}),
    [CLR_TYPE_INTERFACE_COUNT] = PUBLISHED("MethodTable.NumInterfaces", {8, 14}),
    [CLR_TYPE_INTERFACES] = OFFSET("MethodTable.m_pInterfaceMap", {8, 56}),
    [CLR_TYPE_PARENT] = PUBLISHED("MethodTable.ParentMethodTable", {8, 16}),
    [CLR_TYPE_MODULE] = PUBLISHED("MethodTable.Module", {8, 24}),
    [CLR_TYPE_AUXILIARY] = PUBLISHED("MethodTable.AuxiliaryData", {8, 32}),
    [CLR_AUXILIARY_MODULE] = PUBLISHED("MethodTableAuxiliaryData.LoaderModule", {9, 8}),
    [CLR_TYPE_CLASS] = PUBLISHED("MethodTable.EEClassOrCanonMT", {8, 40}),
    [CLR_TYPE_ARGUMENTS] = PUBLISHED("MethodTable.PerInstInfo", {8, 48}),
    [CLR_TYPE_ROW_SHIFT] = NUMBER("MethodTable.MTFlags2 shift of the row", {8, 16}, {9, 8}),
    [CLR_FLAG_COLLECTIBLE] =
        NUMBER("MethodTable flag Collectible", {8, 0x10000000}, {9, 0x00200000}),
    [CLR_DESCRIPTION_ARGUMENT] = PUBLISHED("ParamTypeDesc.TypeArg", {8, 8}, {9, 16}),
    [CLR_CLASS_TYPE] = PUBLISHED("EEClass.MethodTable", {8, 16}),
    [CLR_CLASS_FIELDS] = PUBLISHED("EEClass.FieldDescList", {8, 24}),
    [CLR_CLASS_ELEMENT] = PUBLISHED("EEClass.InternalCorElementType", {8, 48}),
    [CLR_CLASS_PADDING] = OFFSET("EEClass.m_cbBaseSizePadding", {8, 51}, {9, 49}),
    [CLR_CLASS_INSTANCE_COUNT] = PUBLISHED("EEClass.NumInstanceFields", {9, 50}),
    [CLR_CLASS_STATIC_COUNT] = PUBLISHED("EEClass.NumStaticFields", {9, 54}),
    [CLR_CLASS_COUNTS_PLACE] = OFFSET("EEClass.m_cbFixedEEClassFields", {8, 50}),

    [CLR_EXCEPTION_MESSAGE] = PUBLISHED("Exception._message", {8, 16}),
    [CLR_EXCEPTION_INNER] = PUBLISHED("Exception._innerException", {8, 32}),
    [CLR_EXCEPTION_TRACE] = PUBLISHED("Exception._stackTrace", {8, 48}),
    [CLR_HEADER_DEBUG_INFO] = PUBLISHED("RealCodeHeader.DebugInfo", {8, 0}),
    [CLR_PATCHPOINT_SIZE] = PUBLISHED("PatchpointInfo.!", {8, 32}, {10, 40}),
    [CLR_PATCHPOINT_LOCALS] = PUBLISHED("PatchpointInfo.LocalCount", {8, 8}, {10, 16}),
    [CLR_BOUNDS_ARE_PACKED] = NUMBER("debug info packs its bounds in bits", {8, 0}, {10, 1}),
    [CLR_FIRST_VECTOR_REGISTER] = NUMBER("debug info's number for xmm0", {8, 16}, {10, 32}),
    [CLR_METHOD_ARGUMENTS] = PUBLISHED("InstantiatedMethodDesc.PerInstInfo", {8, 16}, {9, 24}),
    [CLR_METHOD_ARGUMENT_COUNT] =
        PUBLISHED("InstantiatedMethodDesc.NumGenericArgs", {8, 26}, {9, 34}),

    [CLR_METHOD_ROW] = PUBLISHED("MethodDesc.Flags3AndTokenRemainder", {8, 0}),
    [CLR_METHOD_CHUNK_INDEX] = PUBLISHED("MethodDesc.ChunkIndex", {8, 2}),
    [CLR_METHOD_FLAGS] = PUBLISHED("MethodDesc.Flags", {8, 6}),
    [CLR_METHOD_DYNAMIC_NAME] = PUBLISHED("DynamicMethodDesc.MethodName", {8, 24}, {9, 32}),
    [CLR_CHUNK_SIZE] = PUBLISHED("MethodDescChunk.!", {8, 24}),
    [CLR_CHUNK_TYPE] = PUBLISHED("MethodDescChunk.MethodTable", {8, 0}),
    [CLR_CHUNK_ROWS] = PUBLISHED("MethodDescChunk.FlagsAndTokenRange", {8, 18}),
    [CLR_SECTION_START] = PUBLISHED("RangeSection.RangeBegin", {8, 0}),
    [CLR_SECTION_MODULE] = PUBLISHED("RangeSection.R2RModule", {8, 32}),
    [CLR_SECTION_HEAP] = PUBLISHED("RangeSection.HeapList", {8, 40}),
    [CLR_CODE_HEAP_END] = PUBLISHED("CodeHeapListNode.EndAddress", {8, 24}),
    [CLR_CODE_HEAP_BASE] = PUBLISHED("CodeHeapListNode.MapBase", {8, 32}),
    [CLR_CODE_HEAP_MAP] = PUBLISHED("CodeHeapListNode.HeaderMap", {8, 40}),
    [CLR_HEADER_METHOD] = PUBLISHED("RealCodeHeader.MethodDesc", {8, 24}),
    [CLR_HEADER_FUNCTION_COUNT] = PUBLISHED("RealCodeHeader.NumUnwindInfos", {8, 32}),
    [CLR_HEADER_FUNCTIONS] = PUBLISHED("RealCodeHeader.UnwindInfos", {8, 36}),
    [CLR_PRECOMPILED_COMPOSITE] = PUBLISHED("ReadyToRunInfo.CompositeInfo", {8, 40}),
    [CLR_PRECOMPILED_FUNCTIONS] = PUBLISHED("ReadyToRunInfo.RuntimeFunctions", {8, 80}),
    [CLR_PRECOMPILED_FUNCTION_COUNT] = PUBLISHED("ReadyToRunInfo.NumRuntimeFunctions", {8, 88}),
    [CLR_PRECOMPILED_ENTRIES] =
        PUBLISHED("ReadyToRunInfo.EntryPointToMethodDescMap", {8, 432}, {10, 360}),
    [CLR_ENTRIES_BUCKETS] = PUBLISHED("HashMap.Buckets", {8, 16}),

    [CLR_HEADER_GC_INFO] = PUBLISHED("RealCodeHeader.GCInfo", {8, 16}),
    [CLR_HEADER_CLAUSES] = OFFSET("RealCodeHeader.phdrJitEHInfo", {8, 8}),
    [CLR_CLAUSE_SIZE] = NUMBER("sizeof(EE_ILEXCEPTION_CLAUSE)", {8, 32}),
    [CLR_PRECOMPILED_HEADER] = PUBLISHED("ReadyToRunInfo.ReadyToRunHeader", {8, 16}),
    [CLR_THREAD_IS_COOPERATIVE] = PUBLISHED("Thread.PreemptiveGCDisabled", {8, 12}, {9, 4}),
    [CLR_THREAD_FRAMES] = PUBLISHED("Thread.Frame", {8, 16}, {9, 8}),
    [CLR_FRAME_NEXT] = PUBLISHED("Frame.Next", {8, 8}),
    // Before .NET 10, a kind is the index of a vtable in g_dacTable. It is 0 where there is none.
    [CLR_KIND_CLASS_INIT_MARK] =
        NUMBER("kind of DebuggerClassInitMarkFrame", {8, 123}, {9, 125}, {10, 15}),
    [CLR_KIND_CATCH_MARK] =
        NUMBER("kind of DebuggerU2MCatchHandlerFrame", {8, 126}, {9, 128}, {10, 17}),
    [CLR_KIND_HELPER] = NUMBER("kind of HelperMethodFrame", {8, 129}, {9, 131}, {10, 0}),
    [CLR_KIND_SOFTWARE_EXCEPTION] = NUMBER("kind of SoftwareExceptionFrame", {8, 0}, {10, 5}),
    [CLR_KIND_FAULT] = NUMBER("kind of FaultingExceptionFrame", {8, 127}, {9, 129}, {10, 4}),
    [CLR_KIND_REDIRECTED] = NUMBER("kind of RedirectedThreadFrame", {8, 142}, {9, 143}, {10, 3}),
    [CLR_FAULT_CONTEXT] = PUBLISHED("FaultingExceptionFrame.TargetContext", {8, 32}),
    [CLR_REDIRECTED_CONTEXT] = PUBLISHED("ResumableFrame.TargetContextPtr", {8, 16}),
    [CLR_CONTEXT_REGISTERS] = OFFSET("CONTEXT.Rax", {8, 120}),
    [CLR_HELPER_THREAD] = OFFSET("HelperMethodFrame.m_pThread", {8, 32}),
    [CLR_HELPER_RETURN] = OFFSET("HelperMethodFrame.m_MachState._pRetAddr", {8, 160}),
    [CLR_HELPER_REGISTERS] = OFFSET("HelperMethodFrame.m_MachState.m_Ptrs", {8, 112}),
    [CLR_HELPER_OBJECTS] = OFFSET("HelperMethodFrame_1OBJ.gcPtrs", {8, 232}),
    [CLR_HELPER_OBJECT_COUNT] = OFFSET("HelperMethodFrame_PROTECTOBJ.m_numObjRefs", {8, 240}),
    [CLR_SOFTWARE_EXCEPTION_REGISTERS] =
        OFFSET("SoftwareExceptionFrame.m_ContextPointers.Rax", {10, 152}),
    [CLR_GC_FRAME_NEXT] = OFFSET("GCFrame.m_Next", {8, 0}),
    [CLR_GC_FRAME_THREAD] = OFFSET("GCFrame.m_pCurThread", {8, 8}),
    [CLR_GC_FRAME_SLOTS] = OFFSET("GCFrame.m_pObjRefs", {8, 16}),
    [CLR_GC_FRAME_COUNT] = OFFSET("GCFrame.m_numObjRefs", {8, 24}),
    [CLR_METHOD_RESOLVER] = OFFSET("DynamicMethodDesc.m_pResolver", {8, 32}, {9, 40}),
    [CLR_RESOLVER_METHOD] = OFFSET("LCGMethodResolver.m_pDynamicMethod", {8, 8}),
    [CLR_RESOLVER_HANDLE] = OFFSET("LCGMethodResolver.m_managedResolver", {8, 16}, {10, 24}),
    [CLR_SYNC_BLOCK_INTEROP] = OFFSET("SyncBlock.m_pInteropInfo", {8, 56}),
    [CLR_INTEROP_WRAPPERS] = OFFSET("InteropSyncBlockInfo.m_managedObjectComWrapperMap", {8, 160}),
};
