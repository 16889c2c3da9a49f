#include "core/trace/ptrace/stopped_thread.h"

#include <elf.h>
#include <inttypes.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include "core/target/linux/procfs.h"

static struct error *read_status(const struct target *target, uint64_t id, struct text *status)
{
    return error_keep_fatal(
        procfs_read(status, "/proc/%" PRIu64 "/task/%" PRIu64 "/status", target->pid, id));
}

static bool is_in_other_namespace(const struct target *target)
{
    vector_each (thread, &target->threads) {
        if (thread->own_id != thread->id)
            return true;
    }
    return false;
}

// The target lists only the threads that there were at the last pause.
static uint64_t find_own_id(const struct target *target, uint64_t id)
{
    const struct thread *listed = target_find_thread(target, id);
    AUTO_TEXT struct text status = {0};
    if (listed)
        return listed->own_id;
    if (!is_in_other_namespace(target) || error_consume(read_status(target, id, &status)))
        return id;
    return procfs_innermost_id(&status, id);
}

uint64_t running_thread_shown_id(const struct target *target, uint64_t own_id)
{
    uint64_t shown = target_shown_thread_id(target, own_id);
    AUTO_VECTOR thread_ids ids = {0};
    if (shown || error_consume(procfs_list_threads(target->pid, &ids)))
        return shown;
    // The newest thread most likely has the highest id.
    for (size_t i = ids.count; i-- > 0;) {
        if (find_own_id(target, ids.items[i]) == own_id)
            return ids.items[i];
    }
    return 0;
}

bool stopped_thread_read(const struct target *target, uint64_t id, struct thread *thread)
{
    uint64_t slots[MOST_KERNEL_SLOTS];
    struct iovec vector = {slots, sizeof(slots)};
    *thread = (struct thread){.id = id, .own_id = find_own_id(target, id)};
    if (ptrace(PTRACE_GETREGSET, (pid_t)id, (long)NT_PRSTATUS, &vector) != 0 ||
        vector.iov_len != target->arch->kernel_slots * sizeof(*slots))
        return false;
    registers_from_kernel(target->arch, slots, &thread->registers);
    uint32_t note = target->arch->kernel->thread_pointer_note;
    vector.iov_len = sizeof(*slots);
    if (note && ptrace(PTRACE_GETREGSET, (pid_t)id, (long)note, &vector) == 0)
        registers_set(&thread->registers, target->arch->thread_pointer, slots[0]);
    return true;
}

bool stopped_thread_is_ending_process(const struct target *target, uint64_t id)
{
    struct thread thread;
    return stopped_thread_read(target, id, &thread) &&
           thread.registers.values[target->arch->kernel->call_number] == SYS_exit_group;
}

void stopped_thread_add_vectors(const struct arch *arch, struct thread *thread)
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
    TRY(read_status(target, thread->id, &status));
    const char *name = procfs_field(&status, "Name");
    if (name)
        thread->name = ALLOCATED(arena_substring(names, name, strcspn(name, "\n")));
    thread->own_id = procfs_innermost_id(&status, thread->own_id);
    const char *blocked = procfs_field(&status, "SigBlk");
    thread->blocked_signals = blocked ? strtoull(blocked, NULL, 16) : 0;
    stopped_thread_add_vectors(target->arch, thread);
    return NULL;
}

void stopped_thread_add_signal(struct thread *thread)
{
    siginfo_t details;
    if (ptrace(PTRACE_GETSIGINFO, (pid_t)thread->id, NULL, &details) == 0)
        thread->signal = (struct signal_record){.number = details.si_signo,
                                                .has_details = true,
                                                .code = details.si_code,
                                                .fault_address = (uintptr_t)details.si_addr};
}

const char *running_thread_name(struct running_names *names, const struct target *target,
                                uint64_t id)
{
    char *name = map_get(&names->by_id, id);
    AUTO_TEXT struct text status = {0};
    if (name || !id || error_consume(read_status(target, id, &status)))
        return name;
    const char *field = procfs_field(&status, "Name");
    name = field ? arena_substring(&names->arena, field, strcspn(field, "\n")) : NULL;
    return name && !error_consume(map_put(&names->by_id, id, name)) ? name : NULL;
}

void running_names_deinit(struct running_names *names)
{
    map_deinit(&names->by_id);
    arena_deinit(&names->arena);
}
