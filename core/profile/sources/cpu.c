// This source samples where the processors' time goes, and sets that against the process's own
// clock.

#include "core/profile/sources/cpu_clock.h"
#include "core/profile/sources/sources.h"

#define ROUND_NS (20 * NS_PER_MS)

// Less than so many periods of CPU time say nothing of what was missed.
enum {
    SLACK_PERIODS = 3
};

struct cpu {
    struct recorder *recorder;
    struct cpu_clock clock;
    struct call_stack stack;
};

static struct error *prepare(void *state, struct recorder *recorder)
{
    ((struct cpu *)state)->recorder = recorder;
    return kernel_symbols_load(&recorder->kernel);
}

static struct error *open_clock(void *state, struct recorder *recorder, const struct target *paused)
{
    struct cpu *cpu = state;
    TRY(cpu_clock_open(&cpu->clock, recorder, paused));
    perf_events_enable(&recorder->events, true);
    cpu_clock_start(&cpu->clock, recorder);
    return NULL;
}

static struct error *take_record(void *context, const struct perf_record *record,
                                 struct sampled_thread *thread)
{
    struct cpu *cpu = context;
    struct recorder *recorder = cpu->recorder;
    uint64_t periods = cpu_clock_follow(&cpu->clock, recorder, record);
    if (periods == 0)
        return NULL;
    TRY(recorder_unwind(recorder, record, thread, NULL, NULL, &cpu->stack));
    TRY(recorder_add(recorder, &cpu->stack, periods * cpu->clock.period_ns));
    return recorder_add_hot_spot(recorder, record, thread, periods);
}

static struct error *drain(struct cpu *cpu, bool is_flushing)
{
    // The clock is read first, or what the process runs during a slow draining would seem missed.
    recorder_tally(cpu->recorder)->expected +=
        cpu_clock_advance(&cpu->clock, cpu->recorder, is_flushing);
    return recorder_drain(cpu->recorder, take_record, cpu);
}

static struct error *step(void *state, struct recorder *recorder)
{
    (void)recorder;
    sleep_ns(ROUND_NS);
    return drain(state, false);
}

static struct error *flush(void *state, struct recorder *recorder)
{
    (void)recorder;
    return drain(state, true);
}

static struct error *conclude(void *state, struct recorder *recorder, bool wants_stacks,
                              struct sampling *sampling)
{
    (void)recorder;
    (void)wants_stacks;
    uint64_t period_ns = ((struct cpu *)state)->clock.period_ns;
    sampling->profile.period_ns = period_ns;
    return sampling_account(sampling, (struct accounting){
                                          .event = "cpu-clock",
                                          .unit = WEIGHT_SAMPLES,
                                          .per_unit = period_ns,
                                          .sees_kernel = ((struct cpu *)state)->clock.sees_kernel,
                                          .slack = SLACK_PERIODS * period_ns,
                                          .cause = "threads ran too briefly to be sampled",
                                      });
}

static void close_source(void *state, struct recorder *recorder)
{
    (void)recorder;
    call_stack_deinit(&((struct cpu *)state)->stack);
}

const struct sample_source cpu_source = {
    .title = "CPU",
    .state_size = sizeof(struct cpu),
    .prepare = prepare,
    .open = open_clock,
    .step = step,
    .flush = flush,
    .conclude = conclude,
    .close = close_source,
};
