#include "runtimes/dotnet/coreclr/hangs/rows.h"

#include "runtimes/dotnet/coreclr/vm/row_specs.h"

static const struct layout_spec specs[] = {
    [LAYOUT_PLACE(CLR_THREAD_IS_UNHANDLED)] = OFFSET(
        "Thread.m_ltoIsUnhandled", ON_LINUX({8, 472}, {9, 344}), ON_WINDOWS({8, 488}, {9, 352})),

    [LAYOUT_PLACE(CLR_EXCEPTION_MESSAGE)] = PUBLISHED("Exception._message", BOTH({8, 16})),
    [LAYOUT_PLACE(CLR_EXCEPTION_INNER)] = PUBLISHED("Exception._innerException", BOTH({8, 32})),
    [LAYOUT_PLACE(CLR_EXCEPTION_TRACE)] = PUBLISHED("Exception._stackTrace", BOTH({8, 48})),

    [LAYOUT_PLACE(CLR_SYNC_ENTRY_OBJECT)] = OFFSET("SyncTableEntry.m_Object", BOTH({8, 8})),
    // A SyncBlock begins with its AwareLock.
    [LAYOUT_PLACE(CLR_LOCK_STATE)] = OFFSET("AwareLock.m_lockState", BOTH({8, 0})),
    [LAYOUT_PLACE(CLR_LOCK_ENTRIES)] = OFFSET("AwareLock.m_Recursion", BOTH({8, 4})),
    [LAYOUT_PLACE(CLR_LOCK_HOLDER)] = OFFSET("AwareLock.m_HoldingThread", BOTH({8, 8})),
    [LAYOUT_PLACE(CLR_LOCK_HOLDER_MANAGED_ID)] =
        OFFSET("AwareLock.m_HoldingThreadId", BOTH({10, 8})),
    [LAYOUT_PLACE(CLR_LOCK_HOLDER_ID)] = OFFSET("AwareLock.m_HoldingOSThreadId", BOTH({8, 16})),
    [LAYOUT_PLACE(CLR_LOCK_INDEX)] = OFFSET("AwareLock.m_dwSyncIndex", BOTH({8, 28})),

    // The runtime does not publish the layouts of these records, so they are searched.
    [LAYOUT_PLACE(CLR_HANDLE_EXTENT)] =
        NUMBER("bytes to search of a handle's object", ON_LINUX({8, 1024})),
    [LAYOUT_PLACE(CLR_MUTEX_EXTENT)] = NUMBER("bytes to search of CSynchData", ON_LINUX({8, 80})),
    [LAYOUT_PLACE(CLR_MUTEX_LINKS_SIZE)] =
        NUMBER("bytes of links that begin CSynchData", ON_LINUX({8, 16})),
};

const struct layout_section clr_hangs_rows = {specs, ARRAY_SIZE(specs)};
