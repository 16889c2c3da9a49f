// These are the rows of CoreCLR's layout that this folder is the first to need.
#pragma once

#include "runtimes/dotnet/coreclr/vm/rows.h"

enum {
    CLR_THREAD_STATICS = CLR_TYPES_SECTION * LAYOUT_SECTION_ROWS,
    CLR_THREAD_STATICS_ARRAY,
    CLR_INDICES_BEFORE_ARRAY,

    CLR_MODULE_STATICS,
    CLR_MODULE_INDEX,
    CLR_CLASS_OPTIONS,
    CLR_OPTIONS_ENTRY_INDEX,
    CLR_GENERIC_ENTRY_INDEX,
    CLR_ENTRY_PRIMITIVES,
    CLR_LOADER_SLOTS,

    CLR_TYPE_INTERFACE_COUNT,
    CLR_TYPE_INTERFACES,
    CLR_DESCRIPTION_ARGUMENT,
    CLR_CLASS_FIELDS,
    CLR_CLASS_ELEMENT,
    CLR_CLASS_PADDING,
};

extern const struct layout_section clr_types_rows;
