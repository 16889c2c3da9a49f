// This header declares what these programs use of Windows and of its C library, so that they need
// none of Microsoft's headers.
#pragma once

#include <stddef.h>
#include <stdint.h>

#define EXPORTED __declspec(dllexport)
#define INFINITE 0xffffffff

enum {
    DLL_THREAD_ATTACH = 2,
    UNEXPANDED_ARGUMENTS = 1,
    GENERIC_ALL = 0x10000000,
    CREATE_NEW = 1,
    CREATE_ALWAYS = 2,
    STD_OUTPUT_HANDLE = -11,
};

_Noreturn void abort(void);
_Noreturn void exit(int status);
unsigned long long strtoull(const char *text, char **end, int base);
size_t strlen(const char *text);
void *memcpy(void *to, const void *from, size_t size);
int _configure_narrow_argv(int mode);
int *__p___argc(void);
char ***__p___argv(void);

void *LoadLibraryA(const char *name);
void *GetProcAddress(void *module, const char *name);
void *GetStdHandle(int which);
void *GetCurrentProcess(void);
uint32_t GetCurrentProcessId(void);
uint32_t GetCurrentThreadId(void);
uint32_t GetLastError(void);
void *CreateFileA(const char *path, uint32_t access, uint32_t sharing, void *security,
                  uint32_t disposition, uint32_t attributes, void *model);
int WriteFile(void *file, const void *bytes, uint32_t size, uint32_t *written, void *overlapped);
int TerminateProcess(void *process, uint32_t status);
uint32_t WaitForSingleObject(void *handle, uint32_t milliseconds);

static inline void print(const char *text)
{
    uint32_t written;
    WriteFile(GetStdHandle(STD_OUTPUT_HANDLE), text, (uint32_t)strlen(text), &written, NULL);
}

int sprintf(char *text, const char *format, ...);

// With no start-up code, a program has to ask for its arguments. The list ends with NULL.
static inline char **program_arguments(void)
{
    _configure_narrow_argv(UNEXPANDED_ARGUMENTS);
    return *__p___argv();
}
