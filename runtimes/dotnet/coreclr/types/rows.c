#include "runtimes/dotnet/coreclr/types/rows.h"

#include "runtimes/dotnet/coreclr/vm/row_specs.h"

static const struct layout_spec specs[] = {
    [LAYOUT_PLACE(CLR_THREAD_STATICS)] = PUBLISHED(
        "Thread.ThreadLocalDataPtr", ON_LINUX({8, 1080}, {9, 928}, {10, 568}),
        ON_WINDOWS({8, 1120}, {9, 960}, {10, 592}), ON_ARM64({8, 1120}, {9, 968}, {10, 608})),
    [LAYOUT_PLACE(CLR_THREAD_STATICS_ARRAY)] =
        PUBLISHED("ThreadLocalData.NonCollectibleTlsArrayData", EVERYWHERE({9, 8})),
    [LAYOUT_PLACE(CLR_INDICES_BEFORE_ARRAY)] =
        NUMBER("NumberOfTlsOffsetsNotUsedInNoncollectibleArray", EVERYWHERE({9, 2})),

    [LAYOUT_PLACE(CLR_MODULE_STATICS)] =
        OFFSET("Module.m_ModuleID", ON_LINUX({8, 1224}), ON_WINDOWS({8, 744}), ON_ARM64({8, 1264})),
    [LAYOUT_PLACE(CLR_MODULE_INDEX)] = OFFSET("Module.m_ModuleIndex", ON_LINUX({8, 1232}),
                                              ON_WINDOWS({8, 752}), ON_ARM64({8, 1272})),
    [LAYOUT_PLACE(CLR_CLASS_OPTIONS)] = OFFSET("EEClass.m_rpOptionalFields", EVERYWHERE({8, 8})),
    [LAYOUT_PLACE(CLR_OPTIONS_ENTRY_INDEX)] =
        OFFSET("EEClassOptionalFields.m_cbModuleDynamicID", ON_LINUX({8, 16}), ON_WINDOWS({8, 40}),
               ARM64_TOO),
    [LAYOUT_PLACE(CLR_GENERIC_ENTRY_INDEX)] =
        OFFSET("GenericsStaticsInfo.m_DynamicTypeID", EVERYWHERE({8, 8})),
    [LAYOUT_PLACE(CLR_ENTRY_PRIMITIVES)] =
        OFFSET("DomainLocalModule::NormalDynamicEntry.m_pDataBlob", EVERYWHERE({8, 8})),
    [LAYOUT_PLACE(CLR_LOADER_SLOTS)] =
        OFFSET("LoaderAllocatorObject.m_pSlots", EVERYWHERE({8, 16})),

    [LAYOUT_PLACE(CLR_TYPE_INTERFACE_COUNT)] =
        PUBLISHED("MethodTable.NumInterfaces", EVERYWHERE({8, 14})),
    [LAYOUT_PLACE(CLR_TYPE_INTERFACES)] =
        OFFSET("MethodTable.m_pInterfaceMap", EVERYWHERE({8, 56})),
    [LAYOUT_PLACE(CLR_DESCRIPTION_ARGUMENT)] =
        PUBLISHED("ParamTypeDesc.TypeArg", EVERYWHERE({8, 8}, {9, 16})),
    [LAYOUT_PLACE(CLR_CLASS_FIELDS)] = PUBLISHED("EEClass.FieldDescList", EVERYWHERE({8, 24})),
    [LAYOUT_PLACE(CLR_CLASS_ELEMENT)] = PUBLISHED(
        "EEClass.InternalCorElementType", ON_LINUX({8, 48}), ON_WINDOWS({8, 64}), ARM64_TOO),
    [LAYOUT_PLACE(CLR_CLASS_PADDING)] =
        RENAMED("EEClass.m_cbBaseSizePadding", "EEClass.BaseSizePadding",
                ON_LINUX({8, 51}, {9, 49}), ON_WINDOWS({8, 67}, {9, 65}), ARM64_TOO),
};

const struct layout_section clr_types_rows = {specs, ARRAY_SIZE(specs)};
