#include "core/target/systems/exception_codes.h"

#include <inttypes.h>

#define STATUS_GUARD_PAGE_VIOLATION 0x80000001U
#define STATUS_ACCESS_VIOLATION 0xc0000005U
#define STATUS_IN_PAGE_ERROR 0xc0000006U
#define STATUS_STACK_OVERFLOW 0xc00000fdU
#define STATUS_STACK_BUFFER_OVERRUN 0xc0000409U
#define CPP_EXCEPTION 0xe06d7363U
#define CLR_EXCEPTION 0xe0434352U

static const struct known_exception {
    uint32_t code;
    int signal;
    const char *name;
    const char *meaning;
} exceptions[] = {
    {0x0517a7ed, 0, "CRASHPAD_SIMULATED", "The program asked for a dump"},
    {0x40000015, SIGABRT, "STATUS_FATAL_APP_EXIT", "The program aborted"},
    {0x40010005, SIGINT, "DBG_CONTROL_C", "Ctrl-C was pressed"},
    {STATUS_GUARD_PAGE_VIOLATION, SIGSEGV, "STATUS_GUARD_PAGE_VIOLATION", "Guard page touched"},
    {0x80000002, SIGILL, "STATUS_DATATYPE_MISALIGNMENT", "Misaligned data"},
    {STATUS_BREAKPOINT, SIGTRAP, "STATUS_BREAKPOINT", "Breakpoint"},
    {0x80000004, SIGTRAP, "STATUS_SINGLE_STEP", "Single step"},
    {0x80000007, 0, "STATUS_WAKE_SYSTEM_DEBUGGER", "A debugger stopped the process"},
    {0x80131506, SIGABRT, "COR_E_EXECUTIONENGINE", "Internal error in the .NET runtime"},
    {0x80131623, SIGABRT, "COR_E_FAILFAST", "Environment.FailFast was called"},
    {STATUS_ACCESS_VIOLATION, SIGSEGV, "STATUS_ACCESS_VIOLATION", "Access violation"},
    {STATUS_IN_PAGE_ERROR, SIGBUS, "STATUS_IN_PAGE_ERROR", "A page could not be read in"},
    {0xc0000008, SIGABRT, "STATUS_INVALID_HANDLE", "Invalid handle"},
    {0xc000000d, SIGABRT, "STATUS_INVALID_PARAMETER", "Invalid parameter"},
    {0xc0000017, SIGABRT, "STATUS_NO_MEMORY", "Not enough memory"},
    {0xc000001d, SIGILL, "STATUS_ILLEGAL_INSTRUCTION", "Illegal instruction"},
    {0xc0000025, SIGABRT, "STATUS_NONCONTINUABLE_EXCEPTION", "Cannot continue after an exception"},
    {0xc0000026, SIGABRT, "STATUS_INVALID_DISPOSITION", "A handler gave an invalid result"},
    {0xc0000028, SIGABRT, "STATUS_BAD_STACK", "Invalid stack during unwinding"},
    {0xc000008c, SIGILL, "STATUS_ARRAY_BOUNDS_EXCEEDED", "Array bounds exceeded"},
    {0xc000008d, SIGFPE, "STATUS_FLOAT_DENORMAL_OPERAND", "Floating-point denormal operand"},
    {0xc000008e, SIGFPE, "STATUS_FLOAT_DIVIDE_BY_ZERO", "Floating-point division by zero"},
    {0xc000008f, SIGFPE, "STATUS_FLOAT_INEXACT_RESULT", "Floating-point inexact result"},
    {0xc0000090, SIGFPE, "STATUS_FLOAT_INVALID_OPERATION", "Floating-point invalid operation"},
    {0xc0000091, SIGFPE, "STATUS_FLOAT_OVERFLOW", "Floating-point overflow"},
    {0xc0000092, SIGFPE, "STATUS_FLOAT_STACK_CHECK", "Floating-point stack check"},
    {0xc0000093, SIGFPE, "STATUS_FLOAT_UNDERFLOW", "Floating-point underflow"},
    {0xc0000094, SIGFPE, "STATUS_INTEGER_DIVIDE_BY_ZERO", "Integer division by zero"},
    {0xc0000095, SIGFPE, "STATUS_INTEGER_OVERFLOW", "Integer overflow"},
    {0xc0000096, SIGILL, "STATUS_PRIVILEGED_INSTRUCTION", "Privileged instruction"},
    {STATUS_STACK_OVERFLOW, SIGSEGV, "STATUS_STACK_OVERFLOW", "Stack overflow"},
    {0xc0000135, SIGABRT, "STATUS_DLL_NOT_FOUND", "A library was not found"},
    {0xc0000139, SIGABRT, "STATUS_ENTRYPOINT_NOT_FOUND", "A library lacks a function"},
    {0xc0000142, SIGABRT, "STATUS_DLL_INIT_FAILED", "A library failed to initialise"},
    {0xc0000194, SIGABRT, "STATUS_POSSIBLE_DEADLOCK", "A critical section timed out"},
    {0xc0000264, SIGABRT, "STATUS_RESOURCE_NOT_OWNED", "A lock was released but not held"},
    {0xc000027b, SIGABRT, "STATUS_STOWED_EXCEPTION", "Unhandled exception in WinRT code"},
    {0xc0000374, SIGABRT, "STATUS_HEAP_CORRUPTION", "A native heap is corrupt"},
    {STATUS_STACK_BUFFER_OVERRUN, SIGABRT, "STATUS_STACK_BUFFER_OVERRUN",
     "The program failed fast, for the reason that the code names"},
    {0xc0000417, SIGABRT, "STATUS_INVALID_CRUNTIME_PARAMETER",
     "Invalid parameter to the C library"},
    {0xc000041d, SIGABRT, "STATUS_FATAL_USER_CALLBACK_EXCEPTION", "Exception in a callback"},
    {0xc0000420, SIGABRT, "STATUS_ASSERTION_FAILURE", "Assertion failed"},
    {0xc0000602, SIGABRT, "STATUS_FAIL_FAST_EXCEPTION", "The program failed fast"},
    {0xcfffffff, 0, "STATUS_APPLICATION_HANG", "The program did not respond"},
    {CLR_EXCEPTION, SIGABRT, "CLR_EXCEPTION", ".NET exception"},
    {CPP_EXCEPTION, SIGABRT, "CPP_EXCEPTION", "C++ exception"},
};

// These are the reasons that winnt.h gives for failing fast, of those that end a process.
#define FAST_FAIL(NUMBER, NAME) [NUMBER] = "FAST_FAIL_" #NAME
static const char *const fast_failures[] = {
    FAST_FAIL(0, LEGACY_GS_VIOLATION),
    FAST_FAIL(1, VTGUARD_CHECK_FAILURE),
    FAST_FAIL(2, STACK_COOKIE_CHECK_FAILURE),
    FAST_FAIL(3, CORRUPT_LIST_ENTRY),
    FAST_FAIL(4, INCORRECT_STACK),
    FAST_FAIL(5, INVALID_ARG),
    FAST_FAIL(6, GS_COOKIE_INIT),
    FAST_FAIL(7, FATAL_APP_EXIT),
    FAST_FAIL(8, RANGE_CHECK_FAILURE),
    FAST_FAIL(9, UNSAFE_REGISTRY_ACCESS),
    FAST_FAIL(10, GUARD_ICALL_CHECK_FAILURE),
    FAST_FAIL(11, GUARD_WRITE_CHECK_FAILURE),
    FAST_FAIL(12, INVALID_FIBER_SWITCH),
    FAST_FAIL(13, INVALID_SET_OF_CONTEXT),
    FAST_FAIL(14, INVALID_REFERENCE_COUNT),
    FAST_FAIL(18, INVALID_JUMP_BUFFER),
    FAST_FAIL(19, MRDATA_MODIFIED),
    FAST_FAIL(21, INVALID_EXCEPTION_CHAIN),
    FAST_FAIL(22, CRYPTO_LIBRARY),
    FAST_FAIL(23, INVALID_CALL_IN_DLL_CALLOUT),
    FAST_FAIL(24, INVALID_IMAGE_BASE),
    FAST_FAIL(25, DLOAD_PROTECTION_FAILURE),
    FAST_FAIL(28, INVALID_BUFFER_ACCESS),
    FAST_FAIL(29, INVALID_BALANCED_TREE),
    FAST_FAIL(35, UNEXPECTED_HEAP_EXCEPTION),
    FAST_FAIL(36, INVALID_LOCK_STATE),
    FAST_FAIL(37, GUARD_JUMPTABLE),
    FAST_FAIL(38, INVALID_LONGJUMP_TARGET),
    FAST_FAIL(39, INVALID_DISPATCH_CONTEXT),
    FAST_FAIL(40, INVALID_THREAD),
    FAST_FAIL(47, INVALID_CONTROL_STACK),
    FAST_FAIL(48, SET_CONTEXT_DENIED),
    FAST_FAIL(49, INVALID_IAT),
    FAST_FAIL(50, HEAP_METADATA_CORRUPTION),
    FAST_FAIL(70, INVALID_FLS_DATA),
    FAST_FAIL(72, EXCEPTION_DOTNET_AOT),
};
#undef FAST_FAIL

static const struct known_exception *find_known(uint32_t code)
{
    array_each (known, exceptions) {
        if (known->code == code)
            return known;
    }
    return NULL;
}

// The parameters of such an exception are the kind of access, and its address.
static bool is_access(const struct signal_record *signal)
{
    return signal->number == SIGSEGV || signal->number == SIGBUS;
}

struct signal_record exception_as_signal(uint32_t code, uint64_t place, const uint64_t *parameters,
                                         size_t parameter_count)
{
    const struct known_exception *known = find_known(code);
    struct signal_record signal = {
        .number = known  ? known->signal
                  : code ? SIGABRT
                         : 0,
        .has_details = true,
        .code = SIGNAL_CODE_UNKNOWN,
        .fault_address = place,
        .is_stack_overflow = code == STATUS_STACK_OVERFLOW,
        .exception = code,
    };
    memcpy(signal.parameters, parameters,
           min_u64(parameter_count, ARRAY_SIZE(signal.parameters)) * sizeof(*parameters));
    if (is_access(&signal))
        signal.fault_address = signal.parameters[1];
    // For a pointer outside the address space, the processor gives no address.
    if (is_access(&signal) && (parameter_count < 2 || signal.fault_address == UINT64_MAX))
        signal.code = SI_KERNEL;
    return signal.number ? signal : (struct signal_record){0};
}

const char *exception_name(const struct signal_record *signal, char name[SIGNAL_NAME_SIZE])
{
    const struct known_exception *known = find_known(signal->exception);
    if (!signal->exception)
        return NULL;
    if (known)
        return known->name;
    snprintf(name, SIGNAL_NAME_SIZE, "0x%08" PRIx32, signal->exception);
    return name;
}

const char *exception_name_code(const struct signal_record *signal)
{
    static const char *const accesses[] = {[0] = "read", [1] = "write", [8] = "execute"};
    uint64_t first = signal->parameters[0];
    if (signal->exception == STATUS_STACK_BUFFER_OVERRUN)
        return first < ARRAY_SIZE(fast_failures) ? fast_failures[first] : NULL;
    bool is_known = is_access(signal) && signal->code != SI_KERNEL;
    return is_known && first < ARRAY_SIZE(accesses) ? accesses[first] : NULL;
}

// A throw's parameters are a magic number, the object, its ThrowInfo and the base of the image. The
// ThrowInfo lists the types that may catch the object, its own first, by offsets from that base.
static struct error *read_thrown_type(struct target *target, const struct signal_record *signal,
                                      struct text *name)
{
    enum {
        THROW_INFO_TYPES = 12,
        TYPES_FIRST = 4,
        TYPE_DESCRIPTOR = 4,
        DESCRIPTOR_NAME = 16,
        LONGEST_NAME = 512,
    };
    uint64_t base = signal->parameters[3];
    uint64_t offset;
    TRY(target_read_unsigned(target, signal->parameters[2] + THROW_INFO_TYPES, sizeof(uint32_t),
                             &offset));
    TRY(target_read_unsigned(target, base + offset + TYPES_FIRST, sizeof(uint32_t), &offset));
    TRY(target_read_unsigned(target, base + offset + TYPE_DESCRIPTOR, sizeof(uint32_t), &offset));
    return target_read_string(target, base + offset + DESCRIPTOR_NAME, LONGEST_NAME, name);
}

// A plain class is spelt ".?AVbad_alloc@std@@". Any other type is shown as the compiler spelt it.
static void append_type(struct text *name, struct text *text)
{
    size_t prefix = strlen(".?AV");
    const char *spelt = text_string(name);
    bool is_class = string_starts_with(spelt, ".?AV") || string_starts_with(spelt, ".?AU");
    if (!is_class || !string_ends_with(spelt, "@@") || strchr(spelt + prefix, '?')) {
        text_append(text, spelt);
        return;
    }
    text_truncate(name, name->length - strlen("@@"));
    for (const char *scope; (scope = strrchr(spelt, '@'));) {
        text_format(text, "%s::", scope + 1);
        text_truncate(name, (size_t)(scope - spelt));
    }
    text_append(text, spelt + prefix);
}

void exception_explain(struct target *target, const struct signal_record *signal, struct text *text)
{
    const struct known_exception *known = find_known(signal->exception);
    AUTO_TEXT struct text type = {0};
    text_append(text, known ? known->meaning : "Exception");
    if (signal->exception == CPP_EXCEPTION &&
        !error_consume(read_thrown_type(target, signal, &type))) {
        text_append(text, " of type ");
        append_type(&type, text);
    }
    if (signal->exception == CLR_EXCEPTION)
        text_format(text, " with HRESULT 0x%08" PRIx32, (uint32_t)signal->parameters[0]);
    if (signal->exception == STATUS_STACK_BUFFER_OVERRUN && !exception_name_code(signal))
        text_format(text, ": number %" PRIu64, signal->parameters[0]);
    text_format(text, " (0x%08" PRIx32 ")", signal->exception);
}
