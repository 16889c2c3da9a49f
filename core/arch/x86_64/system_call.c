#include "core/arch/system_call.h"

#include <stddef.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>

bool system_call_ends_process(pid_t thread)
{
    return ptrace(PTRACE_PEEKUSER, thread, offsetof(struct user, regs.orig_rax), NULL) ==
           SYS_exit_group;
}
