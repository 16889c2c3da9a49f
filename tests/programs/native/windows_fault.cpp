// This program for Windows crashes on its second thread, in the way that its argument names. Its
// last handler reports the exception and waits, as it would for Windows Error Reporting.

extern "C" {
#define _Noreturn
#include "../windows/win32.h"

struct exception_pointers {
    const uint32_t *code;
};

void *SetUnhandledExceptionFilter(int (*filter)(exception_pointers *));
void *CreateThread(void *security, size_t stack, uint32_t (*run)(void *), void *argument,
                   uint32_t flags, uint32_t *id);
void Sleep(uint32_t milliseconds);
int strcmp(const char *left, const char *right);
}

// The C++ library would define this table, to which the description of a thrown type points.
void *type_info_methods __asm__("??_7type_info@@6B@");

namespace shop
{
struct out_of_stock {
    int item;
};
} // namespace shop

extern const int constant = 7;
volatile int zero;

static int report(exception_pointers *exception)
{
    char line[200];
    sprintf(
        line,
        "{\"pid\": %u, \"thread\": %u, \"code\": %u, \"pointers\": %I64u, \"constant\": %I64u}\n",
        GetCurrentProcessId(), GetCurrentThreadId(), *exception->code, (uint64_t)exception,
        (uint64_t)&constant);
    print(line);
    Sleep(INFINITE);
    return 0;
}

void store(volatile int *place)
{
    *place = 1;
}

int divide(int number)
{
    return number / zero;
}

void sell()
{
    throw shop::out_of_stock{3};
}

uint32_t work(void *argument)
{
    const char *way = (const char *)argument;
    if (!strcmp(way, "null"))
        store(nullptr);
    if (!strcmp(way, "constant"))
        store((int *)&constant);
    if (!strcmp(way, "divide"))
        divide(1);
    sell();
    return 0;
}

extern "C" void start()
{
    SetUnhandledExceptionFilter(report);
    WaitForSingleObject(CreateThread(nullptr, 0, work, program_arguments()[1], 0, nullptr),
                        INFINITE);
}
