#include "runtimes/dotnet/coreclr/vm/rows.h"

#include "runtimes/dotnet/coreclr/vm/row_specs.h"

static const struct layout_spec specs[] = {
    [LAYOUT_PLACE(CLR_DESCRIPTOR)] = GLOBAL("DotNetRuntimeContractDescriptor"),
    [LAYOUT_PLACE(CLR_DAC_TABLE)] = GLOBAL("g_dacTable"),
    [LAYOUT_PLACE(CLR_PROCESSOR_COUNT)] = GLOBAL("processor count"),
    [LAYOUT_PLACE(CLR_QCALL_FUNCTION)] = OFFSET("Entry.method", {8, 8}),

    [LAYOUT_PLACE(CLR_GC_VARIABLES)] = GLOBAL("g_gcDacGlobals"),
    [LAYOUT_PLACE(CLR_GC_VARIABLES_INDEX)] =
        NUMBER("g_dacTable[g_gcDacGlobals]", {8, 20}, {10, 19}),
    [LAYOUT_PLACE(CLR_CODE_MAP)] = GLOBAL("ExecutionManagerCodeRangeMapAddress"),
    [LAYOUT_PLACE(CLR_CODE_MAP_INDEX)] =
        NUMBER("g_dacTable[ExecutionManagerCodeRangeMapAddress]", {8, 0}),
    [LAYOUT_PLACE(CLR_THREAD_STORE)] = GLOBAL("ThreadStore"),
    [LAYOUT_PLACE(CLR_THREAD_STORE_INDEX)] = NUMBER("g_dacTable[ThreadStore]", {8, 16}, {10, 15}),
    [LAYOUT_PLACE(CLR_DOMAIN)] = GLOBAL("AppDomain"),
    [LAYOUT_PLACE(CLR_DOMAIN_INDEX)] = NUMBER("g_dacTable[AppDomain]", {8, 21}, {10, 20}),
    [LAYOUT_PLACE(CLR_STRING_TYPE)] = GLOBAL("StringMethodTable"),
    [LAYOUT_PLACE(CLR_STRING_TYPE_INDEX)] =
        NUMBER("g_dacTable[StringMethodTable]", {8, 43}, {9, 46}, {10, 45}),
    [LAYOUT_PLACE(CLR_FREE_TYPE)] = GLOBAL("FreeObjectMethodTable"),
    [LAYOUT_PLACE(CLR_FREE_TYPE_INDEX)] =
        NUMBER("g_dacTable[FreeObjectMethodTable]", {8, 54}, {9, 57}, {10, 56}),
    [LAYOUT_PLACE(CLR_SYNC_TABLE)] = GLOBAL("SyncTableEntries"),
    [LAYOUT_PLACE(CLR_SYNC_TABLE_INDEX)] =
        NUMBER("g_dacTable[SyncTableEntries]", {8, 80}, {9, 82}, {10, 78}),

    [LAYOUT_PLACE(CLR_STORE_THREADS)] =
        PUBLISHED("ThreadStore.FirstThreadLink", {8, 160}, {10, 88}),
    [LAYOUT_PLACE(CLR_THREAD_LINK)] = PUBLISHED("Thread.LinkNext", {8, 232}, {9, 112}),
    [LAYOUT_PLACE(CLR_THREAD_STATE)] = PUBLISHED("Thread.State", {8, 8}, {9, 0}),
    [LAYOUT_PLACE(CLR_THREAD_ID)] = PUBLISHED("Thread.OSId", {8, 424}, {9, 296}),
    [LAYOUT_PLACE(CLR_THREAD_MANAGED_ID)] = PUBLISHED("Thread.Id", {8, 32}, {9, 16}),
    [LAYOUT_PLACE(CLR_THREAD_OBJECT)] = PUBLISHED("Thread.GCHandle", {8, 432}, {9, 304}),
    [LAYOUT_PLACE(CLR_THREAD_CONTEXT)] = OFFSET("Thread.m_alloc_context", {8, 88}),
    [LAYOUT_PLACE(CLR_THREAD_LOCALS)] = PUBLISHED("Thread.RuntimeThreadLocals", {9, 32}),
    [LAYOUT_PLACE(CLR_LOCALS_CONTEXT)] =
        PUBLISHED("EEAllocContext.GCAllocationContext", {9, 0}, {10, 8}),
    [LAYOUT_PLACE(CLR_THREAD_EXCEPTIONS)] =
        PUBLISHED("Thread.ExceptionTracker", {8, 480}, {9, 352}),
    [LAYOUT_PLACE(CLR_EXCEPTION_PREVIOUS)] =
        PUBLISHED("ExceptionInfo.PreviousNestedInfo", {8, 8}, {9, 0}),
    [LAYOUT_PLACE(CLR_EXCEPTION_HANDLE)] = PUBLISHED("ExceptionInfo.ThrownObject", {8, 64}, {9, 8}),
    [LAYOUT_PLACE(CLR_EXCEPTION_RECORD)] =
        OFFSET("ExceptionInfo.m_ptrs.ExceptionRecord", {8, 40}, {9, 16}),
    [LAYOUT_PLACE(CLR_THREAD_HIJACKED_SLOT)] =
        OFFSET("Thread.m_ppvHJRetAddrPtr", {8, 280}, {9, 152}),
    [LAYOUT_PLACE(CLR_THREAD_HIJACKED_RETURN)] = OFFSET("Thread.m_pvHJRetAddr", {8, 288}, {9, 160}),

    [LAYOUT_PLACE(CLR_DOMAIN_ASSEMBLIES)] =
        PUBLISHED("AppDomain.DomainAssemblyList", {8, 2544}, {9, 1824}, {10, 576}),
    [LAYOUT_PLACE(CLR_LIST_COUNT)] = PUBLISHED("ArrayListBase.Count", {8, 0}),
    [LAYOUT_PLACE(CLR_LIST_FIRST_BLOCK)] = PUBLISHED("ArrayListBase.FirstBlock", {8, 8}),
    [LAYOUT_PLACE(CLR_LIST_BLOCK_ENTRIES)] = PUBLISHED("ArrayListBlock.ArrayStart", {8, 16}),
    [LAYOUT_PLACE(CLR_ASSEMBLY_MODULE)] = PUBLISHED("Assembly.Module", {8, 24}, {9, 16}),
    [LAYOUT_PLACE(CLR_MODULE_BASE)] = PUBLISHED("Module.Base", {9, 288}, {10, 224}),
    [LAYOUT_PLACE(CLR_MODULE_FILE)] = PUBLISHED("Module.PEAssembly", {8, 272}, {9, 280}, {10, 216}),
    [LAYOUT_PLACE(CLR_FILE_IMAGE)] = PUBLISHED("PEAssembly.PEImage", {8, 8}),
    [LAYOUT_PLACE(CLR_IMAGE_LAYOUT)] = PUBLISHED("PEImage.LoadedImageLayout", {8, 120}, {10, 128}),
    [LAYOUT_PLACE(CLR_LAYOUT_BASE)] = PUBLISHED("PEImageLayout.Base", {8, 8}),
    [LAYOUT_PLACE(CLR_MODULE_NAME)] = OFFSET("Module.m_pSimpleName", {8, 264}, {10, 192}),
    [LAYOUT_PLACE(CLR_MODULE_ALLOCATOR)] = PUBLISHED("Module.LoaderAllocator", {8, 248}, {10, 176}),
    [LAYOUT_PLACE(CLR_MODULE_DYNAMIC_METADATA)] =
        PUBLISHED("Module.DynamicMetadata", {8, 1688}, {9, 1120}, {10, 840}),
    [LAYOUT_PLACE(CLR_DYNAMIC_METADATA_BYTES)] = PUBLISHED("DynamicMetadata.Data", {9, 4}),
    [LAYOUT_PLACE(CLR_MODULE_TYPE_REFERENCES)] =
        PUBLISHED("Module.TypeRefToMethodTableMap", {8, 8}),
    [LAYOUT_PLACE(CLR_MODULE_TYPES)] =
        PUBLISHED("Module.TypeDefToMethodTableMap", {8, 752}, {9, 624}, {10, 416}),
    [LAYOUT_PLACE(CLR_MODULE_METHODS)] =
        PUBLISHED("Module.MethodDefToDescMap", {8, 784}, {9, 656}, {10, 448}),
    [LAYOUT_PLACE(CLR_MODULE_FIELDS)] =
        PUBLISHED("Module.FieldDefToDescMap", {8, 816}, {9, 720}, {10, 512}),
    [LAYOUT_PLACE(CLR_MODULE_INSTANTIATIONS)] =
        PUBLISHED("Module.AvailableTypeParams", {8, 968}, {9, 808}, {10, 600}),
    [LAYOUT_PLACE(CLR_HASH_BUCKETS)] = PUBLISHED("EETypeHashTable.Buckets", {8, 16}),
    [LAYOUT_PLACE(CLR_ALLOCATOR_HANDLE)] =
        OFFSET("LoaderAllocator.m_hLoaderAllocatorObjectHandle", {8, 976}, {9, 1128}, {10, 752}),
    [LAYOUT_PLACE(CLR_ALLOCATOR_COLD_HEAP)] =
        PUBLISHED("LoaderAllocator.LowFrequencyHeap", {8, 912}, {9, 1056}, {10, 688}),
    [LAYOUT_PLACE(CLR_ALLOCATOR_HOT_HEAP)] =
        PUBLISHED("LoaderAllocator.HighFrequencyHeap", {8, 920}, {9, 1064}, {10, 696}),
    // On .NET 8, statics are in the heap of high frequency.
    [LAYOUT_PLACE(CLR_ALLOCATOR_STATICS_HEAP)] =
        OFFSET("LoaderAllocator.m_pStaticsHeap", {8, 920}, {9, 1072}, {10, 704}),
    [LAYOUT_PLACE(CLR_ALLOCATOR_STUB_HEAP)] =
        PUBLISHED("LoaderAllocator.StubHeap", {8, 928}, {9, 1080}, {10, 712}),
    [LAYOUT_PLACE(CLR_ALLOCATOR_FIXUP_HEAP)] =
        OFFSET("LoaderAllocator.m_pFixupPrecodeHeap", {8, 960}, {9, 1112}, {10, 736}),
    [LAYOUT_PLACE(CLR_ALLOCATOR_PRECODE_HEAP)] =
        OFFSET("LoaderAllocator.m_pNewStubPrecodeHeap", {8, 968}, {9, 1120}, {10, 744}),
    [LAYOUT_PLACE(CLR_HEAP_FIRST_BLOCK)] = OFFSET("LoaderHeap.m_pFirstBlock", {8, 8}),
    [LAYOUT_PLACE(CLR_FILE_BINDER)] = PUBLISHED("PEAssembly.AssemblyBinder", {8, 64}),
    [LAYOUT_PLACE(CLR_FILE_BOUND)] = OFFSET("PEAssembly.m_pHostAssembly", {8, 56}),
    [LAYOUT_PLACE(CLR_BOUND_BINDER)] = OFFSET("BINDER_SPACE::Assembly.m_pBinder", {8, 32}),
    [LAYOUT_PLACE(CLR_BINDER_CONTEXT)] = PUBLISHED("AssemblyBinder.AssemblyLoadContext", {8, 224}),

    [LAYOUT_PLACE(CLR_TYPE_FLAGS)] = PUBLISHED("MethodTable.MTFlags", {8, 0}),
    [LAYOUT_PLACE(CLR_TYPE_BASE_SIZE)] = PUBLISHED("MethodTable.BaseSize", {8, 4}),
    [LAYOUT_PLACE(CLR_TYPE_MORE_FLAGS)] = PUBLISHED("MethodTable.MTFlags2", {8, 8}),
    [LAYOUT_PLACE(CLR_TYPE_VIRTUALS)] = PUBLISHED("MethodTable.NumVirtuals", {8, 12}),
    [LAYOUT_PLACE(CLR_TYPE_PARENT)] = PUBLISHED("MethodTable.ParentMethodTable", {8, 16}),
    [LAYOUT_PLACE(CLR_TYPE_MODULE)] = PUBLISHED("MethodTable.Module", {8, 24}),
    [LAYOUT_PLACE(CLR_TYPE_AUXILIARY)] = PUBLISHED("MethodTable.AuxiliaryData", {8, 32}),
    [LAYOUT_PLACE(CLR_AUXILIARY_MODULE)] =
        PUBLISHED("MethodTableAuxiliaryData.LoaderModule", {9, 8}),
    [LAYOUT_PLACE(CLR_TYPE_CLASS)] = PUBLISHED("MethodTable.EEClassOrCanonMT", {8, 40}),
    [LAYOUT_PLACE(CLR_TYPE_ARGUMENTS)] = PUBLISHED("MethodTable.PerInstInfo", {8, 48}),
    [LAYOUT_PLACE(CLR_TYPE_ROW_SHIFT)] =
        NUMBER("MethodTable.MTFlags2 shift of the row", {8, 16}, {9, 8}),
    [LAYOUT_PLACE(CLR_FLAG_COLLECTIBLE)] =
        NUMBER("MethodTable flag Collectible", {8, 0x10000000}, {9, 0x00200000}),
    [LAYOUT_PLACE(CLR_CLASS_TYPE)] = PUBLISHED("EEClass.MethodTable", {8, 16}),
    [LAYOUT_PLACE(CLR_CLASS_INSTANCE_COUNT)] = PUBLISHED("EEClass.NumInstanceFields", {9, 50}),
    [LAYOUT_PLACE(CLR_CLASS_STATIC_COUNT)] = PUBLISHED("EEClass.NumStaticFields", {9, 54}),
    [LAYOUT_PLACE(CLR_CLASS_COUNTS_PLACE)] = OFFSET("EEClass.m_cbFixedEEClassFields", {8, 50}),
};

const struct layout_section clr_vm_rows = {specs, ARRAY_SIZE(specs)};
