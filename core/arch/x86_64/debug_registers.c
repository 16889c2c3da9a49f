#include "core/arch/debug_registers.h"

#ifdef __x86_64__

#include <errno.h>
#include <sys/ptrace.h>
#include <sys/user.h>

enum {
    STATUS = 6,
    CONTROL = 7,
    ENABLE_BITS = 2, // Each slot has so many bits that enable it, from bit 0 on.
    CONDITIONS_SHIFT = 16,
    CONDITION_BITS = 4, // Each slot has two bits for the kind, and then two for the size.
};

static size_t offset_of(size_t number)
{
    return offsetof(struct user, u_debugreg) + number * sizeof(long);
}

static struct error *write_register(pid_t thread, size_t number, uint64_t value)
{
    if (ptrace(PTRACE_POKEUSER, thread, offset_of(number), value) != 0)
        return error_os(errno, "cannot set a debug register of thread %d", thread);
    return NULL;
}

struct error *debug_registers_set(pid_t thread, const struct probe *probes, size_t count)
{
    static const uint64_t kinds[] = {[PROBE_EXECUTE] = 0, [PROBE_WRITE] = 1, [PROBE_ACCESS] = 3};
    static const uint64_t sizes[] = {[1] = 0, [2] = 1, [4] = 3, [8] = 2};
    TRY(write_register(thread, CONTROL, 0));
    uint64_t control = 0;
    for (size_t slot = 0; slot < count; slot++) {
        const struct probe *probe = &probes[slot];
        uint64_t condition =
            probe->kind == PROBE_EXECUTE ? 0 : kinds[probe->kind] | sizes[probe->size] << 2;
        control |= UINT64_C(1) << (slot * ENABLE_BITS) |
                   condition << (CONDITIONS_SHIFT + slot * CONDITION_BITS);
        TRY(write_register(thread, slot, probe->address));
    }
    return control ? write_register(thread, CONTROL, control) : NULL;
}

int debug_registers_take_hit(pid_t thread, const siginfo_t *trap, const struct probe *probes,
                             size_t count)
{
    (void)trap;
    (void)probes;
    errno = 0;
    long hits = ptrace(PTRACE_PEEKUSER, thread, offset_of(STATUS), NULL) & ((1 << count) - 1);
    if (errno || !hits)
        return -1;
    error_destroy(write_register(thread, STATUS, 0));
    return __builtin_ctzl((unsigned long)hits);
}

#endif
