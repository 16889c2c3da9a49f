// A library to preload, which shows a program 24 processors. Their perf events are real ones, of
// the first processor, so their rings count against the kernel's real limits.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdarg.h>
#include <sys/syscall.h>

int get_nprocs_conf(void)
{
    return 24;
}

long syscall(long number, ...)
{
    long (*real)(long, ...) = dlsym(RTLD_NEXT, "syscall");
    long words[6];
    va_list arguments;
    va_start(arguments, number);
    for (int i = 0; i < 6; i++)
        words[i] = va_arg(arguments, long);
    va_end(arguments);
    if (number == SYS_perf_event_open && (int)words[2] > 0)
        words[2] = 0;
    return real(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}
