#include "core/trace/process.h"

#include "core/heap/walk.h"
#include "core/target/live.h"
#include "core/target/procfs.h"
#include "core/trace/perf_probes.h"

#define REST_PATIENCE_NS (60 * NS_PER_SECOND)

enum {
    POLL_MICROSECONDS = 200,
    MOST_ALLOCATION_RETRIES = 20
};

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
    uint64_t started =
        program->runtime.started_at ? program->runtime.started_at(program->instance) : 0;
    return started ? run_to(program, started, name) : NULL;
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

static struct error *ignore_batch(void *context, const struct object_batch *batch)
{
    (void)context;
    (void)batch;
    return NULL;
}

static bool is_being_filled(void *context, const struct heap_run *run)
{
    (void)context;
    return run->region->takes_allocations;
}

// A thread that is paused while it allocates has made room for an object that has no type yet.
static struct error *check_allocations_whole(struct program *program, bool *whole)
{
    struct heap *heap;
    struct partial damage = {0};
    struct heap_walk walk = {
        .label = "checking new objects", .visit = ignore_batch, .wants = is_being_filled};
    struct error *error = program_heap(program, &heap);
    if (!error)
        error = heap_walk(heap, &walk, &damage);
    *whole = !error && !is_partial(&damage);
    return error_keep_fatal(error);
}

static bool is_collecting(struct program *program)
{
    bool collecting = false;
    return !failed(program->runtime.is_collecting(program->instance, &collecting)) && collecting;
}

static struct error *await_rest(struct program *program, uint64_t deadline_ns)
{
    do {
        TRY(progress_check(program->options.progress));
        usleep(POLL_MICROSECONDS);
    } while (is_collecting(program) && monotonic_ns() < deadline_ns);
    return NULL;
}

struct error *process_pause_at_rest(struct program *program, bool *had_to_run)
{
    *had_to_run = false;
    if (!program_offers(program, is_collecting))
        return process_pause(program);
    struct tracer *tracer = program->tracer;
    uint64_t deadline = monotonic_ns() + REST_PATIENCE_NS;
    bool was_paused = tracer_is_paused(tracer);
    // Asking once while it runs also loads what the question needs, which would lengthen the pause.
    if (!was_paused)
        is_collecting(program);
    for (unsigned retries = 0; !program->is_at_rest;) {
        TRY(process_pause(program));
        if (!program_offers(program, is_collecting) || tracer_is_job_stopped(tracer) ||
            monotonic_ns() > deadline)
            break;
        if (!is_collecting(program)) {
            TRY(check_allocations_whole(program, &program->is_at_rest));
            program->is_at_rest |= ++retries > MOST_ALLOCATION_RETRIES;
            if (program->is_at_rest)
                break;
        }
        *had_to_run = was_paused;
        process_release(program);
        TRY(await_rest(program, deadline));
    }
    return NULL;
}
