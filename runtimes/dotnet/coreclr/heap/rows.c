#include "runtimes/dotnet/coreclr/heap/rows.h"

#include "runtimes/dotnet/coreclr/vm/row_specs.h"

static const struct layout_spec specs[] = {
    [LAYOUT_PLACE(CLR_THREAD_IS_COOPERATIVE)] =
        PUBLISHED("Thread.PreemptiveGCDisabled", EVERYWHERE({8, 12}, {9, 4})),
    [LAYOUT_PLACE(CLR_THREAD_FRAMES)] = PUBLISHED("Thread.Frame", EVERYWHERE({8, 16}, {9, 8})),
    [LAYOUT_PLACE(CLR_THREAD_EXTENT)] = NUMBER("bytes to search of Thread", EVERYWHERE({8, 2048})),
    [LAYOUT_PLACE(CLR_FRAME_NEXT)] = PUBLISHED("Frame.Next", EVERYWHERE({8, 8})),
    // Before .NET 10, a kind is the index of a vtable in g_dacTable. It is 0 where there is none.
    [LAYOUT_PLACE(CLR_KIND_CLASS_INIT_MARK)] =
        CONSTANT("kind of DebuggerClassInitMarkFrame", "DebuggerClassInitMarkFrameIdentifier",
                 ON_LINUX({8, 123}, {9, 125}, {10, 15}), ON_WINDOWS({8, 135}, {9, 137}, {10, 18}),
                 ARM64_TOO),
    [LAYOUT_PLACE(CLR_KIND_CATCH_MARK)] =
        CONSTANT("kind of DebuggerU2MCatchHandlerFrame", "DebuggerU2MCatchHandlerFrameIdentifier",
                 ON_LINUX({8, 126}, {9, 128}, {10, 17}), ON_WINDOWS({8, 138}, {9, 140}, {10, 20}),
                 ARM64_TOO),
    [LAYOUT_PLACE(CLR_KIND_HELPER)] =
        NUMBER("kind of HelperMethodFrame", ON_LINUX({8, 129}, {9, 131}, {10, 0}),
               ON_WINDOWS({8, 141}, {9, 143}, {10, 0}), ARM64_TOO),
    [LAYOUT_PLACE(CLR_KIND_SOFTWARE_EXCEPTION)] =
        CONSTANT("kind of SoftwareExceptionFrame", "SoftwareExceptionFrameIdentifier",
                 EVERYWHERE({8, 0}, {10, 5})),
    [LAYOUT_PLACE(CLR_KIND_FAULT)] = CONSTANT(
        "kind of FaultingExceptionFrame", "FaultingExceptionFrameIdentifier",
        ON_LINUX({8, 127}, {9, 129}, {10, 4}), ON_WINDOWS({8, 139}, {9, 141}, {10, 4}), ARM64_TOO),
    [LAYOUT_PLACE(CLR_KIND_REDIRECTED)] = CONSTANT(
        "kind of RedirectedThreadFrame", "RedirectedThreadFrameIdentifier",
        ON_LINUX({8, 142}, {9, 143}, {10, 3}), ON_WINDOWS({8, 154}, {9, 155}, {10, 3}), ARM64_TOO),
    [LAYOUT_PLACE(CLR_FAULT_CONTEXT)] =
        PUBLISHED("FaultingExceptionFrame.TargetContext", EVERYWHERE({8, 32})),
    [LAYOUT_PLACE(CLR_REDIRECTED_CONTEXT)] =
        PUBLISHED("ResumableFrame.TargetContextPtr", EVERYWHERE({8, 16})),
    [LAYOUT_PLACE(CLR_CONTEXT_REGISTERS)] =
        OFFSET("CONTEXT.Rax or X0", ON_X86_64({8, 120}), ON_ARM64({8, 8})),
    [LAYOUT_PLACE(CLR_HELPER_THREAD)] = OFFSET("HelperMethodFrame.m_pThread", EVERYWHERE({8, 32})),
    [LAYOUT_PLACE(CLR_HELPER_IS_FILLED)] =
        OFFSET("HelperMethodFrame.m_MachState._pRetAddr or _isValid", ON_LINUX({8, 160}),
               ON_WINDOWS({8, 192}), ON_ARM64({8, 240})),
    [LAYOUT_PLACE(CLR_HELPER_REGISTERS)] =
        OFFSET("HelperMethodFrame.m_MachState.m_Ptrs or ptrX19_X29", ON_LINUX({8, 112}),
               ON_WINDOWS({8, 128}), ON_ARM64({8, 136})),
    [LAYOUT_PLACE(CLR_SAVED_R12)] =
        OFFSET("CalleeSavedRegistersPointers.pR12", ON_LINUX({8, 0}), ON_WINDOWS({8, 32})),
    [LAYOUT_PLACE(CLR_SAVED_R13)] =
        OFFSET("CalleeSavedRegistersPointers.pR13", ON_LINUX({8, 8}), ON_WINDOWS({8, 40})),
    [LAYOUT_PLACE(CLR_SAVED_R14)] =
        OFFSET("CalleeSavedRegistersPointers.pR14", ON_LINUX({8, 16}), ON_WINDOWS({8, 48})),
    [LAYOUT_PLACE(CLR_SAVED_R15)] =
        OFFSET("CalleeSavedRegistersPointers.pR15", ON_LINUX({8, 24}), ON_WINDOWS({8, 56})),
    [LAYOUT_PLACE(CLR_SAVED_RBX)] =
        OFFSET("CalleeSavedRegistersPointers.pRbx", ON_LINUX({8, 32}), ON_WINDOWS({8, 16})),
    [LAYOUT_PLACE(CLR_SAVED_RBP)] =
        OFFSET("CalleeSavedRegistersPointers.pRbp", ON_LINUX({8, 40}), ON_WINDOWS({8, 24})),
    [LAYOUT_PLACE(CLR_SAVED_RDI)] = OFFSET("CalleeSavedRegistersPointers.pRdi", ON_WINDOWS({8, 0})),
    [LAYOUT_PLACE(CLR_SAVED_RSI)] = OFFSET("CalleeSavedRegistersPointers.pRsi", ON_WINDOWS({8, 8})),
    [LAYOUT_PLACE(CLR_HELPER_OBJECTS)] = OFFSET("HelperMethodFrame_1OBJ.gcPtrs", ON_LINUX({8, 232}),
                                                ON_WINDOWS({8, 216}), ON_ARM64({8, 264})),
    [LAYOUT_PLACE(CLR_HELPER_OBJECT_COUNT)] =
        OFFSET("HelperMethodFrame_PROTECTOBJ.m_numObjRefs", ON_LINUX({8, 240}),
               ON_WINDOWS({8, 224}), ON_ARM64({8, 272})),
    [LAYOUT_PLACE(CLR_SOFTWARE_EXCEPTION_REGISTERS)] =
        OFFSET("SoftwareExceptionFrame.m_ContextPointers.Rax or X19", ON_X86_64({10, 152}),
               ON_ARM64({10, 24})),
    [LAYOUT_PLACE(CLR_GC_FRAME_NEXT)] =
        RENAMED("GCFrame.m_Next", "GCFrame.Next", EVERYWHERE({8, 0})),
    [LAYOUT_PLACE(CLR_GC_FRAME_THREAD)] = OFFSET("GCFrame.m_pCurThread", EVERYWHERE({8, 8})),
    [LAYOUT_PLACE(CLR_GC_FRAME_SLOTS)] =
        RENAMED("GCFrame.m_pObjRefs", "GCFrame.ObjRefs", EVERYWHERE({8, 16})),
    [LAYOUT_PLACE(CLR_GC_FRAME_COUNT)] =
        RENAMED("GCFrame.m_numObjRefs", "GCFrame.NumObjRefs", EVERYWHERE({8, 24})),

    [LAYOUT_PLACE(CLR_SYNC_INDEX_DISTANCE)] =
        NUMBER("SyncBlockValueToObjectOffset", EVERYWHERE({8, 4})),
    [LAYOUT_PLACE(CLR_SYNC_ENTRY_SIZE)] = PUBLISHED("SyncTableEntry.!", EVERYWHERE({8, 16})),
    [LAYOUT_PLACE(CLR_SYNC_ENTRY_BLOCK)] =
        PUBLISHED("SyncTableEntry.SyncBlock", EVERYWHERE({8, 0})),
    [LAYOUT_PLACE(CLR_SYNC_BLOCK_INTEROP)] =
        OFFSET("SyncBlock.m_pInteropInfo", EVERYWHERE({8, 56})),
    [LAYOUT_PLACE(CLR_INTEROP_WRAPPERS)] =
        OFFSET("InteropSyncBlockInfo.m_managedObjectComWrapperMap", ON_LINUX({8, 160}),
               ON_WINDOWS({8, 88}), ON_ARM64({8, 168})),
    [LAYOUT_PLACE(CLR_DISPATCH_ALIGNMENT)] =
        NUMBER("DispatchAlignmentThisPtr", EVERYWHERE({8, 64})),
};

const struct layout_section clr_heap_rows = {specs, ARRAY_SIZE(specs)};
