#include "runtimes/dotnet/coreclr/vm/rows.h"

#include "runtimes/dotnet/coreclr/vm/row_specs.h"

static const struct layout_spec specs[] = {
    [LAYOUT_PLACE(CLR_DESCRIPTOR)] = GLOBAL("DotNetRuntimeContractDescriptor"),
    [LAYOUT_PLACE(CLR_DAC_TABLE)] = {.name = "g_dacTable", .kind = LAYOUT_ADDRESS},
    [LAYOUT_PLACE(CLR_PROCESSOR_COUNT)] = {.name = "processor count", .kind = LAYOUT_ADDRESS},
    [LAYOUT_PLACE(CLR_QCALL_FUNCTION)] = OFFSET("Entry.method", EVERYWHERE({8, 8})),
    [LAYOUT_PLACE(CLR_CONTINUATION_CLASS)] = GLOBAL("ContinuationSingletonEEClass"),

    [LAYOUT_PLACE(CLR_GC_VARIABLES)] = {.name = "g_gcDacGlobals", .kind = LAYOUT_ADDRESS},
    [LAYOUT_PLACE(CLR_GC_VARIABLES_INDEX)] =
        NUMBER("g_dacTable[g_gcDacGlobals]", EVERYWHERE({8, 20}, {10, 19})),
    [LAYOUT_PLACE(CLR_CODE_MAP)] = GLOBAL("ExecutionManagerCodeRangeMapAddress"),
    [LAYOUT_PLACE(CLR_CODE_MAP_INDEX)] =
        NUMBER("g_dacTable[ExecutionManagerCodeRangeMapAddress]", EVERYWHERE({8, 0})),
    [LAYOUT_PLACE(CLR_THREAD_STORE)] = GLOBAL("ThreadStore"),
    [LAYOUT_PLACE(CLR_THREAD_STORE_INDEX)] =
        NUMBER("g_dacTable[ThreadStore]", EVERYWHERE({8, 16}, {10, 15})),
    [LAYOUT_PLACE(CLR_FINALIZER)] = GLOBAL("FinalizerThread"),
    [LAYOUT_PLACE(CLR_FINALIZER_INDEX)] =
        NUMBER("g_dacTable[FinalizerThread]", EVERYWHERE({8, 17}, {10, 16})),
    [LAYOUT_PLACE(CLR_DOMAIN)] = GLOBAL("AppDomain"),
    [LAYOUT_PLACE(CLR_DOMAIN_INDEX)] =
        NUMBER("g_dacTable[AppDomain]", EVERYWHERE({8, 21}, {10, 20})),
    [LAYOUT_PLACE(CLR_STRING_TYPE)] = GLOBAL("StringMethodTable"),
    [LAYOUT_PLACE(CLR_STRING_TYPE_INDEX)] =
        NUMBER("g_dacTable[StringMethodTable]", ON_LINUX({8, 43}, {9, 46}, {10, 45}),
               ON_WINDOWS({8, 44}, {9, 47}, {10, 46}), ARM64_TOO),
    [LAYOUT_PLACE(CLR_FREE_TYPE)] = GLOBAL("FreeObjectMethodTable"),
    [LAYOUT_PLACE(CLR_FREE_TYPE_INDEX)] =
        NUMBER("g_dacTable[FreeObjectMethodTable]", ON_LINUX({8, 54}, {9, 57}, {10, 56}),
               ON_WINDOWS({8, 55}, {9, 58}, {10, 57}), ARM64_TOO),
    [LAYOUT_PLACE(CLR_SYNC_TABLE)] = GLOBAL("SyncTableEntries"),
    [LAYOUT_PLACE(CLR_SYNC_TABLE_INDEX)] =
        NUMBER("g_dacTable[SyncTableEntries]", ON_LINUX({8, 80}, {9, 82}, {10, 78}),
               ON_WINDOWS({8, 82}, {9, 84}, {10, 80}), ARM64_TOO),

    [LAYOUT_PLACE(CLR_STORE_THREADS)] =
        PUBLISHED("ThreadStore.FirstThreadLink", ON_LINUX({8, 160}, {10, 88}), ON_WINDOWS({8, 64}),
                  ON_ARM64({8, 168}, {10, 88})),
    [LAYOUT_PLACE(CLR_THREAD_LINK)] =
        PUBLISHED("Thread.LinkNext", ON_LINUX({8, 232}, {9, 112}), ON_WINDOWS({8, 248}, {9, 120}),
                  ON_ARM64({8, 272}, {9, 152})),
    [LAYOUT_PLACE(CLR_THREAD_STATE)] = PUBLISHED("Thread.State", EVERYWHERE({8, 8}, {9, 0})),
    [LAYOUT_PLACE(CLR_THREAD_ID)] =
        PUBLISHED("Thread.OSId", ON_LINUX({8, 424}, {9, 296}), ON_WINDOWS({8, 440}, {9, 304}),
                  ON_ARM64({8, 464}, {9, 336})),
    [LAYOUT_PLACE(CLR_THREAD_MANAGED_ID)] = PUBLISHED("Thread.Id", EVERYWHERE({8, 32}, {9, 16})),
    [LAYOUT_PLACE(CLR_THREAD_OBJECT)] =
        RENAMED("Thread.GCHandle", "Thread.ExposedObject", ON_LINUX({8, 432}, {9, 304}),
                ON_WINDOWS({8, 448}, {9, 312}), ON_ARM64({8, 472}, {9, 344})),
    [LAYOUT_PLACE(CLR_THREAD_CONTEXT)] = OFFSET("Thread.m_alloc_context", EVERYWHERE({8, 88})),
    [LAYOUT_PLACE(CLR_THREAD_LOCALS)] =
        PUBLISHED("Thread.RuntimeThreadLocals", EVERYWHERE({9, 32})),
    [LAYOUT_PLACE(CLR_LOCALS_CONTEXT)] =
        PUBLISHED("EEAllocContext.GCAllocationContext", EVERYWHERE({9, 0}, {10, 8})),
    [LAYOUT_PLACE(CLR_THREAD_LAST_THROWN)] =
        PUBLISHED("Thread.LastThrownObject", ON_LINUX({8, 464}, {9, 336}),
                  ON_WINDOWS({8, 480}, {9, 344}), ON_ARM64({8, 504}, {9, 376})),
    [LAYOUT_PLACE(CLR_THREAD_EXCEPTIONS)] =
        PUBLISHED("Thread.ExceptionTracker", ON_LINUX({8, 480}, {9, 352}),
                  ON_WINDOWS({8, 496}, {9, 360}), ON_ARM64({8, 520}, {9, 392})),
    [LAYOUT_PLACE(CLR_EXCEPTION_PREVIOUS)] =
        PUBLISHED("ExceptionInfo.PreviousNestedInfo", ON_LINUX({8, 8}, {9, 0}),
                  ON_WINDOWS({8, 24}, {9, 0}), ARM64_TOO),
    [LAYOUT_PLACE(CLR_EXCEPTION_HANDLE)] =
        PUBLISHED("ExceptionInfo.ThrownObject", ON_LINUX({8, 64}, {9, 8}),
                  ON_WINDOWS({8, 72}, {9, 8}), ARM64_TOO),
    [LAYOUT_PLACE(CLR_EXCEPTION_RECORD)] =
        RENAMED("ExceptionInfo.m_ptrs.ExceptionRecord", "ExceptionInfo.ExceptionRecord",
                ON_LINUX({8, 40}, {9, 16}), ON_WINDOWS({8, 56}, {9, 16}), ARM64_TOO),
    [LAYOUT_PLACE(CLR_THREAD_HIJACKED_SLOT)] =
        OFFSET("Thread.m_ppvHJRetAddrPtr", ON_LINUX({8, 288}, {9, 160}),
               ON_WINDOWS({8, 304}, {9, 168}), ON_ARM64({8, 328}, {9, 200})),
    [LAYOUT_PLACE(CLR_THREAD_HIJACKED_RETURN)] =
        OFFSET("Thread.m_pvHJRetAddr", ON_LINUX({8, 280}, {9, 152}), ON_WINDOWS({8, 296}, {9, 160}),
               ON_ARM64({8, 320}, {9, 192})),

    [LAYOUT_PLACE(CLR_DOMAIN_ASSEMBLIES)] = RENAMED(
        "AppDomain.DomainAssemblyList", "AppDomain.AssemblyList",
        ON_LINUX({8, 2544}, {9, 1824}, {10, 576}), ON_WINDOWS({8, 1208}, {9, 776}, {10, 408}),
        ON_ARM64({8, 2656}, {9, 1912}, {10, 576})),
    [LAYOUT_PLACE(CLR_LIST_COUNT)] = PUBLISHED("ArrayListBase.Count", EVERYWHERE({8, 0})),
    [LAYOUT_PLACE(CLR_LIST_FIRST_BLOCK)] =
        PUBLISHED("ArrayListBase.FirstBlock", EVERYWHERE({8, 8})),
    [LAYOUT_PLACE(CLR_LIST_BLOCK_ENTRIES)] =
        PUBLISHED("ArrayListBlock.ArrayStart", EVERYWHERE({8, 16})),
    [LAYOUT_PLACE(CLR_ENTRY_ASSEMBLY)] = OFFSET("DomainAssembly.m_pAssembly", EVERYWHERE({8, 0})),
    // Only .NET 6 needs the rows that have no default.
    [LAYOUT_PLACE(CLR_ASSEMBLY_ALLOCATOR)] = OFFSET("Assembly.m_pLoaderAllocator", ),
    [LAYOUT_PLACE(CLR_MODULE_ASSEMBLY)] = OFFSET("Module.m_pAssembly", ),
    [LAYOUT_PLACE(CLR_HASH_BUCKET_COUNT)] = OFFSET("EETypeHashTable.m_cWarmBuckets", ),
    [LAYOUT_PLACE(CLR_ASSEMBLY_MODULE)] =
        PUBLISHED("Assembly.Module", EVERYWHERE({8, 24}, {9, 16})),
    [LAYOUT_PLACE(CLR_MODULE_BASE)] =
        PUBLISHED("Module.Base", ON_LINUX({9, 288}, {10, 224}), ON_WINDOWS({9, 192}, {10, 200}),
                  ON_ARM64({9, 296}, {10, 224})),
    [LAYOUT_PLACE(CLR_MODULE_FILE)] = PUBLISHED(
        "Module.PEAssembly", ON_LINUX({8, 272}, {9, 280}, {10, 216}),
        ON_WINDOWS({8, 176}, {9, 184}, {10, 192}), ON_ARM64({8, 280}, {9, 288}, {10, 216})),
    [LAYOUT_PLACE(CLR_FILE_IMAGE)] = PUBLISHED("PEAssembly.PEImage", EVERYWHERE({8, 8})),
    [LAYOUT_PLACE(CLR_IMAGE_LAYOUT)] =
        PUBLISHED("PEImage.LoadedImageLayout", EVERYWHERE({8, 120}, {10, 128})),
    [LAYOUT_PLACE(CLR_LAYOUT_BASE)] = PUBLISHED("PEImageLayout.Base", EVERYWHERE({8, 8})),
    [LAYOUT_PLACE(CLR_MODULE_NAME)] =
        RENAMED("Module.m_pSimpleName", "Module.SimpleName", ON_LINUX({8, 264}, {10, 192}),
                ON_WINDOWS({8, 168}), ON_ARM64({8, 272}, {10, 192})),
    [LAYOUT_PLACE(CLR_MODULE_ALLOCATOR)] =
        PUBLISHED("Module.LoaderAllocator", ON_LINUX({8, 248}, {10, 176}), ON_WINDOWS({8, 152}),
                  ON_ARM64({8, 256}, {10, 176})),
    [LAYOUT_PLACE(CLR_MODULE_DYNAMIC_METADATA)] = PUBLISHED(
        "Module.DynamicMetadata", ON_LINUX({8, 1688}, {9, 1120}, {10, 840}),
        ON_WINDOWS({8, 1016}, {9, 736}, {10, 744}), ON_ARM64({8, 1744}, {9, 1152}, {10, 840})),
    [LAYOUT_PLACE(CLR_DYNAMIC_METADATA_BYTES)] =
        PUBLISHED("DynamicMetadata.Data", EVERYWHERE({9, 4})),
    [LAYOUT_PLACE(CLR_MODULE_TYPE_REFERENCES)] =
        PUBLISHED("Module.TypeRefToMethodTableMap", EVERYWHERE({8, 8})),
    [LAYOUT_PLACE(CLR_MODULE_TYPES)] = PUBLISHED(
        "Module.TypeDefToMethodTableMap", ON_LINUX({8, 752}, {9, 624}, {10, 416}),
        ON_WINDOWS({8, 368}, {9, 336}, {10, 344}), ON_ARM64({8, 784}, {9, 648}, {10, 416})),
    [LAYOUT_PLACE(CLR_MODULE_METHODS)] = PUBLISHED(
        "Module.MethodDefToDescMap", ON_LINUX({8, 784}, {9, 656}, {10, 448}),
        ON_WINDOWS({8, 400}, {9, 368}, {10, 376}), ON_ARM64({8, 816}, {9, 680}, {10, 448})),
    [LAYOUT_PLACE(CLR_MODULE_FIELDS)] =
        PUBLISHED("Module.FieldDefToDescMap", ON_LINUX({8, 816}, {9, 720}, {10, 512}),
                  ON_WINDOWS({8, 432}, {10, 440}), ON_ARM64({8, 848}, {9, 744}, {10, 512})),
    [LAYOUT_PLACE(CLR_MODULE_INSTANTIATIONS)] = PUBLISHED(
        "Module.AvailableTypeParams", ON_LINUX({8, 968}, {9, 808}, {10, 600}),
        ON_WINDOWS({8, 584}, {9, 520}, {10, 528}), ON_ARM64({8, 1000}, {9, 832}, {10, 600})),
    [LAYOUT_PLACE(CLR_HASH_BUCKETS)] = PUBLISHED("EETypeHashTable.Buckets", EVERYWHERE({8, 16})),
    [LAYOUT_PLACE(CLR_ALLOCATOR_HANDLE)] = RENAMED(
        "LoaderAllocator.m_hLoaderAllocatorObjectHandle", "LoaderAllocator.ObjectHandle",
        ON_LINUX({8, 976}, {9, 1128}, {10, 752}), ON_WINDOWS({8, 880}, {9, 1032}, {10, 752}),
        ON_ARM64({8, 984}, {9, 1136}, {10, 752})),
    [LAYOUT_PLACE(CLR_ALLOCATOR_COLD_HEAP)] = PUBLISHED(
        "LoaderAllocator.LowFrequencyHeap", ON_LINUX({8, 912}, {9, 1056}, {10, 688}),
        ON_WINDOWS({8, 816}, {9, 960}, {10, 688}), ON_ARM64({8, 920}, {9, 1064}, {10, 688})),
    [LAYOUT_PLACE(CLR_ALLOCATOR_HOT_HEAP)] = PUBLISHED(
        "LoaderAllocator.HighFrequencyHeap", ON_LINUX({8, 920}, {9, 1064}, {10, 696}),
        ON_WINDOWS({8, 824}, {9, 968}, {10, 696}), ON_ARM64({8, 928}, {9, 1072}, {10, 696})),
    // On .NET 8, statics are in the heap of high frequency.
    [LAYOUT_PLACE(CLR_ALLOCATOR_STATICS_HEAP)] =
        RENAMED("LoaderAllocator.m_pStaticsHeap", "LoaderAllocator.StaticsHeap",
                ON_LINUX({8, 920}, {9, 1072}, {10, 704}), ON_WINDOWS({8, 824}, {9, 976}, {10, 704}),
                ON_ARM64({8, 928}, {9, 1080}, {10, 704})),
    [LAYOUT_PLACE(CLR_ALLOCATOR_STUB_HEAP)] =
        RENAMED("LoaderAllocator.StubHeap", "LoaderAllocator.ExecutableHeap",
                ON_LINUX({8, 928}, {9, 1080}, {10, 712}), ON_WINDOWS({8, 832}, {9, 984}, {10, 712}),
                ON_ARM64({8, 936}, {9, 1088}, {10, 712})),
    [LAYOUT_PLACE(CLR_ALLOCATOR_FIXUP_HEAP)] = RENAMED(
        "LoaderAllocator.m_pFixupPrecodeHeap", "LoaderAllocator.FixupPrecodeHeap",
        ON_LINUX({8, 960}, {9, 1112}, {10, 736}), ON_WINDOWS({8, 864}, {9, 1016}, {10, 736}),
        ON_ARM64({8, 968}, {9, 1120}, {10, 736})),
    [LAYOUT_PLACE(CLR_ALLOCATOR_PRECODE_HEAP)] = RENAMED(
        "LoaderAllocator.m_pNewStubPrecodeHeap", "LoaderAllocator.NewStubPrecodeHeap",
        ON_LINUX({8, 968}, {9, 1120}, {10, 744}), ON_WINDOWS({8, 872}, {9, 1024}, {10, 744}),
        ON_ARM64({8, 976}, {9, 1128}, {10, 744})),
    [LAYOUT_PLACE(CLR_HEAP_FIRST_BLOCK)] =
        RENAMED("LoaderHeap.m_pFirstBlock", "LoaderHeap.FirstBlock", EVERYWHERE({8, 8})),
    [LAYOUT_PLACE(CLR_FILE_BINDER)] = PUBLISHED("PEAssembly.AssemblyBinder", EVERYWHERE({8, 64})),
    [LAYOUT_PLACE(CLR_FILE_BOUND)] = OFFSET("PEAssembly.m_pHostAssembly", EVERYWHERE({8, 56})),
    [LAYOUT_PLACE(CLR_BOUND_BINDER)] =
        OFFSET("BINDER_SPACE::Assembly.m_pBinder", EVERYWHERE({8, 32})),
    [LAYOUT_PLACE(CLR_BINDER_CONTEXT)] =
        PUBLISHED("AssemblyBinder.AssemblyLoadContext", EVERYWHERE({8, 224})),

    [LAYOUT_PLACE(CLR_TYPE_FLAGS)] = PUBLISHED("MethodTable.MTFlags", EVERYWHERE({8, 0})),
    [LAYOUT_PLACE(CLR_TYPE_BASE_SIZE)] = PUBLISHED("MethodTable.BaseSize", EVERYWHERE({8, 4})),
    [LAYOUT_PLACE(CLR_TYPE_MORE_FLAGS)] = PUBLISHED("MethodTable.MTFlags2", EVERYWHERE({8, 8})),
    [LAYOUT_PLACE(CLR_TYPE_VIRTUALS)] = PUBLISHED("MethodTable.NumVirtuals", EVERYWHERE({8, 12})),
    [LAYOUT_PLACE(CLR_TYPE_PARENT)] =
        PUBLISHED("MethodTable.ParentMethodTable", EVERYWHERE({8, 16})),
    [LAYOUT_PLACE(CLR_TYPE_MODULE)] = PUBLISHED("MethodTable.Module", EVERYWHERE({8, 24})),
    [LAYOUT_PLACE(CLR_TYPE_AUXILIARY)] =
        PUBLISHED("MethodTable.AuxiliaryData", EVERYWHERE({8, 32})),
    [LAYOUT_PLACE(CLR_AUXILIARY_MODULE)] =
        PUBLISHED("MethodTableAuxiliaryData.LoaderModule", EVERYWHERE({9, 8})),
    [LAYOUT_PLACE(CLR_TYPE_CLASS)] = PUBLISHED("MethodTable.EEClassOrCanonMT", EVERYWHERE({8, 40})),
    [LAYOUT_PLACE(CLR_TYPE_ARGUMENTS)] = PUBLISHED("MethodTable.PerInstInfo", EVERYWHERE({8, 48})),
    [LAYOUT_PLACE(CLR_TYPE_ROW_SHIFT)] =
        NUMBER("MethodTable.MTFlags2 shift of the row", EVERYWHERE({8, 16}, {9, 8})),
    [LAYOUT_PLACE(CLR_FLAG_COLLECTIBLE)] =
        NUMBER("MethodTable flag Collectible", EVERYWHERE({8, 0x10000000}, {9, 0x00200000})),
    [LAYOUT_PLACE(CLR_CLASS_TYPE)] = PUBLISHED("EEClass.MethodTable", EVERYWHERE({8, 16})),
    [LAYOUT_PLACE(CLR_CLASS_INSTANCE_COUNT)] =
        PUBLISHED("EEClass.NumInstanceFields", ON_LINUX({9, 50}), ON_WINDOWS({9, 66}), ARM64_TOO),
    [LAYOUT_PLACE(CLR_CLASS_STATIC_COUNT)] =
        PUBLISHED("EEClass.NumStaticFields", ON_LINUX({9, 54}), ON_WINDOWS({9, 70}), ARM64_TOO),
    [LAYOUT_PLACE(CLR_CLASS_COUNTS_PLACE)] =
        OFFSET("EEClass.m_cbFixedEEClassFields", ON_LINUX({8, 50}), ON_WINDOWS({8, 66}), ARM64_TOO),
};

const struct layout_section clr_vm_rows = {specs, ARRAY_SIZE(specs)};
