#include "runtimes/dotnet/coreclr/hangs/rows.h"

#include "runtimes/dotnet/coreclr/vm/row_specs.h"

static const struct layout_spec specs[] = {
    [LAYOUT_PLACE(CLR_THREAD_IS_UNHANDLED)] = OFFSET("Thread.m_ltoIsUnhandled", {8, 472}, {9, 344}),

    [LAYOUT_PLACE(CLR_EXCEPTION_MESSAGE)] = PUBLISHED("Exception._message", {8, 16}),
    [LAYOUT_PLACE(CLR_EXCEPTION_INNER)] = PUBLISHED("Exception._innerException", {8, 32}),
    [LAYOUT_PLACE(CLR_EXCEPTION_TRACE)] = PUBLISHED("Exception._stackTrace", {8, 48}),
};

const struct layout_section clr_hangs_rows = {specs, ARRAY_SIZE(specs)};
