// These are the rows of CoreCLR's layout that this folder is the first to need.
#pragma once

#include "runtimes/dotnet/coreclr/vm/rows.h"

enum {
    CLR_THREAD_IS_UNHANDLED = CLR_HANGS_SECTION * LAYOUT_SECTION_ROWS,

    CLR_EXCEPTION_MESSAGE,
    CLR_EXCEPTION_INNER,
    CLR_EXCEPTION_TRACE,
};

extern const struct layout_section clr_hangs_rows;
