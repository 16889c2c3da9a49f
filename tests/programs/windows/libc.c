// This library, libc.dll, gives the test programs what they call in Linux's C library. It also does
// what Windows Error Reporting does and wine does not: it has a program dumped when that crashes.

#include "win32.h"

#pragma comment(linker, "/export:abort /export:malloc /export:free /export:qsort")

enum {
    PAGE_EXECUTE_READWRITE = 0x40,
    STATUS_FAIL_FAST_EXCEPTION = (int)0xc0000602,
    FAIL_FAST_GENERATE_EXCEPTION_ADDRESS = 1,
    DETACHED_PROCESS = 8,
    CONTEXT_EXCEPTION_REQUEST = 0x40000000,
    CONTEXT_EXCEPTION_REPORTING = (int)0x80000000,
    LINUX_PRCTL = 157,
    LINUX_SET_NAME = 15,
};

struct exception_record {
    uint32_t code, flags;
    struct exception_record *nested;
    void *address;
    uint32_t parameter_count;
    uint64_t parameters[15];
};

struct context {
    _Alignas(16) uint64_t home[6];
    uint32_t flags;
    uint64_t before[24];
    uint64_t rip;
    uint64_t after[122];
};

struct exception_pointers {
    struct exception_record *record;
    struct context *context;
};

typedef int exception_filter(struct exception_pointers *exception);

exception_filter *SetUnhandledExceptionFilter(exception_filter *filter);
int VirtualProtect(void *address, size_t size, uint32_t protection, uint32_t *earlier);
int CreateProcessA(const char *program, char *command, void *process_security,
                   void *thread_security, int inherits, uint32_t flags, void *environment,
                   const char *folder, void *start_up, void *handles);
void RtlCaptureContext(struct context *context);
void *RtlLookupFunctionEntry(uint64_t address, uint64_t *base, void *history);
void *RtlVirtualUnwind(uint32_t handlers, uint64_t base, uint64_t address, void *entry,
                       struct context *context, void **data, uint64_t *frame, void *saved);
uint32_t GetEnvironmentVariableA(const char *name, char *value, uint32_t size);
int CloseHandle(void *handle);
int NtGetContextThread(void *thread, struct context *context);

static exception_filter *runtimes_filter;

static void dump_and_end(struct exception_pointers *exception)
{
    char command[128];
    uint64_t start_up[13] = {sizeof(start_up)};
    void *handles[3];
    sprintf(command, "write_dump.exe crash %u 0x421826 %u 0x%I64x", GetCurrentProcessId(),
            GetCurrentThreadId(), (uint64_t)exception);
    if (CreateProcessA(NULL, command, NULL, NULL, 0, DETACHED_PROCESS, NULL, NULL, start_up,
                       handles))
        WaitForSingleObject(handles[0], INFINITE);
    TerminateProcess(GetCurrentProcess(), exception->record->code);
}

static int filter_unhandled(struct exception_pointers *exception)
{
    if (runtimes_filter)
        runtimes_filter(exception);
    dump_and_end(exception);
    return 0;
}

// This is RaiseFailFastException as Microsoft documents it. wine's only ends the process.
static void fail_fast(struct exception_record *record, struct context *context, uint32_t flags)
{
    struct exception_record plain = {.code = STATUS_FAIL_FAST_EXCEPTION};
    struct context caller;
    uint64_t base, frame;
    void *data;
    RtlCaptureContext(&caller);
    void *entry = RtlLookupFunctionEntry(caller.rip, &base, NULL);
    RtlVirtualUnwind(0, base, caller.rip, entry, &caller, &data, &frame, NULL);
    struct exception_pointers exception = {record ? record : &plain, context ? context : &caller};
    if (!record || (flags & FAIL_FAST_GENERATE_EXCEPTION_ADDRESS))
        exception.record->address = (void *)caller.rip;
    dump_and_end(&exception);
}

// The runtime interrupts a thread that runs a loop only if it is told that the thread is in no
// system call and no exception. wine 8 does not answer that question, so a collection would wait
// for ever. The runtime also checks that the thread is in managed code, which is answer enough
// here.
static int get_thread_context(void *thread, struct context *context)
{
    uint32_t asked = context->flags & CONTEXT_EXCEPTION_REQUEST;
    if (NtGetContextThread(thread, context) != 0)
        return 0;
    context->flags |= asked ? CONTEXT_EXCEPTION_REPORTING : 0;
    return 1;
}

static void redirect(void *function, void *replacement)
{
    // This is `jmp *0(%rip)`, which the address follows.
    uint8_t jump[14] = {0xff, 0x25};
    memcpy(jump + 6, &replacement, sizeof(replacement));
    uint32_t protection;
    VirtualProtect(function, sizeof(jump), PAGE_EXECUTE_READWRITE, &protection);
    memcpy(function, jump, sizeof(jump));
    VirtualProtect(function, sizeof(jump), protection, &protection);
}

// The harness knows the process by Linux's id alone, and not every program reports its own.
static void write_ids(void)
{
    char path[1024];
    char ids[32];
    uint32_t written;
    if (!GetEnvironmentVariableA("FILE_FOR_IDS", path, sizeof(path)))
        return;
    void *file = CreateFileA(path, GENERIC_ALL, 0, NULL, CREATE_NEW, 0, NULL);
    int length = sprintf(ids, "%u %u", GetCurrentProcessId(), GetCurrentThreadId());
    WriteFile(file, ids, (uint32_t)length, &written, NULL);
    CloseHandle(file);
}

// Every test program calls this as it starts, to let itself be dumped.
EXPORTED int prctl(void)
{
    write_ids();
    exception_filter *earlier = SetUnhandledExceptionFilter(filter_unhandled);
    if (earlier != filter_unhandled)
        runtimes_filter = earlier;
    void *system = LoadLibraryA("kernelbase.dll");
    redirect(GetProcAddress(system, "RaiseFailFastException"), fail_fast);
    redirect(GetProcAddress(system, "GetThreadContext"), get_thread_context);
    return 0;
}

// The thread's id on Windows also becomes its name on Linux, so that the harness finds it in /proc.
EXPORTED int gettid(void)
{
    char name[16];
    int64_t call = LINUX_PRCTL;
    sprintf(name, "%u", GetCurrentThreadId());
    __asm__ volatile("syscall"
                     : "+a"(call)
                     : "D"(LINUX_SET_NAME), "S"(name)
                     : "rcx", "r11", "memory");
    return (int)GetCurrentThreadId();
}

// The programs never post their semaphore.
EXPORTED int sem_wait(void)
{
    WaitForSingleObject(GetCurrentProcess(), INFINITE);
    return 0;
}
