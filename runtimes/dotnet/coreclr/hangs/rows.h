// These are the rows of CoreCLR's layout that this folder is the first to need.
#pragma once

#include "runtimes/dotnet/coreclr/vm/rows.h"

enum {
    CLR_THREAD_IS_UNHANDLED = CLR_HANGS_SECTION * LAYOUT_SECTION_ROWS,

    CLR_EXCEPTION_MESSAGE,
    CLR_EXCEPTION_INNER,
    CLR_EXCEPTION_TRACE,

    CLR_SYNC_ENTRY_OBJECT,
    CLR_LOCK_STATE,
    CLR_LOCK_ENTRIES,
    CLR_LOCK_HOLDER,
    CLR_LOCK_HOLDER_MANAGED_ID,
    CLR_LOCK_HOLDER_ID,
    CLR_LOCK_INDEX,

    CLR_SYNC_CACHE,
    CLR_SYNC_CACHE_END,
    CLR_SYNC_BLOCK_LOCK,
    CLR_SYNC_BLOCK_THIN_LOCK,

    CLR_HANDLE_EXTENT,
    CLR_MUTEX_EXTENT,
    CLR_MUTEX_LINKS_SIZE,
};

extern const struct layout_section clr_hangs_rows;
