// This source samples one of the kernel's or the processor's counters. The kernel varies the period
// to keep to the frequency, from 1 at first to millions, so each sample weighs as much as its
// period.

#include <math.h>

#include "core/profile/perf/event_names.h"
#include "core/profile/sources/sources.h"

#define ROUND_NS (20 * NS_PER_MS)

struct counter {
    struct perf_event_attr attributes;
    uint64_t count;
    uint64_t counted_ns;
};

static struct error *prepare(void *state, struct recorder *recorder)
{
    struct counter *counter = state;
    counter->attributes = (struct perf_event_attr){
        .freq = true,
        .sample_freq = recorder->request.frequency,
        .sample_type = PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN,
        .sample_stack_user = SAMPLED_STACK,
        .task = true,
        .comm = true,
    };
    TRY(perf_event_find(recorder->request.event, &counter->attributes));
    return kernel_symbols_load(&recorder->kernel);
}

static struct error *open_counter(void *state, struct recorder *recorder,
                                  const struct target *paused)
{
    const struct perf_event_attr *attributes = &((struct counter *)state)->attributes;
    TRY(error_wrap(perf_events_add_sampled(&recorder->events, paused, *attributes), "%s",
                   recorder->request.event));
    if (!recorder->events.sees_kernel && perf_event_is_in_kernel(attributes))
        return error_create(ERROR_REFUSED,
                            "%s happen in the kernel, which needs CAP_PERFMON, or "
                            "kernel.perf_event_paranoid of 1 or less",
                            recorder->request.event);
    perf_events_enable(&recorder->events, true);
    return NULL;
}

struct error *counter_add_sample(struct recorder *recorder, const struct perf_record *sample,
                                 struct sampled_thread *thread)
{
    AUTO_CALL_STACK struct call_stack stack = {0};
    recorder_tally(recorder)->observed += sample->period;
    TRY(recorder_unwind(recorder, sample, thread, NULL, NULL, &stack));
    TRY(recorder_add(recorder, &stack, sample->period));
    return recorder_add_hot_spot(recorder, sample, thread, sample->period);
}

static struct error *take_record(void *context, const struct perf_record *record,
                                 struct sampled_thread *thread)
{
    return record->kind == RECORD_SAMPLE ? counter_add_sample(context, record, thread) : NULL;
}

static struct error *flush(void *state, struct recorder *recorder)
{
    struct counter *counter = state;
    uint64_t count = max_u64(perf_events_count(&recorder->events), counter->count);
    recorder_tally(recorder)->expected += count - counter->count;
    counter->count = count;
    counter->counted_ns = monotonic_ns();
    return recorder_drain(recorder, take_record, recorder);
}

static struct error *step(void *state, struct recorder *recorder)
{
    sleep_ns(ROUND_NS);
    return monotonic_ns() - ((struct counter *)state)->counted_ns >= NS_PER_SECOND
               ? flush(state, recorder)
               : recorder_drain(recorder, take_record, recorder);
}

static struct error *conclude(void *state, struct recorder *recorder, bool wants_stacks,
                              struct sampling *sampling)
{
    (void)state;
    (void)wants_stacks;
    // `annotate` counts in samples.
    const struct tally *tally = &sampling->summary.tally;
    double scale = (double)tally->samples / (double)max_u64(profile_total(&sampling->profile), 1);
    vector_each (spot, &sampling->hot_spots)
        spot->samples = (uint64_t)llround((double)spot->samples * scale);
    return sampling_account(sampling,
                            (struct accounting){.event = recorder->request.event,
                                                .unit = WEIGHT_EVENTS,
                                                .per_unit = 1,
                                                .cause = "the events came after the last samples; "
                                                         "raise --frequency"});
}

const struct sample_source counter_source = {
    .title = "Events",
    .state_size = sizeof(struct counter),
    .prepare = prepare,
    .open = open_counter,
    .step = step,
    .flush = flush,
    .conclude = conclude,
};
