#include "core/trace/process.h"

#include "core/lifecycle/lifecycle.h"
#include "core/target/linux/live.h"
#include "core/target/linux/procfs.h"
#include "core/trace/ptrace/perf_probes.h"

struct error *process_open(uint64_t pid, const struct program_options *options,
                           struct program **result)
{
    struct target *target;
    TRY(live_target_open(pid, &target));
    struct program_options own = *options;
    if (!own.paths.sysroot)
        own.paths.sysroot = target->root;
    TRY(program_create(target, &own, result));
    struct error *error = tracer_create(target, options->progress, &(*result)->tracer);
    if (error)
        program_destroy(TAKE(*result));
    return error;
}

struct error *process_attach(const char *pid_or_name, const struct program_options *options,
                             struct program **result)
{
    uint64_t pid = 0;
    TRY(procfs_find_process(pid_or_name, &pid));
    return process_open(pid, options, result);
}

struct error *process_refresh(struct program *program)
{
    bool code_changed;
    program_invalidate(program);
    TRY(live_target_refresh(program->target, &code_changed));
    // A runtime that could not be read may only have been starting.
    return code_changed || program->runtime_problem ? program_reload(program) : NULL;
}

struct error *process_pause(struct program *program)
{
    if (tracer_is_paused(program->tracer))
        return NULL;
    program->paused_at_ns = monotonic_ns();
    TRY(tracer_pause(program->tracer));
    return process_refresh(program);
}

void process_release(struct program *program)
{
    tracer_release(program->tracer);
    program_invalidate(program);
}

struct error *process_choose_mechanism(bool unsafe_allowed, enum probe_mechanism *mechanism)
{
    AUTO_ERROR struct error *refusal = perf_probes_check_allowed();
    *mechanism = refusal ? PROBES_UNSAFE : PROBES_SAFE;
    if (!refusal || unsafe_allowed)
        return NULL;
    return error_create(
        ERROR_REFUSED,
        "%s; `set unsafe-breakpoints on` uses ptrace's instead, but if coredig is then killed "
        "with SIGKILL, the process dies at its next breakpoint",
        refusal->message);
}

struct error *process_run_with_probes(struct program *program, const struct probe *probes,
                                      size_t count, enum probe_mechanism mechanism)
{
    TRY(tracer_pause(program->tracer));
    struct error *error = tracer_arm(program->tracer, probes, count, mechanism);
    if (error)
        tracer_release(program->tracer);
    else
        tracer_resume(program->tracer);
    program_invalidate(program);
    return error;
}
