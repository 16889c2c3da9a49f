#include "runtimes/dotnet/coreclr/heap/rows.h"

#include "runtimes/dotnet/coreclr/vm/row_specs.h"

static const struct layout_spec specs[] = {
    [LAYOUT_PLACE(CLR_THREAD_LAST_THROWN)] =
        PUBLISHED("Thread.LastThrownObject", {8, 464}, {9, 336}),

    [LAYOUT_PLACE(CLR_THREAD_IS_COOPERATIVE)] =
        PUBLISHED("Thread.PreemptiveGCDisabled", {8, 12}, {9, 4}),
    [LAYOUT_PLACE(CLR_THREAD_FRAMES)] = PUBLISHED("Thread.Frame", {8, 16}, {9, 8}),
    [LAYOUT_PLACE(CLR_THREAD_EXTENT)] = NUMBER("bytes to search of Thread", {8, 2048}),
    [LAYOUT_PLACE(CLR_FRAME_NEXT)] = PUBLISHED("Frame.Next", {8, 8}),
    // Before .NET 10, a kind is the index of a vtable in g_dacTable. It is 0 where there is none.
    [LAYOUT_PLACE(CLR_KIND_CLASS_INIT_MARK)] =
        NUMBER("kind of DebuggerClassInitMarkFrame", {8, 123}, {9, 125}, {10, 15}),
    [LAYOUT_PLACE(CLR_KIND_CATCH_MARK)] =
        NUMBER("kind of DebuggerU2MCatchHandlerFrame", {8, 126}, {9, 128}, {10, 17}),
    [LAYOUT_PLACE(CLR_KIND_HELPER)] =
        NUMBER("kind of HelperMethodFrame", {8, 129}, {9, 131}, {10, 0}),
    [LAYOUT_PLACE(CLR_KIND_SOFTWARE_EXCEPTION)] =
        NUMBER("kind of SoftwareExceptionFrame", {8, 0}, {10, 5}),
    [LAYOUT_PLACE(CLR_KIND_FAULT)] =
        NUMBER("kind of FaultingExceptionFrame", {8, 127}, {9, 129}, {10, 4}),
    [LAYOUT_PLACE(CLR_KIND_REDIRECTED)] =
        NUMBER("kind of RedirectedThreadFrame", {8, 142}, {9, 143}, {10, 3}),
    [LAYOUT_PLACE(CLR_FAULT_CONTEXT)] = PUBLISHED("FaultingExceptionFrame.TargetContext", {8, 32}),
    [LAYOUT_PLACE(CLR_REDIRECTED_CONTEXT)] = PUBLISHED("ResumableFrame.TargetContextPtr", {8, 16}),
    [LAYOUT_PLACE(CLR_CONTEXT_REGISTERS)] = OFFSET("CONTEXT.Rax", {8, 120}),
    [LAYOUT_PLACE(CLR_HELPER_THREAD)] = OFFSET("HelperMethodFrame.m_pThread", {8, 32}),
    [LAYOUT_PLACE(CLR_HELPER_RETURN)] = OFFSET("HelperMethodFrame.m_MachState._pRetAddr", {8, 160}),
    [LAYOUT_PLACE(CLR_HELPER_REGISTERS)] = OFFSET("HelperMethodFrame.m_MachState.m_Ptrs", {8, 112}),
    [LAYOUT_PLACE(CLR_SAVED_R12)] = OFFSET("CalleeSavedRegistersPointers.pR12", {8, 0}),
    [LAYOUT_PLACE(CLR_SAVED_R13)] = OFFSET("CalleeSavedRegistersPointers.pR13", {8, 8}),
    [LAYOUT_PLACE(CLR_SAVED_R14)] = OFFSET("CalleeSavedRegistersPointers.pR14", {8, 16}),
    [LAYOUT_PLACE(CLR_SAVED_R15)] = OFFSET("CalleeSavedRegistersPointers.pR15", {8, 24}),
    [LAYOUT_PLACE(CLR_SAVED_RBX)] = OFFSET("CalleeSavedRegistersPointers.pRbx", {8, 32}),
    [LAYOUT_PLACE(CLR_SAVED_RBP)] = OFFSET("CalleeSavedRegistersPointers.pRbp", {8, 40}),
    [LAYOUT_PLACE(CLR_HELPER_OBJECTS)] = OFFSET("HelperMethodFrame_1OBJ.gcPtrs", {8, 232}),
    [LAYOUT_PLACE(CLR_HELPER_OBJECT_COUNT)] =
        OFFSET("HelperMethodFrame_PROTECTOBJ.m_numObjRefs", {8, 240}),
    [LAYOUT_PLACE(CLR_SOFTWARE_EXCEPTION_REGISTERS)] =
        OFFSET("SoftwareExceptionFrame.m_ContextPointers.Rax", {10, 152}),
    [LAYOUT_PLACE(CLR_GC_FRAME_NEXT)] = OFFSET("GCFrame.m_Next", {8, 0}),
    [LAYOUT_PLACE(CLR_GC_FRAME_THREAD)] = OFFSET("GCFrame.m_pCurThread", {8, 8}),
    [LAYOUT_PLACE(CLR_GC_FRAME_SLOTS)] = OFFSET("GCFrame.m_pObjRefs", {8, 16}),
    [LAYOUT_PLACE(CLR_GC_FRAME_COUNT)] = OFFSET("GCFrame.m_numObjRefs", {8, 24}),

    [LAYOUT_PLACE(CLR_SYNC_INDEX_DISTANCE)] = NUMBER("SyncBlockValueToObjectOffset", {8, 4}),
    [LAYOUT_PLACE(CLR_SYNC_ENTRY_SIZE)] = PUBLISHED("SyncTableEntry.!", {8, 16}),
    [LAYOUT_PLACE(CLR_SYNC_ENTRY_BLOCK)] = PUBLISHED("SyncTableEntry.SyncBlock", {8, 0}),
    [LAYOUT_PLACE(CLR_SYNC_BLOCK_INTEROP)] = OFFSET("SyncBlock.m_pInteropInfo", {8, 56}),
    [LAYOUT_PLACE(CLR_INTEROP_WRAPPERS)] =
        OFFSET("InteropSyncBlockInfo.m_managedObjectComWrapperMap", {8, 160}),
    [LAYOUT_PLACE(CLR_DISPATCH_ALIGNMENT)] = NUMBER("DispatchAlignmentThisPtr", {8, 64}),
};

const struct layout_section clr_heap_rows = {specs, ARRAY_SIZE(specs)};
