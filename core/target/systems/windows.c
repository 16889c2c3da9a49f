#include "core/formats/minidump/minidump.h"
#include "core/target/systems/exception_codes.h"
#include "core/target/systems/windows_context.h"

enum {
    TEB_STACK_BASE = 0x8,
    TEB_STACK_ALLOCATION = 0x1478,

    // Each system call has a stub of this size in ntdll.dll or win32u.dll, and a thread that is in
    // the call is at this offset in it.
    STUB_SIZE = 0x20,
    STUB_RETURN = 0x14,
    STUB_NUMBER = 4,
};

static const char *base_name(const char *path)
{
    const char *backslash = strrchr(path, '\\');
    return path_basename(backslash ? backslash + 1 : path);
}

static bool is_c_library(const char *module)
{
    static const char *const libraries[] = {
        "ntdll.dll",    "kernelbase.dll",     "kernel32.dll",        "win32u.dll",
        "ucrtbase.dll", "ucrtbased.dll",      "vcruntime140.dll",    "vcruntime140d.dll",
        "msvcrt.dll",   "vcruntime140_1.dll", "vcruntime140_1d.dll",
    };
    array_each (library, libraries) {
        if (string_equal_ignoring_case(module, *library))
            return true;
    }
    return false;
}

// The names lack their prefix, which is "Nt" or "Zw". A number is given only where it is the same
// in every release from Windows 10 on.
static const struct {
    const char *name;
    uint32_t number;
    enum system_wait wait;
} waiting_calls[] = {
    {"WaitForSingleObject", 0x4, SYSTEM_WAIT_FUTEX},
    {"WaitForMultipleObjects", 0x5b, SYSTEM_WAIT_FUTEX},
    {"SignalAndWaitForSingleObject", 0, SYSTEM_WAIT_FUTEX},
    {"WaitForAlertByThreadId", 0, SYSTEM_WAIT_FUTEX},
    {"WaitForKeyedEvent", 0, SYSTEM_WAIT_FUTEX},
    {"WaitForWorkViaWorkerFactory", 0, SYSTEM_WAIT_FUTEX},
    {"UserMsgWaitForMultipleObjectsEx", 0, SYSTEM_WAIT_FUTEX},
    // .NET's pool of threads waits for work on a completion port, which is its semaphore.
    {"RemoveIoCompletion", 0x9, SYSTEM_WAIT_FUTEX},
    {"RemoveIoCompletionEx", 0, SYSTEM_WAIT_IO},
    {"DelayExecution", 0x34, SYSTEM_WAIT_TIME},
    {"ReadFile", 0x6, SYSTEM_WAIT_IO},
    {"DeviceIoControlFile", 0x7, SYSTEM_WAIT_IO},
    {"WriteFile", 0x8, SYSTEM_WAIT_IO},
    {"OpenFile", 0x33, SYSTEM_WAIT_IO},
    {"FsControlFile", 0x39, SYSTEM_WAIT_IO},
    {"FlushBuffersFile", 0x4b, SYSTEM_WAIT_IO},
    {"CreateFile", 0x55, SYSTEM_WAIT_IO},
    {"LockFile", 0, SYSTEM_WAIT_IO},
    {"AlpcSendWaitReceivePort", 0, SYSTEM_WAIT_IO},
    {"UserGetMessage", 0, SYSTEM_WAIT_IO},
    {"UserWaitMessage", 0, SYSTEM_WAIT_IO},
};

static enum system_wait wait_of_name(const char *name)
{
    array_each (call, waiting_calls) {
        if (string_equal(name, call->name))
            return call->wait;
    }
    return SYSTEM_WAIT_NONE;
}

// A small dump lacks the libraries' names of functions, but has the code around each thread's
// place.
static enum system_wait wait_of_stub(struct target *target, uint64_t place)
{
    // mov r10, rcx; mov eax, NUMBER; and later, syscall
    static const uint8_t opening[] = {0x4c, 0x8b, 0xd1, 0xb8};
    static const uint8_t call[] = {0x0f, 0x05};
    uint8_t stub[STUB_RETURN];
    if (error_consume(target_read(target, place - sizeof(stub), sizeof(stub), stub))) {
        const struct mapping *mapping = target_find_mapping(target, place);
        bool may_be_stub = mapping && mapping->path && is_c_library(base_name(mapping->path));
        return may_be_stub ? SYSTEM_WAIT_UNKNOWN : SYSTEM_WAIT_NONE;
    }
    if (memcmp(stub + sizeof(stub) - sizeof(call), call, sizeof(call)) != 0)
        return SYSTEM_WAIT_NONE;
    array_each (known, waiting_calls) {
        if (memcmp(stub, opening, sizeof(opening)) == 0 && known->number &&
            known->number == load_u32(stub + STUB_NUMBER))
            return known->wait;
    }
    return SYSTEM_WAIT_UNKNOWN;
}

// The kernel does not keep a call's arguments in the thread's context.
static enum system_wait find_wait(struct target *target, const struct thread *thread,
                                  uint64_t *argument)
{
    uint64_t place = thread->registers.values[target->arch->pc];
    uint64_t start = 0;
    *argument = 0;
    if (!registers_have(&thread->registers, target->arch->pc))
        return SYSTEM_WAIT_UNKNOWN;
    const char *name = target->name_function
                           ? target->name_function(target->supplier_context, place, &start)
                           : NULL;
    if (name && place - start < STUB_SIZE &&
        (string_starts_with(name, "Nt") || string_starts_with(name, "Zw")))
        return wait_of_name(name + strlen("Nt"));
    return wait_of_stub((struct target *)target, place);
}

// A small dump may lack the thread's environment block, and has its stack from the pointer up.
static struct address_range find_stack(struct target *target, const struct thread *thread)
{
    uint64_t block = thread->registers.values[target->arch->thread_pointer];
    struct address_range stack;
    if (!error_consume(target_read_word(target, block + TEB_STACK_ALLOCATION, &stack.start)) &&
        !error_consume(target_read_word(target, block + TEB_STACK_BASE, &stack.end)) &&
        stack.start && stack.start < stack.end)
        return stack;
    return target_joined_mappings(target, thread->registers.values[target->arch->sp]);
}

const struct system system_windows = {
    .name = "windows",
    .cut_off_remedy = MINIDUMP_CUT_OFF_REMEDY,
    .full_dump_remedy =
        "take a full dump, with Task Manager, `procdump -ma` or `dotnet-dump collect`",
    .residency_remedy = "no minidump records more than their total",
    .lost_thread_remedy = "it may have been starting or ending, so take another dump",
    .base_name = base_name,
    .find_wait = find_wait,
    .find_stack = find_stack,
    .is_c_library = is_c_library,
    .name_signal = exception_name,
    .name_code = exception_name_code,
    .explain_signal = exception_explain,
    .read_signal_frame = context_read_dispatched,
    .last_handler = "UnhandledExceptionFilter",
    .find_exception = context_find_exception,
};
