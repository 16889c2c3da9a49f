#include "core/trace/stopped_thread.h"

#include <elf.h>
#include <inttypes.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

#include "core/target/procfs.h"

bool stopped_thread_read(const struct target *target, uint64_t id, struct thread *thread)
{
    uint64_t slots[MOST_KERNEL_SLOTS];
    struct iovec vector = {slots, sizeof(slots)};
    const struct thread *listed = target_find_thread(target, id);
    *thread = (struct thread){.id = id, .own_id = listed ? listed->own_id : id};
    if (ptrace(PTRACE_GETREGSET, (pid_t)id, (long)NT_PRSTATUS, &vector) != 0 ||
        vector.iov_len != target->arch->kernel_slots * sizeof(*slots))
        return false;
    registers_from_kernel(target->arch, slots, &thread->registers);
    return true;
}

static void add_vectors(const struct arch *arch, struct thread *thread)
{
    uint8_t saved[MOST_VECTOR_BYTES];
    struct iovec vector = {saved, sizeof(saved)};
    if (ptrace(PTRACE_GETREGSET, (pid_t)thread->id, (long)NT_PRFPREG, &vector) == 0)
        registers_add_vectors(arch, (struct bytes){saved, vector.iov_len}, &thread->registers);
}

struct error *stopped_thread_add_details(const struct target *target, struct arena *names,
                                         struct thread *thread)
{
    AUTO_TEXT struct text status = {0};
    TRY(error_keep_fatal(procfs_read(&status, "/proc/%" PRIu64 "/task/%" PRIu64 "/status",
                                     target->pid, thread->id)));
    const char *name = procfs_field(&status, "Name");
    if (name)
        thread->name = ALLOCATED(arena_substring(names, name, strcspn(name, "\n")));
    // Its id in each nested namespace, the innermost last.
    for (const char *ids = procfs_field(&status, "NSpid"); ids && *ids && *ids != '\n';) {
        char *rest;
        thread->own_id = strtoull(ids, &rest, 10);
        ids = rest > ids ? rest : NULL;
    }
    const char *blocked = procfs_field(&status, "SigBlk");
    thread->blocked_signals = blocked ? strtoull(blocked, NULL, 16) : 0;
    add_vectors(target->arch, thread);
    return NULL;
}

void stopped_thread_add_signal(struct thread *thread)
{
    siginfo_t details;
    if (ptrace(PTRACE_GETSIGINFO, (pid_t)thread->id, NULL, &details) == 0)
        thread->signal = (struct signal_record){details.si_signo, true, details.si_code,
                                                (uintptr_t)details.si_addr};
}
