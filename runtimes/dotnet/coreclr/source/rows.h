// These are the rows of CoreCLR's layout that this folder is the first to need.
#pragma once

#include "runtimes/dotnet/coreclr/vm/rows.h"

enum {
    CLR_HEADER_DEBUG_INFO = CLR_SOURCE_SECTION * LAYOUT_SECTION_ROWS,
    CLR_PATCHPOINT_SIZE,
    CLR_PATCHPOINT_LOCALS,
    CLR_BOUNDS_ARE_PACKED,
    CLR_FIRST_VECTOR_REGISTER,
    CLR_METHOD_ARGUMENTS,
    CLR_METHOD_ARGUMENT_COUNT,
};

extern const struct layout_section clr_source_rows;
