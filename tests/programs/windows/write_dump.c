// This program dumps another with Microsoft's writer, as Task Manager and ProcDump do.
// Usage: write_dump FILE PID FLAGS [THREAD EXCEPTION_POINTERS]. FLAGS is a MINIDUMP_TYPE.

#include "win32.h"

enum {
    PROCESS_ALL_ACCESS = 0x1fffff,
    GENERIC_ALL = 0x10000000,
    CREATE_ALWAYS = 2,
};

#pragma pack(4)
struct exception_information {
    uint32_t thread;
    uint64_t pointers;
    int are_in_the_target;
};

typedef int writer(void *process, uint32_t id, void *file, uint32_t flags,
                   const struct exception_information *exception, void *streams, void *callback);

void *OpenProcess(uint32_t access, int is_inherited, uint32_t id);
void *CreateFileA(const char *path, uint32_t access, uint32_t sharing, void *security,
                  uint32_t disposition, uint32_t attributes, void *template);

void start(void)
{
    char **arguments = program_arguments();
    uint32_t id = (uint32_t)strtoull(arguments[2], NULL, 0);
    uint32_t flags = (uint32_t)strtoull(arguments[3], NULL, 0);
    struct exception_information exception = {.are_in_the_target = 1};
    if (arguments[4]) {
        exception.thread = (uint32_t)strtoull(arguments[4], NULL, 0);
        exception.pointers = strtoull(arguments[5], NULL, 0);
    }
    writer *write = (writer *)GetProcAddress(LoadLibraryA("dbgcore.dll"), "MiniDumpWriteDump");
    void *file = CreateFileA(arguments[1], GENERIC_ALL, 0, NULL, CREATE_ALWAYS, 0, NULL);
    void *process = OpenProcess(PROCESS_ALL_ACCESS, 0, id);
    if (write && write(process, id, file, flags, arguments[4] ? &exception : NULL, NULL, NULL))
        exit(0);
    char message[64];
    sprintf(message, "the dump failed with error 0x%x\n", GetLastError());
    print(message);
    exit(1);
}
