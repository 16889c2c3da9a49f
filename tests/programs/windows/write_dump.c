// This program dumps another with Microsoft's writer, as Task Manager and ProcDump do.
// Usage: write_dump FILE PROCESS FLAGS [THREAD EXCEPTION_POINTERS]. PROCESS is an id, or the name
// of a program's file. FLAGS is a MINIDUMP_TYPE.

#include "win32.h"

enum {
    PROCESS_ALL_ACCESS = 0x1fffff,
    TH32CS_SNAPPROCESS = 2,
};

struct process_entry {
    uint32_t size, usage, id;
    uint64_t heap;
    uint32_t module, threads, parent, priority, flags;
    char name[260];
};

#pragma pack(4)
struct exception_information {
    uint32_t thread;
    uint64_t pointers;
    int are_in_the_target;
};

typedef int writer(void *process, uint32_t id, void *file, uint32_t flags,
                   const struct exception_information *exception, void *streams, void *callback);

typedef int process_control(void *process);

void *OpenProcess(uint32_t access, int is_inherited, uint32_t id);

void *CreateToolhelp32Snapshot(uint32_t parts, uint32_t id);
int Process32First(void *snapshot, struct process_entry *entry);
int Process32Next(void *snapshot, struct process_entry *entry);
int lstrcmpiA(const char *left, const char *right);

static uint32_t find_process(const char *name)
{
    void *snapshot = CreateToolhelp32Snapshot(TH32CS_SNAPPROCESS, 0);
    struct process_entry entry = {.size = sizeof(entry)};
    for (int has = Process32First(snapshot, &entry); has; has = Process32Next(snapshot, &entry)) {
        if (lstrcmpiA(entry.name, name) == 0)
            return entry.id;
    }
    return (uint32_t)strtoull(name, NULL, 0);
}

void start(void)
{
    char **arguments = program_arguments();
    uint32_t id = find_process(arguments[2]);
    uint32_t flags = (uint32_t)strtoull(arguments[3], NULL, 0);
    struct exception_information exception = {.are_in_the_target = 1};
    if (arguments[4]) {
        exception.thread = (uint32_t)strtoull(arguments[4], NULL, 0);
        exception.pointers = strtoull(arguments[5], NULL, 0);
    }
    writer *write = (writer *)GetProcAddress(LoadLibraryA("dbgcore.dll"), "MiniDumpWriteDump");
    void *file = CreateFileA(arguments[1], GENERIC_ALL, 0, NULL, CREATE_ALWAYS, 0, NULL);
    void *process = OpenProcess(PROCESS_ALL_ACCESS, 0, id);
    // Under wine, a thread may run on after the writer has taken its registers, and change its
    // stack.
    void *ntdll = LoadLibraryA("ntdll.dll");
    ((process_control *)GetProcAddress(ntdll, "NtSuspendProcess"))(process);
    int is_written =
        write && write(process, id, file, flags, arguments[4] ? &exception : NULL, NULL, NULL);
    ((process_control *)GetProcAddress(ntdll, "NtResumeProcess"))(process);
    if (is_written)
        exit(0);
    char message[64];
    sprintf(message, "the dump failed with error 0x%x\n", GetLastError());
    print(message);
    exit(1);
}
