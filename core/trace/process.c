#include "core/trace/process.h"

#include "core/target/live.h"
#include "core/target/procfs.h"
#include "core/trace/perf_probes.h"

static struct error *open_process(uint64_t pid, const struct program_options *options,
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
    return open_process(pid, options, result);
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

struct error *process_choose_mechanism(const struct program *program, bool unsafe_allowed,
                                       enum probe_mechanism *mechanism)
{
    AUTO_ERROR struct error *refusal = perf_probes_check_allowed();
    *mechanism = refusal ? PROBES_UNSAFE : PROBES_SAFE;
    if (!refusal || unsafe_allowed || program->was_launched)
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

// Runs until the exec, or with an address until that is reached.
static struct error *run_to(struct program *program, uint64_t address, const char *name)
{
    enum probe_mechanism mechanism;
    TRY(process_choose_mechanism(program, true, &mechanism));
    TRY(process_run_with_probes(program, &(struct probe){address, PROBE_EXECUTE, 0},
                                address ? 1 : 0, mechanism));
    struct trace_event event = {.kind = TRACE_NOTHING};
    while (event.kind == TRACE_NOTHING) {
        TRY(progress_check(program->options.progress));
        TRY(tracer_wait(program->tracer, UINT64_MAX, &event));
    }
    if (event.kind == TRACE_EXIT)
        return error_create(ERROR_NOT_FOUND,
                            "%s ended before its own code began; run it alone to see why", name);
    TRY(tracer_pause(program->tracer));
    TRY(tracer_arm(program->tracer, NULL, 0, mechanism));
    return process_refresh(program);
}

static struct error *run_to_start(struct program *program, struct launch *launch, const char *name)
{
    program->was_launched = true;
    TRY(tracer_pause(program->tracer));
    launch_open_gate(launch);
    TRY(run_to(program, 0, name));
    uint64_t entry = target_auxiliary_value(program->target, AT_ENTRY);
    if (program->target->threads.items[0].registers.values[program->target->arch->pc] != entry)
        TRY(run_to(program, entry, name));
    while (program->runtime.next_start_up_stop) {
        uint64_t stop = program->runtime.next_start_up_stop(program->instance);
        if (!stop)
            break;
        TRY(run_to(program, stop, name));
    }
    return NULL;
}

struct error *process_launch(const struct launch_options *launch_options,
                             const struct program_options *options, struct program **result)
{
    CLEANUP(launch_open_gate) struct launch launch = {.gate = -1};
    TRY(launch_start(launch_options, &launch));
    *result = NULL;
    struct error *error = open_process(launch.pid, options, result);
    if (!error)
        error = run_to_start(*result, &launch, launch_options->arguments[0]);
    if (error && launch.gate >= 0)
        kill((pid_t)launch.pid, SIGKILL);
    if (error)
        program_destroy(TAKE(*result));
    return error;
}
