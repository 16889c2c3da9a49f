#include "core/trace/ptrace/thread_probes.h"

#include <errno.h>
#include <inttypes.h>

#include "core/arch/arch.h"
#include "core/trace/ptrace/stopped_thread.h"

// These are the kernel's TRAP_TRACE and TRAP_HWBKPT, which glibc 2.28 does not define, and the code
// with which it tells a tracer that a step has led into a signal's handler.
enum {
    STEP_TRAP = 2,
    HARDWARE_TRAP = 4,
    HANDLER_TRAP = SIGTRAP,
};

static const struct probe_stepping *stepping_of(const struct probe_set *set)
{
    return set->target->arch->probe_stepping;
}

struct error *probe_check(struct target *target, const struct probe *probe)
{
    const struct probe_stepping *stepping = target->arch->probe_stepping;
    if (!stepping || probe->kind != PROBE_EXECUTE || stepping->can_step(target, probe->address))
        return NULL;
    return error_create(ERROR_USAGE,
                        "0x%" PRIx64 " is a system call, in an atomic loop or in the middle of an "
                        "instruction, where a breakpoint on %s could end or stall the process; set "
                        "it before that",
                        probe->address, target->arch->name);
}

// A thread may be killed even while it is stopped.
static struct error *unless_gone(struct error *error)
{
    if (error && error->os_error == ESRCH)
        error_destroy(TAKE(error));
    return error;
}

struct error *thread_probes_arm(struct thread_probes *own, const struct probe_set *set)
{
    if (own->armed || set->count == 0)
        return NULL;
    own->armed = true;
    return unless_gone(set->mechanism == PROBES_SAFE
                           ? perf_probes_init(&own->perf, own->id, set->probes, set->count)
                           : debug_registers_set(own->id, set->probes, set->count));
}

void thread_probes_deinit(struct thread_probes *own)
{
    perf_probes_deinit(&own->perf);
    perf_probes_deinit(&own->landing_perf);
}

void thread_probes_disarm(struct thread_probes *own, const struct probe_set *set)
{
    thread_probes_deinit(own);
    if (own->armed && set->mechanism == PROBES_UNSAFE)
        error_destroy(debug_registers_set(own->id, NULL, 0));
    own->armed = own->lifts_watches = own->lifts_all = false;
    own->landings[0].address = own->landed_at = own->repeated.pc = 0;
}

bool thread_probes_sent(const struct thread_probes *own, const struct probe_set *set,
                        const siginfo_t *signal)
{
    if (signal->si_signo != SIGTRAP)
        return perf_probes_match(&own->perf, signal) != NO_HIT ||
               perf_probes_match(&own->landing_perf, signal) != NO_HIT;
    return signal->si_code == HARDWARE_TRAP ? set->mechanism == PROBES_UNSAFE
                                            : stepping_of(set) && (signal->si_code == STEP_TRAP ||
                                                                   signal->si_code == HANDLER_TRAP);
}

static struct error *enable_watches(struct thread_probes *own, const struct probe_set *set,
                                    bool enabled)
{
    own->lifts_watches = !enabled;
    for (size_t slot = 0; slot < own->perf.count; slot++) {
        if (set->probes[slot].kind != PROBE_EXECUTE)
            TRY(perf_probes_enable(&own->perf, slot, enabled));
    }
    return NULL;
}

static struct error *head_for_landing(struct thread_probes *own, const struct probe_set *set,
                                      int slot, uint64_t pc)
{
    struct landings found = stepping_of(set)->find_landings(set->target, pc);
    size_t count = found.given_up ? 2 : 1;
    own->passed_slot = slot;
    own->landings[0].address = found.made;
    own->landings[1].address = found.given_up;
    if (set->mechanism == PROBES_UNSAFE)
        return debug_registers_set(own->id, own->landings, count);
    if (found.is_retried)
        TRY(enable_watches(own, set, false));
    perf_probes_deinit(&own->landing_perf);
    return perf_probes_init(&own->landing_perf, own->id, own->landings, count);
}

static struct error *land(struct thread_probes *own, const struct probe_set *set, uint64_t pc,
                          int *slot)
{
    bool is_made =
        own->landings[0].address == pc || set->probes[own->passed_slot].kind == PROBE_ACCESS;
    own->landings[0].address = 0;
    own->landed_at = set->mechanism == PROBES_SAFE ? pc : 0;
    *slot = is_made ? own->passed_slot : thread_probes_next_hit(own, set);
    perf_probes_deinit(&own->landing_perf);
    if (own->lifts_watches)
        TRY(enable_watches(own, set, true));
    return set->mechanism == PROBES_UNSAFE ? debug_registers_set(own->id, set->probes, set->count)
                                           : NULL;
}

static struct error *end_step(struct thread_probes *own, const struct probe_set *set,
                              const siginfo_t *signal)
{
    if (signal->si_code == HANDLER_TRAP)
        own->repeated = own->stepped;
    bool had_lifted = own->lifts_all;
    own->lifts_all = own->stands_at_probe = false;
    return had_lifted ? debug_registers_set(own->id, set->probes, set->count) : NULL;
}

static struct error *take_early_hit(struct thread_probes *own, const struct probe_set *set,
                                    int *slot)
{
    const struct arch *arch = set->target->arch;
    struct thread thread;
    if (!stopped_thread_read(set->target, (uint64_t)own->id, &thread))
        return NULL;
    uint64_t pc = thread.registers.values[arch->pc];
    if (own->landings[0].address &&
        (own->landings[0].address == pc || own->landings[1].address == pc))
        return land(own, set, pc, slot);
    if (*slot == NO_HIT)
        return NULL;
    if (set->probes[*slot].kind == PROBE_EXECUTE) {
        own->stands_at_probe = set->mechanism == PROBES_UNSAFE;
        if (own->repeated.pc == pc && own->repeated.sp == thread.registers.values[arch->sp]) {
            own->repeated.pc = 0;
            *slot = NO_HIT;
        }
        return NULL;
    }
    // A signal that comes late finds the access made.
    if (set->mechanism == PROBES_SAFE && !stepping_of(set)->is_pending(&thread.registers))
        return NULL;
    int watch = *slot;
    *slot = NO_HIT;
    return head_for_landing(own, set, watch, pc);
}

struct error *thread_probes_take(struct thread_probes *own, const struct probe_set *set,
                                 const siginfo_t *signal, int *slot)
{
    *slot = NO_HIT;
    if (signal->si_signo == SIGTRAP && signal->si_code != HARDWARE_TRAP)
        return unless_gone(end_step(own, set, signal));
    *slot = signal->si_signo == SIGTRAP
                ? debug_registers_take_hit(own->id, signal, set->probes, set->count)
                : perf_probes_match(&own->perf, signal);
    return stepping_of(set) && own->armed ? unless_gone(take_early_hit(own, set, slot)) : NULL;
}

int thread_probes_next_hit(struct thread_probes *own, const struct probe_set *set)
{
    uint64_t address = own->landed_at;
    own->landed_at = 0;
    for (size_t slot = 0; address && slot < set->count; slot++) {
        if (set->probes[slot].kind == PROBE_EXECUTE && set->probes[slot].address == address)
            return (int)slot;
    }
    return NO_HIT;
}

static bool find_pending_step(const struct thread_probes *own, const struct probe_set *set,
                              struct code_place *place)
{
    const struct arch *arch = set->target->arch;
    struct thread thread;
    if (!stepping_of(set) || !stopped_thread_read(set->target, (uint64_t)own->id, &thread))
        return false;
    *place =
        (struct code_place){thread.registers.values[arch->pc], thread.registers.values[arch->sp]};
    // After a step of coredig's own the kernel is set for another, which may simply be cancelled.
    return set->mechanism == PROBES_SAFE && stepping_of(set)->is_pending(&thread.registers);
}

bool thread_probes_owe_step(const struct thread_probes *own, const struct probe_set *set)
{
    struct code_place place;
    return find_pending_step(own, set, &place);
}

bool thread_probes_prepare_to_run(struct thread_probes *own, const struct probe_set *set)
{
    bool is_pending = find_pending_step(own, set, &own->stepped);
    if (!own->stands_at_probe)
        return is_pending;
    own->lifts_all = own->armed && !error_consume(debug_registers_set(own->id, NULL, 0));
    own->stands_at_probe = own->lifts_all;
    return own->lifts_all;
}
