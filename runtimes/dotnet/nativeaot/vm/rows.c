// This table says where the Native AOT runtime keeps things. Defaults are by .NET version, and
// are the same on Linux and Windows, and nearly so on arm64.

#include "runtimes/dotnet/nativeaot/vm/rows.h"

#define PUBLISHED(NAME, KIND)                                                                      \
    {                                                                                              \
        .name = (NAME), .kind = (KIND), .published = { NAME }                                      \
    }
// The debug header publishes such a member by its name, and the contract descriptor by the key.
#define DESCRIBED(NAME, KEY)                                                                       \
    {                                                                                              \
        .name = (NAME), .kind = LAYOUT_OFFSET, .published = { NAME, KEY }                          \
    }
// Only the contract descriptor publishes such a member.
#define DESCRIBED_FROM_11(NAME, KEY, ...)                                                          \
    {                                                                                              \
        .name = (NAME), .kind = LAYOUT_OFFSET, .published = {KEY}, .native = (NAME), WINDOWS_TOO,  \
        ARM64_TOO, .defaults = {                                                                   \
            __VA_ARGS__                                                                            \
        }                                                                                          \
    }
// On arm64, a word for the signing of return addresses took the place of the member that went.
#define MOVED_IN_11(NAME, VALUE, VALUE_ON_11)                                                      \
    {                                                                                              \
        .name = (NAME), .kind = LAYOUT_OFFSET, .native = (NAME), WINDOWS_TOO,                      \
        ON_ARM64({8, (VALUE)}), .defaults = {                                                      \
            {8, (VALUE)},                                                                          \
            {11, (VALUE_ON_11)}                                                                    \
        }                                                                                          \
    }
#define SYMBOL(NAME)                                                                               \
    {                                                                                              \
        .name = (NAME), .kind = LAYOUT_ADDRESS, .native = (NAME)                                   \
    }
#define BY_VERSION(NAME, KIND, ...)                                                                \
    {                                                                                              \
        .name = (NAME), .kind = (KIND), WINDOWS_TOO, ARM64_TOO, .defaults = { __VA_ARGS__ }        \
    }

#define MEMBER(NAME, VALUE)                                                                        \
    {                                                                                              \
        .name = (NAME), .kind = LAYOUT_OFFSET, .native = (NAME), WINDOWS_TOO, ARM64_TOO,           \
        .defaults = {                                                                              \
            {8, (VALUE)}                                                                           \
        }                                                                                          \
    }

// A thread's record was renamed in .NET 9. A row has two keys, so the debug header's reader gives
// the older record the newer name.
#define THREAD(MEMBER, KEY)                                                                        \
    {                                                                                              \
        .name = "Thread." MEMBER, .kind = LAYOUT_OFFSET, .published = {                            \
            "RuntimeThreadLocals." MEMBER,                                                         \
            KEY                                                                                    \
        }                                                                                          \
    }

static const struct layout_spec specs[AOT_ROW_COUNT] = {
    [AOT_DEBUG_HEADER] = {.name = "DotNetRuntimeDebugHeader", .kind = LAYOUT_ADDRESS},
    [AOT_DESCRIPTOR] = {.name = "DotNetRuntimeContractDescriptor", .kind = LAYOUT_ADDRESS},
    [AOT_GC_VARIABLES] = PUBLISHED("g_gcDacGlobals", LAYOUT_ADDRESS),
    [AOT_RUNTIME_INSTANCE] = PUBLISHED("g_pTheRuntimeInstance", LAYOUT_ADDRESS),
    [AOT_THREAD_STORE] = {.name = "ThreadStore", .kind = LAYOUT_ADDRESS},
    [AOT_FREE_TYPE] = PUBLISHED("g_pFreeObjectEEType", LAYOUT_ADDRESS),
    [AOT_CRASH_RECORD] = {.name = "g_CrashInfoBuffer",
                          .kind = LAYOUT_ADDRESS,
                          .published = {"g_CrashInfoBuffer"},
                          .native = "g_CrashInfoBuffer"},
    [AOT_CRASH_RECORD_SIZE] = BY_VERSION("MAX_CRASHINFOBUFFER_SIZE", LAYOUT_SIZE, {8, 8192}),
    [AOT_MODULE_HEADER] = {.name = "ReadyToRunHeader", .kind = LAYOUT_ADDRESS},
    [AOT_VERSION_STRING] = {.name = "runtime version string", .kind = LAYOUT_ADDRESS},
    [AOT_PROCESSOR_COUNT] = SYMBOL("g_RhNumberOfProcessors"),

    [AOT_INSTANCE_THREAD_STORE] = PUBLISHED("RuntimeInstance.m_pThreadStore", LAYOUT_OFFSET),
    [AOT_INSTANCE_CODE] = DESCRIBED_FROM_11("RuntimeInstance.m_pvManagedCodeStartRange",
                                            "RuntimeInstance.ManagedCodeStartRange", {8, 32}),
    [AOT_INSTANCE_CODE_SIZE] = DESCRIBED_FROM_11("RuntimeInstance.m_cbManagedCodeRange",
                                                 "RuntimeInstance.ManagedCodeRangeSize", {8, 40}),
    [AOT_INSTANCE_TYPE_MANAGERS] = DESCRIBED_FROM_11("RuntimeInstance.m_TypeManagerList",
                                                     "RuntimeInstance.TypeManagerList", {8, 48}),
    [AOT_ENTRY_TYPE_MANAGER] = DESCRIBED_FROM_11("RuntimeInstance::TypeManagerEntry.m_pTypeManager",
                                                 "TypeManagerEntry.TypeManager", {8, 8}),
    [AOT_TYPE_MANAGER_HEADER] =
        DESCRIBED_FROM_11("TypeManager.m_pHeader", "TypeManager.Header", {8, 8}),
    [AOT_STORE_THREADS] = DESCRIBED("ThreadStore.m_ThreadList", "ThreadStore.FirstThreadLink"),
    [AOT_THREAD_NEXT] = THREAD("m_pNext", "Thread.LinkNext"),
    [AOT_THREAD_ID] = THREAD("m_threadId", "Thread.OSId"),
    [AOT_THREAD_CONTEXT] = {.name = "Thread.m_eeAllocContext",
                            .kind = LAYOUT_OFFSET,
                            .published = {"RuntimeThreadLocals.m_eeAllocContext",
                                          "Thread.AllocContext"},
                            WINDOWS_TOO,
                            ARM64_TOO,
                            .defaults = {{8, 0}}},
    [AOT_CONTEXT_BUFFER] = {.name = "ee_alloc_context.m_rgbAllocContextBuffer",
                            .kind = LAYOUT_OFFSET,
                            .published = {"ee_alloc_context.m_rgbAllocContextBuffer",
                                          "EEAllocContext.GCAllocationContext"},
                            WINDOWS_TOO,
                            ARM64_TOO,
                            .defaults = {{8, 0}}},
    [AOT_THREAD_EXCEPTIONS] = THREAD("m_pExInfoStackHead", "Thread.ExceptionTracker"),
    [AOT_THREAD_HIJACKED_SLOT] = MEMBER("Thread.m_ppvHijackedReturnAddressLocation", 104),
    [AOT_THREAD_HIJACKED_RETURN] = MEMBER("Thread.m_pvHijackedReturnAddress", 112),
    [AOT_THREAD_TRANSITION] =
        DESCRIBED_FROM_11("Thread.m_pTransitionFrame", "Thread.TransitionFrame", {8, 64}, {10, 72}),
    [AOT_THREAD_REGISTRATIONS] = MOVED_IN_11("Thread.m_pGCFrameRegistrations", 160, 152),
    [AOT_REGISTRATION_NEXT] = MEMBER("GCFrameRegistration.m_pNext", 8),
    [AOT_REGISTRATION_SLOTS] = MEMBER("GCFrameRegistration.m_pObjRefs", 16),
    [AOT_REGISTRATION_COUNT] = MEMBER("GCFrameRegistration.m_numObjRefs", 24),
    [AOT_THREAD_STATICS] = MOVED_IN_11("Thread.m_pThreadLocalStatics", 144, 136),
    [AOT_THREAD_INLINED_STATICS] = MOVED_IN_11("Thread.m_pInlinedThreadLocalStatics", 152, 144),
    [AOT_INLINED_STORE] = MEMBER("InlinedThreadStaticRoot.m_threadStaticsBase", 0),
    [AOT_INLINED_NEXT] = MEMBER("InlinedThreadStaticRoot.m_next", 8),
    // The compiler's record for a class has the module's cell and then the index, and names
    // neither.
    [AOT_THREAD_STATIC_INDEX] =
        BY_VERSION("index in a __TypeThreadStaticIndex", LAYOUT_OFFSET, {8, 8}),
    [AOT_EXCEPTION_INFO_OBJECT] = DESCRIBED("ExInfo.m_exception", "ExInfo.ThrownObject"),
    [AOT_EXCEPTION_INFO_PREVIOUS] = BY_VERSION("ExInfo.m_pPrevExInfo", LAYOUT_OFFSET, {8, 0}),
    [AOT_EXCEPTION_INFO_CONTEXT] = BY_VERSION("ExInfo.m_pExContext", LAYOUT_OFFSET, {8, 8}),
    [AOT_EXCEPTION_INFO_KIND] = BY_VERSION("ExInfo.m_kind", LAYOUT_OFFSET, {8, 24}),
    [AOT_EXCEPTION_MESSAGE] = MEMBER("S_P_CoreLib_System_Exception._message", 8),
    [AOT_EXCEPTION_INNER] = MEMBER("S_P_CoreLib_System_Exception._innerException", 24),
    [AOT_EXCEPTION_FRAMES] = MEMBER("S_P_CoreLib_System_Exception._corDbgStackTrace", 64),
    [AOT_EXCEPTION_FRAME_COUNT] =
        MEMBER("S_P_CoreLib_System_Exception._idxFirstFreeStackTraceEntry", 76),
    [AOT_SYNC_ENTRY_LOCK] = MEMBER("S_P_CoreLib_System_Threading_SyncTable_Entry.Lock", 0),
    [AOT_SYNC_ENTRY_OWNER] = MEMBER("S_P_CoreLib_System_Threading_SyncTable_Entry.Owner", 24),
    [AOT_RUNTIME_TYPE_TABLE] = {.name = "S_P_CoreLib_System_RuntimeType._pUnderlyingEEType",
                                .kind = LAYOUT_OFFSET,
                                .native = "S_P_CoreLib_System_RuntimeType._pUnderlyingEEType",
                                WINDOWS_TOO,
                                ARM64_TOO,
                                .defaults = {{9, 8}}},
    [AOT_TYPE_FLAGS] = DESCRIBED("MethodTable.m_uFlags", "MethodTable.Flags"),
    [AOT_TYPE_BASE_SIZE] = DESCRIBED("MethodTable.m_uBaseSize", "MethodTable.BaseSize"),
    [AOT_TYPE_RELATED] = DESCRIBED("MethodTable.m_pBaseType", "MethodTable.RelatedType"),
    [AOT_TYPE_VTABLE_SLOTS] = BY_VERSION("MethodTable.m_usNumVtableSlots", LAYOUT_OFFSET, {8, 16}),
    [AOT_TYPE_INTERFACES] = BY_VERSION("MethodTable.m_usNumInterfaces", LAYOUT_OFFSET, {8, 18}),
    [AOT_TYPE_VTABLE] = DESCRIBED("MethodTable.m_VTable", "MethodTable.VTable"),
    // After its interfaces, every type has slots for the type manager and for its writable data.
    [AOT_TYPE_FIXED_SLOTS] =
        BY_VERSION("MethodTable slots before ETF_DispatchMap", LAYOUT_NUMBER, {8, 2}),
    [AOT_FLAG_HAS_POINTERS] =
        BY_VERSION("MethodTable flag HasPointers", LAYOUT_NUMBER, {8, 0x00200000}, {9, 0x01000000}),
    [AOT_FLAG_OPTIONAL_FIELDS] = BY_VERSION("MethodTable flag OptionalFields", LAYOUT_NUMBER,
                                            {8, 0x01000000}, {9, 0x00200000}, {10, 0}),
    [AOT_DEFINITION_ARITY] =
        BY_VERSION("MethodTable.GenericParameterCount", LAYOUT_OFFSET, {8, 0}, {9, 4}),
    [AOT_FLAG_HAS_ENTRY_POINT] =
        BY_VERSION("InvokeTableFlags.HasEntrypoint", LAYOUT_NUMBER, {8, 0x20}),
    [AOT_HANDLE_KIND_BITS] =
        BY_VERSION("bits for the kind of a metadata handle", LAYOUT_NUMBER, {8, 8}, {10, 7}),
};

static const struct layout_section section = {specs, ARRAY_SIZE(specs)};
const struct layout_section *const aot_layout_sections[] = {&section, NULL};
