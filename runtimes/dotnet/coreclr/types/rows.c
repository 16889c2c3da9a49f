#include "runtimes/dotnet/coreclr/types/rows.h"

#include "runtimes/dotnet/coreclr/vm/row_specs.h"

static const struct layout_spec specs[] = {
    [LAYOUT_PLACE(CLR_THREAD_STATICS)] =
        PUBLISHED("Thread.ThreadLocalDataPtr", ON_LINUX({8, 1080}, {9, 928}, {10, 568}),
                  ON_WINDOWS({8, 1120}, {9, 960}, {10, 592})),
    [LAYOUT_PLACE(CLR_THREAD_STATICS_ARRAY)] =
        PUBLISHED("ThreadLocalData.NonCollectibleTlsArrayData", BOTH({9, 8})),
    [LAYOUT_PLACE(CLR_INDICES_BEFORE_ARRAY)] =
        NUMBER("NumberOfTlsOffsetsNotUsedInNoncollectibleArray", BOTH({9, 2})),

    [LAYOUT_PLACE(CLR_MODULE_STATICS)] =
        OFFSET("Module.m_ModuleID", ON_LINUX({8, 1224}), ON_WINDOWS({8, 744})),
    [LAYOUT_PLACE(CLR_MODULE_INDEX)] =
        OFFSET("Module.m_ModuleIndex", ON_LINUX({8, 1232}), ON_WINDOWS({8, 752})),
    [LAYOUT_PLACE(CLR_CLASS_OPTIONS)] = OFFSET("EEClass.m_rpOptionalFields", BOTH({8, 8})),
    [LAYOUT_PLACE(CLR_OPTIONS_ENTRY_INDEX)] =
        OFFSET("EEClassOptionalFields.m_cbModuleDynamicID", ON_LINUX({8, 16}), ON_WINDOWS({8, 40})),
    [LAYOUT_PLACE(CLR_GENERIC_ENTRY_INDEX)] =
        OFFSET("GenericsStaticsInfo.m_DynamicTypeID", BOTH({8, 8})),
    [LAYOUT_PLACE(CLR_ENTRY_PRIMITIVES)] =
        OFFSET("DomainLocalModule::NormalDynamicEntry.m_pDataBlob", BOTH({8, 8})),
    [LAYOUT_PLACE(CLR_LOADER_SLOTS)] = OFFSET("LoaderAllocatorObject.m_pSlots", BOTH({8, 16})),

    [LAYOUT_PLACE(CLR_TYPE_INTERFACE_COUNT)] =
        PUBLISHED("MethodTable.NumInterfaces", BOTH({8, 14})),
    [LAYOUT_PLACE(CLR_TYPE_INTERFACES)] = OFFSET("MethodTable.m_pInterfaceMap", BOTH({8, 56})),
    [LAYOUT_PLACE(CLR_DESCRIPTION_ARGUMENT)] =
        PUBLISHED("ParamTypeDesc.TypeArg", BOTH({8, 8}, {9, 16})),
    [LAYOUT_PLACE(CLR_CLASS_FIELDS)] = PUBLISHED("EEClass.FieldDescList", BOTH({8, 24})),
    [LAYOUT_PLACE(CLR_CLASS_ELEMENT)] =
        PUBLISHED("EEClass.InternalCorElementType", ON_LINUX({8, 48}), ON_WINDOWS({8, 64})),
    [LAYOUT_PLACE(CLR_CLASS_PADDING)] =
        RENAMED("EEClass.m_cbBaseSizePadding", "EEClass.BaseSizePadding",
                ON_LINUX({8, 51}, {9, 49}), ON_WINDOWS({8, 67}, {9, 65})),
};

const struct layout_section clr_types_rows = {specs, ARRAY_SIZE(specs)};
