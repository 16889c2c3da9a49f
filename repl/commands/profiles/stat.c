// The command `stat` shows the kernel's and the processor's counts of what a process does.

#include <math.h>

#include "core/profile/perf/perf_events.h"
#include "repl/commands/commands.h"
#include "repl/commands/live/open_ended.h"

enum counter {
    CPU_TIME,
    SWITCHES,
    FAULTS,
    CYCLES,
    INSTRUCTIONS,
    CACHE_MISSES,
    BRANCH_MISSES,
    COUNTERS
};

static const struct perf_event_attr kinds[COUNTERS] = {
    [CPU_TIME] = {.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_TASK_CLOCK},
    [SWITCHES] = {.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_CONTEXT_SWITCHES},
    [FAULTS] = {.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_PAGE_FAULTS},
    [CYCLES] = {.type = PERF_TYPE_HARDWARE, .config = PERF_COUNT_HW_CPU_CYCLES},
    [INSTRUCTIONS] = {.type = PERF_TYPE_HARDWARE, .config = PERF_COUNT_HW_INSTRUCTIONS},
    [CACHE_MISSES] = {.type = PERF_TYPE_HARDWARE, .config = PERF_COUNT_HW_CACHE_MISSES},
    [BRANCH_MISSES] = {.type = PERF_TYPE_HARDWARE, .config = PERF_COUNT_HW_BRANCH_MISSES},
};

static struct cell ratio(double part, double whole)
{
    return cell_real(round(100 * part / fmax(whole, 1)) / 100);
}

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
DEFINE_ROW(stat_row, STAT_COLUMNS);

static struct error *emit_counts(struct call *call, const struct perf_events *events,
                                 uint64_t elapsed_ns)
{
    struct cell counts[COUNTERS];
    for (size_t i = 0; i < COUNTERS; i++)
        counts[i] = cell_if(events[i].all.count, cell_count(perf_events_count(&events[i])));
    double time = (double)counts[CPU_TIME].bits;
    bool has_cycles = counts[CYCLES].bits && counts[INSTRUCTIONS].bits;
    return emit(call, stat_row, .seconds = ratio((double)elapsed_ns, NS_PER_SECOND),
                .cpu_seconds = ratio(time, NS_PER_SECOND),
                .cpu_percent = ratio(100 * time, (double)elapsed_ns),
                .context_switches = // A thread is switched only in the kernel.
                cell_if(events[SWITCHES].sees_kernel, counts[SWITCHES]),
                .page_faults = counts[FAULTS], .cycles = counts[CYCLES],
                .instructions = counts[INSTRUCTIONS],
                .instructions_per_cycle =
                    cell_if(has_cycles,
                            ratio((double)counts[INSTRUCTIONS].bits, (double)counts[CYCLES].bits)),
                .cache_misses = counts[CACHE_MISSES], .branch_misses = counts[BRANCH_MISSES]);
}

static struct error *run_stat(struct call *call)
{
    struct perf_events *events = call->state;
    struct limits limits;
    TRY(live_require(call->session, call->command->name));
    TRY(limits_read(call, &limits));
    TRY(process_pause(call->program));
    for (size_t i = 0; i < COUNTERS; i++)
        TRY(error_ignore(perf_events_add_counted(&events[i], call->program->target, kinds[i]),
                         ERROR_UNSUPPORTED));
    live_let_go(call->session);
    uint64_t began_ns = monotonic_ns();
    for (size_t i = 0; i < COUNTERS; i++)
        perf_events_enable(&events[i], true);
    TRY(limits_read(call, &limits));
    while (!string_equal(live_state(call->session), "ended")) {
        if (!limits_wait(call, &limits, monotonic_ns() + 100 * NS_PER_MS))
            break;
    }
    return emit_counts(call, events, monotonic_ns() - began_ns);
}

static void release_stat(struct call *call)
{
    for (size_t i = 0; i < COUNTERS; i++)
        perf_events_deinit((struct perf_events *)call->state + i);
}

const struct command command_stat = {
    .name = "stat",
    .options = {{"duration", "S", "end after this many seconds; otherwise Ctrl-C ends it",
                 OPERAND_WORD}},
    .summary = "CPU time, context switches, page faults, and the processor's counters",
    .help = "The processes that it starts meanwhile count too. A figure is unknown if the machine "
            "has no such counter, or if kernel.perf_event_paranoid hides it.",
    .example = "stat --duration 0.1",
    .table = {COLUMNS(STAT_COLUMNS), .style = STYLE_RECORD},
    .pause = PAUSE_NEVER,
    .state_size = COUNTERS * sizeof(struct perf_events),
    .run = run_stat,
    .release = release_stat,
};
