#include "core/arch/debug_registers.h"

#ifdef __aarch64__

#include <elf.h>
#include <errno.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

// These are the fields of a slot's control register.
enum {
    ENABLED = 1,
    IN_USER_MODE = 2 << 1,
    ON_LOAD = 1 << 3,
    ON_STORE = 2 << 3,
    BYTES_SHIFT = 5, // There is a bit for each byte of a word.
    WORD = 8,
    INSTRUCTION_BYTES = 0xf,
};

// This is the start of the kernel's user_hwdebug_state.
struct slot_bank {
    uint32_t description;
    uint32_t unused;
    struct {
        uint64_t address;
        uint32_t control;
        uint32_t unused;
    } slots[BREAKPOINT_SLOTS];
};

static struct error *write_bank(pid_t thread, long note, const struct slot_bank *wanted,
                                size_t count)
{
    struct slot_bank bank;
    struct iovec vector = {&bank, sizeof(bank)};
    if (ptrace(PTRACE_GETREGSET, thread, note, &vector) != 0)
        return error_os(errno, "cannot read the debug registers of thread %d", thread);
    size_t present = min_u64((uint8_t)bank.description, BREAKPOINT_SLOTS);
    if (count > present)
        return error_create(ERROR_UNSUPPORTED, "this processor has only %zu such slots", present);
    // The kernel keeps a slot from perf once it has been written, so no idle one is.
    size_t used = count;
    for (size_t slot = 0; slot < present; slot++) {
        if (slot < count)
            bank.slots[slot] = wanted->slots[slot];
        else
            bank.slots[slot].control &= ~(uint32_t)ENABLED;
        used = bank.slots[slot].address ? slot + 1 : used;
    }
    vector.iov_len = offsetof(struct slot_bank, slots) + used * sizeof(*bank.slots);
    if (used > 0 && ptrace(PTRACE_SETREGSET, thread, note, &vector) != 0)
        return error_os(errno, "cannot set a debug register of thread %d", thread);
    return NULL;
}

struct error *debug_registers_set(pid_t thread, const struct probe *probes, size_t count)
{
    static const uint32_t kinds[] = {[PROBE_WRITE] = ON_STORE, [PROBE_ACCESS] = ON_LOAD | ON_STORE};
    struct slot_bank banks[2] = {0};
    size_t counts[2] = {0};
    for (const struct probe *probe = probes; probe < probes + count; probe++) {
        bool watches = probe->kind != PROBE_EXECUTE;
        uint32_t bytes =
            watches ? ((1U << probe->size) - 1) << probe->address % WORD : INSTRUCTION_BYTES;
        size_t slot = counts[watches]++;
        banks[watches].slots[slot].address =
            watches ? align_down(probe->address, WORD) : probe->address;
        banks[watches].slots[slot].control =
            ENABLED | IN_USER_MODE | kinds[probe->kind] | bytes << BYTES_SHIFT;
    }
    TRY(write_bank(thread, NT_ARM_HW_BREAK, &banks[false], counts[false]));
    return write_bank(thread, NT_ARM_HW_WATCH, &banks[true], counts[true]);
}

// The signal has the instruction's address, or else that of any byte of the access.
int debug_registers_take_hit(pid_t thread, const siginfo_t *trap, const struct probe *probes,
                             size_t count)
{
    (void)thread;
    uint64_t address = (uintptr_t)trap->si_addr;
    uint64_t least = UINT64_MAX;
    int nearest = -1;
    for (size_t slot = 0; slot < count; slot++) {
        uint64_t distance =
            max_u64(address, probes[slot].address) - min_u64(address, probes[slot].address);
        if (distance < least && (probes[slot].kind != PROBE_EXECUTE || distance == 0)) {
            least = distance;
            nearest = (int)slot;
        }
    }
    return nearest;
}

#endif
