// The names of the signals that end a process.
#pragma once

#include <signal.h>
#include <stdio.h>
#include <string.h>

enum {
    SIGNAL_NAME_SIZE = 24
};

// As "SIGSEGV". NULL for none, and for the SIGSTOP with which a dumper paused the process.
static inline const char *fatal_signal_name(int number, char name[SIGNAL_NAME_SIZE])
{
    if (number <= 0 || number == SIGSTOP)
        return NULL;
    if (sigabbrev_np(number))
        snprintf(name, SIGNAL_NAME_SIZE, "SIG%s", sigabbrev_np(number));
    else
        snprintf(name, SIGNAL_NAME_SIZE, "SIG%d", number);
    return name;
}
