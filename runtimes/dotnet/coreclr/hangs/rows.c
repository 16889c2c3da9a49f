#include "runtimes/dotnet/coreclr/hangs/rows.h"

#include "runtimes/dotnet/coreclr/vm/row_specs.h"

static const struct layout_spec specs[] = {
    [LAYOUT_PLACE(CLR_THREAD_IS_UNHANDLED)] = RENAMED(
        "Thread.m_ltoIsUnhandled", "Thread.LastThrownObjectIsUnhandled",
        ON_LINUX({8, 472}, {9, 344}), ON_WINDOWS({8, 488}, {9, 352}), ON_ARM64({8, 512}, {9, 384})),

    [LAYOUT_PLACE(CLR_EXCEPTION_MESSAGE)] = PUBLISHED("Exception._message", EVERYWHERE({8, 16})),
    [LAYOUT_PLACE(CLR_EXCEPTION_INNER)] =
        PUBLISHED("Exception._innerException", EVERYWHERE({8, 32})),
    [LAYOUT_PLACE(CLR_EXCEPTION_TRACE)] = PUBLISHED("Exception._stackTrace", EVERYWHERE({8, 48})),

    [LAYOUT_PLACE(CLR_SYNC_ENTRY_OBJECT)] =
        RENAMED("SyncTableEntry.m_Object", "SyncTableEntry.Object", EVERYWHERE({8, 8})),
    // A SyncBlock begins with its AwareLock.
    [LAYOUT_PLACE(CLR_LOCK_STATE)] = OFFSET("AwareLock.m_lockState", EVERYWHERE({8, 0})),
    [LAYOUT_PLACE(CLR_LOCK_ENTRIES)] = OFFSET("AwareLock.m_Recursion", EVERYWHERE({8, 4})),
    [LAYOUT_PLACE(CLR_LOCK_HOLDER)] = OFFSET("AwareLock.m_HoldingThread", EVERYWHERE({8, 8})),
    [LAYOUT_PLACE(CLR_LOCK_HOLDER_MANAGED_ID)] =
        OFFSET("AwareLock.m_HoldingThreadId", EVERYWHERE({10, 8})),
    [LAYOUT_PLACE(CLR_LOCK_HOLDER_ID)] =
        OFFSET("AwareLock.m_HoldingOSThreadId", EVERYWHERE({8, 16})),
    [LAYOUT_PLACE(CLR_LOCK_INDEX)] = OFFSET("AwareLock.m_dwSyncIndex", EVERYWHERE({8, 28})),

    // From .NET 11 on, it has a handle of a Lock instead.
    [LAYOUT_PLACE(CLR_SYNC_CACHE)] = GLOBAL("SyncBlockCache"),
    [LAYOUT_PLACE(CLR_SYNC_CACHE_END)] = PUBLISHED("SyncBlockCache.FreeSyncTableIndex", ),
    [LAYOUT_PLACE(CLR_SYNC_BLOCK_LOCK)] = PUBLISHED("SyncBlock.Lock", ),
    [LAYOUT_PLACE(CLR_SYNC_BLOCK_THIN_LOCK)] = PUBLISHED("SyncBlock.ThinLock", ),

    // The runtime does not publish the layouts of these records, so they are searched.
    [LAYOUT_PLACE(CLR_HANDLE_EXTENT)] =
        NUMBER("bytes to search of a handle's object", ON_LINUX({8, 1024}), ARM64_TOO),
    [LAYOUT_PLACE(CLR_MUTEX_EXTENT)] =
        NUMBER("bytes to search of CSynchData", ON_LINUX({8, 80}), ARM64_TOO),
    [LAYOUT_PLACE(CLR_MUTEX_LINKS_SIZE)] =
        NUMBER("bytes of links that begin CSynchData", ON_LINUX({8, 16}), ARM64_TOO),
};

const struct layout_section clr_hangs_rows = {specs, ARRAY_SIZE(specs)};
