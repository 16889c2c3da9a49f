// This header reads the system call of a thread that ptrace has stopped at one.
#pragma once

#include <stdbool.h>
#include <sys/types.h>

// This says whether the call will end the whole process.
bool system_call_ends_process(pid_t thread);
