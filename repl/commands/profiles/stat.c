// The command `stat` shows the kernel's and the processor's counts of what a process does.

#include <inttypes.h>
#include <poll.h>
#include <sys/syscall.h>

#include "core/lifecycle/lifecycle.h"
#include "repl/commands/commands.h"
#include "repl/commands/live/open_ended.h"
#include "repl/commands/profiles/stat_figures.h"

// The oldest C library that is supported lacks this number, which all processors share.
#ifndef SYS_pidfd_open
#define SYS_pidfd_open 434
#endif

#define DEFAULT_EVENTS                                                                             \
    "task-clock,context-switches,page-faults,cycles,instructions,cache-misses,branch-misses"

// These are the columns that follow from the default events.
#define STAT_COLUMNS(PUBLIC, SECRET, FOR_PEOPLE)                                                   \
    PUBLIC(seconds, CELL_REAL, 0)                                                                  \
    PUBLIC(cpu_seconds, CELL_REAL, 0)                                                              \
    PUBLIC(cpu_percent, CELL_REAL, 0)                                                              \
    PUBLIC(context_switches, CELL_COUNT, 0)                                                        \
    PUBLIC(page_faults, CELL_COUNT, 0)                                                             \
    PUBLIC(cycles, CELL_COUNT, 0)                                                                  \
    PUBLIC(instructions, CELL_COUNT, 0)                                                            \
    PUBLIC(instructions_per_cycle, CELL_REAL, 0)                                                   \
    PUBLIC(cache_misses, CELL_COUNT, 0)                                                            \
    PUBLIC(branch_misses, CELL_COUNT, 0)

#define LONGEST_SLEEP_NS (100 * NS_PER_MS)
#define SHORTEST_INTERVAL_NS (10 * NS_PER_MS)

struct stat_state {
    struct counter_set set;
    struct figures figures;
    struct program *rerun; // This is a later run of the launched program, or NULL.
    struct counts latest;
    struct limits limits;
};

static struct program *counted_program(const struct call *call)
{
    const struct stat_state *state = call->state;
    return state->rerun ? state->rerun : call->program;
}

static struct error *begin_counting(struct call *call)
{
    struct stat_state *state = call->state;
    TRY(process_pause(counted_program(call)));
    TRY(counter_set_start(&state->set, counted_program(call)->target));
    state->latest = counter_set_read(&state->set);
    if (state->rerun)
        process_release(state->rerun);
    else
        live_let_go(call->session);
    return limits_read(call, &state->limits);
}

enum ending {
    INTERVAL_PASSED,
    DURATION_PASSED,
    PROCESS_ENDED,
    INTERRUPTED,
};

static enum ending await(struct call *call, uint64_t until_ns)
{
    const struct stat_state *state = call->state;
    struct program *program = counted_program(call);
    uint64_t end_ns = min_u64(until_ns, state->limits.deadline_ns);
    // The descriptor wakes coredig the moment that the process ends, so that its time is right.
    AUTO_CLOSE int process = (int)syscall(SYS_pidfd_open, (pid_t)program->target->pid, 0);
    while (!tracer_has_ended(program->tracer, &(int){0})) {
        uint64_t now_ns = monotonic_ns();
        if (live_take_interrupt(call->session))
            return INTERRUPTED;
        if (now_ns >= end_ns)
            return now_ns < state->limits.deadline_ns ? INTERVAL_PASSED : DURATION_PASSED;
        struct timespec span = timespec_from_ns(min_u64(end_ns - now_ns, LONGEST_SLEEP_NS));
        ppoll(&(struct pollfd){.fd = process, .events = POLLIN}, 1, &span, NULL);
    }
    return PROCESS_ENDED;
}

static struct counts take_span(struct stat_state *state)
{
    struct counts earlier = state->latest;
    state->latest = counter_set_read(&state->set);
    return counts_since(&earlier, &state->latest);
}

static struct error *count_once(struct call *call)
{
    struct stat_state *state = call->state;
    TRY(begin_counting(call));
    await(call, UINT64_MAX);
    struct counts span = take_span(state);
    return figures_emit(&state->figures, call, &span);
}

static struct error *count_intervals(struct call *call, uint64_t interval_ns)
{
    struct stat_state *state = call->state;
    call->table.style = STYLE_COLUMNS;
    call->table.streams = true;
    TRY(begin_counting(call));
    uint64_t began_ns = state->latest.time_ns;
    for (enum ending ending = INTERVAL_PASSED; ending == INTERVAL_PASSED;) {
        uint64_t next_ns =
            state->latest.time_ns + interval_ns - (state->latest.time_ns - began_ns) % interval_ns;
        // A duration that is a whole number of intervals leaves no sliver for a row of its own.
        bool is_last = next_ns + SHORTEST_INTERVAL_NS / 2 > state->limits.deadline_ns;
        ending = await(call, is_last ? UINT64_MAX : next_ns);
        struct counts span = take_span(state);
        TRY(figures_emit_interval(&state->figures, call, &span, state->latest.time_ns - began_ns));
    }
    return NULL;
}

static struct error *launch_again(struct call *call)
{
    struct stat_state *state = call->state;
    program_destroy(TAKE(state->rerun));
    return live_launch_copy(call->session, &state->rerun);
}

static void check_status(struct call *call)
{
    int status;
    if (tracer_has_ended(counted_program(call)->tracer, &status) && status > 0 &&
        !call->note.length) {
        text_append(&call->note, "The program failed in at least one of the runs.");
        call->note_warns = true;
    }
}

// A run that was cut short would spoil the means, so it is left out.
static struct error *count_repeatedly(struct call *call, uint64_t wanted, bool reruns)
{
    struct stat_state *state = call->state;
    bool is_whole = !reruns || call->session->control.is_starting;
    uint64_t runs = 0;
    for (bool is_first = true; runs < wanted; is_first = false, is_whole = true) {
        if (reruns && !is_first)
            TRY(launch_again(call));
        TRY(begin_counting(call));
        enum ending ending = await(call, UINT64_MAX);
        struct counts span = take_span(state);
        if (ending != (reruns ? PROCESS_ENDED : DURATION_PASSED)) {
            if (runs == 0)
                return ending == INTERRUPTED ? error_interrupted()
                                             : live_require(call->session, call->command->name);
            partial_add(&call->partial, 0, 0, "%s after %" PRIu64 " of %" PRIu64 " runs",
                        ending == INTERRUPTED ? "it was interrupted" : "the process ended", runs,
                        wanted);
            break;
        }
        check_status(call);
        if (is_whole)
            figures_add_run(&state->figures, &span);
        runs += is_whole;
    }
    return figures_emit_means(&state->figures, call);
}

static struct error *run_stat(struct call *call)
{
    struct stat_state *state = call->state;
    const char *events = call_option(call, "events");
    bool repeats = call_option(call, "repeat");
    bool reruns = repeats && !call_option(call, "duration");
    uint64_t interval_ns = 0;
    uint64_t runs = 1;
    TRY(live_require(call->session, call->command->name));
    TRY(limits_read(call, &state->limits));
    TRY(call_option_seconds(call, "interval", &interval_ns));
    TRY(call_option_number(call, "repeat", &runs));
    if (call_option(call, "interval") && interval_ns < SHORTEST_INTERVAL_NS)
        return call_misused(call, "--interval takes at least 0.01");
    if (runs == 0 || (repeats && interval_ns))
        return call_misused(call, "--repeat takes at least 1, and does not go with --interval");
    if (reruns && !call->session->control.launched)
        return call_misused(call, "--repeat needs --duration, unless coredig started the program");
    TRY(counter_set_init(&state->set, events ? events : DEFAULT_EVENTS));
    TRY(figures_init(&state->figures, &state->set, &call->arena));
    state->figures.decimals = repeats || interval_ns ? 3 : 2;
    if (repeats)
        return count_repeatedly(call, runs, reruns);
    if (call->session->control.launched && !call->session->control.is_starting)
        text_append(&call->note, "The program had started already. Its start-up counts if `stat` "
                                 "is the first command, as in `coredig -e stat --run PROGRAM`.");
    return interval_ns ? count_intervals(call, interval_ns) : count_once(call);
}

static void release_stat(struct call *call)
{
    struct stat_state *state = call->state;
    counter_set_deinit(&state->set);
    program_destroy(state->rerun);
}

const struct command command_stat = {
    .name = "stat",
    .options = {{"duration", "S", "end after this many seconds; otherwise Ctrl-C ends it",
                 OPERAND_WORD},
                {"interval", "S", "give a row for each span of this many seconds", OPERAND_WORD},
                {"repeat", "N",
                 "give the means of N runs of the program, or with --duration, of N measurements",
                 OPERAND_WORD},
                {"events", "A,B", "count these events, by perf's names for them", OPERAND_WORD}},
    .summary = "CPU time, context switches, page faults, and the processor's counters",
    .help = "The processes that it starts meanwhile count too. A figure is unknown if the machine "
            "has no such counter, or if kernel.perf_event_paranoid hides it. As the first command "
            "after --run, it counts from the program's exec on. With --repeat, each figure has "
            "another, NAME_spread: the standard error of its mean, in percent.",
    .example = "stat --duration 0.1",
    .table = {COLUMNS(STAT_COLUMNS), .style = STYLE_RECORD},
    .begins_at_exec = true,
    .pause = PAUSE_NEVER,
    .state_size = sizeof(struct stat_state),
    .run = run_stat,
    .release = release_stat,
};
