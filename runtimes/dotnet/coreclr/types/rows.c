#include "runtimes/dotnet/coreclr/types/rows.h"

#include "runtimes/dotnet/coreclr/vm/row_specs.h"

static const struct layout_spec specs[] = {
    [LAYOUT_PLACE(CLR_THREAD_STATICS)] =
        PUBLISHED("Thread.ThreadLocalDataPtr", {8, 1080}, {9, 928}, {10, 568}),
    [LAYOUT_PLACE(CLR_THREAD_STATICS_ARRAY)] =
        PUBLISHED("ThreadLocalData.NonCollectibleTlsArrayData", {9, 8}),
    [LAYOUT_PLACE(CLR_INDICES_BEFORE_ARRAY)] =
        NUMBER("NumberOfTlsOffsetsNotUsedInNoncollectibleArray", {9, 2}),

    [LAYOUT_PLACE(CLR_MODULE_STATICS)] = OFFSET("Module.m_ModuleID", {8, 1224}),
    [LAYOUT_PLACE(CLR_MODULE_INDEX)] = OFFSET("Module.m_ModuleIndex", {8, 1232}),
    [LAYOUT_PLACE(CLR_CLASS_OPTIONS)] = OFFSET("EEClass.m_rpOptionalFields", {8, 8}),
    [LAYOUT_PLACE(CLR_OPTIONS_ENTRY_INDEX)] =
        OFFSET("EEClassOptionalFields.m_cbModuleDynamicID", {8, 16}),
    [LAYOUT_PLACE(CLR_GENERIC_ENTRY_INDEX)] = OFFSET("GenericsStaticsInfo.m_DynamicTypeID", {8, 8}),
    [LAYOUT_PLACE(CLR_ENTRY_PRIMITIVES)] =
        OFFSET("DomainLocalModule::NormalDynamicEntry.m_pDataBlob", {8, 8}),
    [LAYOUT_PLACE(CLR_LOADER_SLOTS)] = OFFSET("LoaderAllocatorObject.m_pSlots", {8, 16}),

    [LAYOUT_PLACE(CLR_TYPE_INTERFACE_COUNT)] = PUBLISHED("MethodTable.NumInterfaces", {8, 14}),
    [LAYOUT_PLACE(CLR_TYPE_INTERFACES)] = OFFSET("MethodTable.m_pInterfaceMap", {8, 56}),
    [LAYOUT_PLACE(CLR_DESCRIPTION_ARGUMENT)] = PUBLISHED("ParamTypeDesc.TypeArg", {8, 8}, {9, 16}),
    [LAYOUT_PLACE(CLR_CLASS_FIELDS)] = PUBLISHED("EEClass.FieldDescList", {8, 24}),
    [LAYOUT_PLACE(CLR_CLASS_ELEMENT)] = PUBLISHED("EEClass.InternalCorElementType", {8, 48}),
    [LAYOUT_PLACE(CLR_CLASS_PADDING)] = OFFSET("EEClass.m_cbBaseSizePadding", {8, 51}, {9, 49}),
};

const struct layout_section clr_types_rows = {specs, ARRAY_SIZE(specs)};
