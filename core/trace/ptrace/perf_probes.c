#include "core/trace/ptrace/perf_probes.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include "core/target/linux/procfs.h"

static int open_event(pid_t thread, const struct probe *probe)
{
    static const uint32_t kinds[] = {[PROBE_EXECUTE] = HW_BREAKPOINT_X,
                                     [PROBE_WRITE] = HW_BREAKPOINT_W,
                                     [PROBE_ACCESS] = HW_BREAKPOINT_RW};
    struct perf_event_attr event = {
        .type = PERF_TYPE_BREAKPOINT,
        .size = sizeof(event),
        .bp_type = kinds[probe->kind],
        .bp_addr = probe->address,
        .bp_len = probe->kind == PROBE_EXECUTE ? sizeof(long) : probe->size,
        .sample_period = 1,
        .wakeup_events = 1,
        .exclude_kernel = true,
        .exclude_hv = true,
    };
    return (int)syscall(SYS_perf_event_open, &event, thread, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

static struct error *explain_failure(pid_t thread)
{
    if (errno == ENOSPC)
        return error_os(
            errno, "another tool is using the processor's breakpoint slots in thread %d", thread);
    if (errno == EMFILE)
        return error_os(errno,
                        "each breakpoint takes a descriptor for each thread; raise `ulimit -n`");
    return error_os(errno, "cannot set a hardware breakpoint in thread %d", thread);
}

struct error *perf_probes_init(struct perf_probes *set, pid_t thread, const struct probe *probes,
                               size_t count)
{
    struct f_owner_ex owner = {.type = F_OWNER_TID, .pid = thread};
    for (set->count = 0; set->count < count;) {
        int descriptor = open_event(thread, &probes[set->count]);
        if (descriptor < 0)
            return explain_failure(thread);
        set->descriptors[set->count++] = descriptor;
        // O_ASYNC comes last: until the signal is chosen it would be SIGIO, which kills.
        if (fcntl(descriptor, F_SETOWN_EX, &owner) != 0 ||
            fcntl(descriptor, F_SETSIG, PROBE_SIGNAL) != 0 ||
            fcntl(descriptor, F_SETFL, O_ASYNC) != 0)
            return explain_failure(thread);
    }
    return NULL;
}

void perf_probes_deinit(struct perf_probes *set)
{
    while (set->count > 0)
        close(set->descriptors[--set->count]);
}

struct error *perf_probes_enable(const struct perf_probes *set, size_t slot, bool enabled)
{
    if (ioctl(set->descriptors[slot], enabled ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0))
        return error_os(errno, "cannot switch a hardware breakpoint");
    return NULL;
}

int perf_probes_match(const struct perf_probes *set, const siginfo_t *signal)
{
    if (signal->si_signo != PROBE_SIGNAL ||
        (signal->si_code != POLL_IN && signal->si_code != POLL_HUP))
        return -1;
    for (size_t slot = 0; slot < set->count; slot++) {
        if (set->descriptors[slot] == signal->si_fd)
            return (int)slot;
    }
    return -1;
}

// The levels above 2 come from Debian's and Ubuntu's patch, which asks for CAP_SYS_ADMIN.
const char *perf_explain_refusal(int failure)
{
    if (failure == EACCES && procfs_forbids_perf_events())
        return "kernel.perf_event_paranoid (set it to 2, or add CAP_SYS_ADMIN)";
    if (failure == EPERM || failure == EACCES || failure == ENOSYS)
        return "a seccomp filter or a security module (in a container, add --cap-add PERFMON, or "
               "SYS_ADMIN before Linux 5.8 or Docker 23)";
    return NULL;
}

struct error *perf_probes_check_allowed(void)
{
    uint64_t never_written = 0;
    struct probe trial = {(uintptr_t)&never_written, PROBE_WRITE, sizeof(never_written)};
    AUTO_CLOSE int descriptor = open_event(0, &trial);
    if (descriptor >= 0)
        return NULL;
    int failure = errno;
    const char *forbidder = perf_explain_refusal(failure);
    if (forbidder)
        return error_create(ERROR_REFUSED,
                            "safe breakpoints need perf_event_open, which is forbidden by %s",
                            forbidder);
    return error_create(
        ERROR_REFUSED,
        "safe breakpoints need perf's hardware breakpoints, which this machine lacks (%s)",
        strerror(failure));
}
