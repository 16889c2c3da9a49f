#include "core/trace/start_up.h"

#include <elf.h>
#include <signal.h>

#include "core/lifecycle/lifecycle.h"
#include "core/trace/process.h"

// A runtime that has not started by then is taken for one that never will.
#define START_UP_PATIENCE_NS (30 * NS_PER_SECOND)
#define LONGEST_LOOK_INTERVAL_NS (10 * NS_PER_MS)

static struct error *ended_early(void)
{
    return error_create(ERROR_NOT_FOUND,
                        "the program ended before its own code began; run it alone to see why");
}

// This runs the process until an exec or, given an address, until that is reached.
static struct error *run_to(struct program *program, uint64_t address,
                            enum probe_mechanism mechanism)
{
    TRY(process_run_with_probes(program, &(struct probe){address, PROBE_EXECUTE, 0},
                                address ? 1 : 0, mechanism));
    struct trace_event event = {.kind = TRACE_NOTHING};
    while (event.kind == TRACE_NOTHING) {
        TRY(progress_check(program->options.progress));
        TRY(tracer_wait(program->tracer, UINT64_MAX, &event));
    }
    if (event.kind == TRACE_EXIT)
        return ended_early();
    TRY(tracer_pause(program->tracer));
    TRY(tracer_arm(program->tracer, NULL, 0, mechanism));
    return process_refresh(program);
}

static struct error *await_exec(struct program *program)
{
    return run_to(program, 0, PROBES_SAFE);
}

static uint64_t next_stop(struct program *program)
{
    return program->runtime.live.next_start_up_stop
               ? program->runtime.live.next_start_up_stop(program->instance)
               : 0;
}

struct error *start_up_run_with_probes(struct program *program, enum probe_mechanism mechanism)
{
    uint64_t entry = target_auxiliary_value(program->target, AT_ENTRY);
    if (program->target->threads.items[0].registers.values[program->target->arch->pc] != entry)
        TRY(run_to(program, entry, mechanism));
    for (uint64_t stop; (stop = next_stop(program));)
        TRY(run_to(program, stop, mechanism));
    return NULL;
}

static struct error *stop_in_executable(void *context, const struct physical_frame *frame)
{
    struct modules *modules = context;
    return modules_at(modules, frame->address) == modules->executable ? error_stop() : NULL;
}

// The dynamic loader is done once the executable is on the first thread's stack.
static struct error *check_loaded(struct program *program, bool *is_loaded)
{
    struct partial unread = {0};
    struct error *error = stack_unwind(program, &program->target->threads.items[0],
                                       stop_in_executable, program->modules, &unread);
    *is_loaded = error && error->code == ERROR_STOP;
    return error_keep_fatal(error);
}

// This runs the process to its first system call after that time, or for a while if it makes none.
static struct error *run_until(struct program *program, uint64_t earliest_ns,
                               struct trace_event *event)
{
    do {
        tracer_resume(program->tracer);
        TRY(progress_check(program->options.progress));
        TRY(tracer_wait(program->tracer, earliest_ns + LONGEST_LOOK_INTERVAL_NS, event));
    } while (event->kind == TRACE_SYSTEM_CALL && event->time_ns < earliest_ns);
    return event->kind == TRACE_EXIT ? ended_early() : NULL;
}

static struct error *follow_system_calls(struct program *program)
{
    uint64_t deadline_ns = monotonic_ns() + START_UP_PATIENCE_NS;
    bool is_loaded = false;
    // A look at the process costs far more than a system call, so the process runs for as long as
    // the last look took.
    for (uint64_t cost_ns = 0; monotonic_ns() < deadline_ns;) {
        struct trace_event event;
        TRY(run_until(program, monotonic_ns() + min_u64(cost_ns, LONGEST_LOOK_INTERVAL_NS),
                      &event));
        TRY(tracer_pause(program->tracer));
        TRY(process_refresh(program));
        if (event.kind == TRACE_EXITING) {
            tracer_note_exiting(program->tracer, event.thread.id);
            break;
        }
        if (!is_loaded || event.kind == TRACE_EXEC)
            TRY(check_loaded(program, &is_loaded));
        if (is_loaded && !next_stop(program))
            break;
        cost_ns = is_loaded ? monotonic_ns() - event.time_ns : 0;
    }
    return NULL;
}

struct error *start_up_run_by_system_calls(struct program *program)
{
    tracer_follow_system_calls(program->tracer, true);
    struct error *error = follow_system_calls(program);
    tracer_follow_system_calls(program->tracer, false);
    return error;
}

static struct error *run_to_exec(struct program *program, struct launch *launch)
{
    program->was_launched = true;
    TRY(tracer_pause(program->tracer));
    launch_open_gate(launch);
    return await_exec(program);
}

struct error *process_launch(const struct launch_options *launch_options,
                             const struct program_options *options, struct program **result)
{
    CLEANUP(launch_open_gate) struct launch launch = {.gate = -1};
    TRY(launch_start(launch_options, &launch));
    *result = NULL;
    struct error *error = process_open(launch.pid, options, result);
    if (!error)
        error = run_to_exec(*result, &launch);
    if (error && launch.gate >= 0)
        kill((pid_t)launch.pid, SIGKILL);
    if (error)
        program_destroy(TAKE(*result));
    return error;
}
