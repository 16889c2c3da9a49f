#include "runtimes/dotnet/coreclr/source/rows.h"

#include "runtimes/dotnet/coreclr/vm/row_specs.h"

static const struct layout_spec specs[] = {
    [LAYOUT_PLACE(CLR_HEADER_DEBUG_INFO)] =
        PUBLISHED("RealCodeHeader.DebugInfo", EVERYWHERE({8, 0})),
    [LAYOUT_PLACE(CLR_PATCHPOINT_SIZE)] =
        PUBLISHED("PatchpointInfo.!", EVERYWHERE({8, 32}, {10, 40})),
    [LAYOUT_PLACE(CLR_PATCHPOINT_LOCALS)] =
        PUBLISHED("PatchpointInfo.LocalCount", EVERYWHERE({8, 8}, {10, 16})),
    [LAYOUT_PLACE(CLR_BOUNDS_ARE_PACKED)] =
        NUMBER("debug info packs its bounds in bits", EVERYWHERE({8, 0}, {10, 1})),
    [LAYOUT_PLACE(CLR_FIRST_VECTOR_REGISTER)] = NUMBER(
        "debug info's number for xmm0 or v0", ON_X86_64({8, 16}, {10, 32}), ON_ARM64({8, 32})),
    [LAYOUT_PLACE(CLR_METHOD_ARGUMENTS)] =
        PUBLISHED("InstantiatedMethodDesc.PerInstInfo", EVERYWHERE({8, 16}, {9, 24})),
    [LAYOUT_PLACE(CLR_METHOD_ARGUMENT_COUNT)] =
        PUBLISHED("InstantiatedMethodDesc.NumGenericArgs", EVERYWHERE({8, 26}, {9, 34})),
};

const struct layout_section clr_source_rows = {specs, ARRAY_SIZE(specs)};
