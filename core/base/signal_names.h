// This header names the signals that end a process.
#pragma once

#include <signal.h>
#include <stdio.h>

enum {
    SIGNAL_NAME_SIZE = 48
};

// The name reads "SIGSEGV". The result is NULL for no signal, and for the SIGSTOP with which a
// dumper paused the process.
static inline const char *fatal_signal_name(int number, char name[SIGNAL_NAME_SIZE])
{
    // The C library has this table only from glibc 2.32 on.
    static const char *const names[NSIG] = {
        [SIGHUP] = "HUP",       [SIGINT] = "INT",   [SIGQUIT] = "QUIT",   [SIGILL] = "ILL",
        [SIGTRAP] = "TRAP",     [SIGABRT] = "ABRT", [SIGBUS] = "BUS",     [SIGFPE] = "FPE",
        [SIGKILL] = "KILL",     [SIGUSR1] = "USR1", [SIGSEGV] = "SEGV",   [SIGUSR2] = "USR2",
        [SIGPIPE] = "PIPE",     [SIGALRM] = "ALRM", [SIGTERM] = "TERM",   [SIGSTKFLT] = "STKFLT",
        [SIGCHLD] = "CHLD",     [SIGCONT] = "CONT", [SIGTSTP] = "TSTP",   [SIGTTIN] = "TTIN",
        [SIGTTOU] = "TTOU",     [SIGURG] = "URG",   [SIGXCPU] = "XCPU",   [SIGXFSZ] = "XFSZ",
        [SIGVTALRM] = "VTALRM", [SIGPROF] = "PROF", [SIGWINCH] = "WINCH", [SIGPOLL] = "POLL",
        [SIGPWR] = "PWR",       [SIGSYS] = "SYS",
    };
    if (number <= 0 || number == SIGSTOP)
        return NULL;
    if (number < NSIG && names[number])
        snprintf(name, SIGNAL_NAME_SIZE, "SIG%s", names[number]);
    else
        snprintf(name, SIGNAL_NAME_SIZE, "SIG%d", number);
    return name;
}
