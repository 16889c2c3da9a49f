// This source samples allocation's slow path, with breakpoints that stop nothing and are armed in
// short windows.

#include <linux/hw_breakpoint.h>
#include <math.h>

#include "core/profile/sources/sources.h"

#define MEAN_ROUND_NS (10 * NS_PER_MS)
#define SHORTEST_WINDOW_NS (30 * NS_PER_US)
#define FIRST_DUTY 0.1

enum {
    HITS_PER_SECOND = 1500, // Each hit takes the process some microseconds.
    UNWOUND_PER_ROUND = 6,
    TOGGLE_SHARE = 25, // A round takes at least this many times as long as arming does.
    MOST_DISAGREEMENT = 4,
};

struct allocations {
    struct recorder *recorder;
    struct allocation_probes probes;
    struct allocation allocation;
    struct call_stack stack;
    struct cell allocated;

    // The duty is the share of the time that the probes are armed, and the weight is how many hits
    // an unwound one stands for.
    double duty;
    double weight;
    uint64_t stride;
    uint64_t hits;
    uint64_t round_began_ns;
};

static struct error *prepare(void *state, struct recorder *recorder)
{
    struct allocations *source = state;
    source->recorder = recorder;
    return program_call(recorder->program, "allocations", live.allocation_probes, &source->probes);
}

static struct error *open_probes(void *state, struct recorder *recorder,
                                 const struct target *paused)
{
    const struct allocations *source = state;
    for (size_t i = 0; i < source->probes.count; i++) {
        struct perf_event_attr probe = {.type = PERF_TYPE_BREAKPOINT,
                                        .bp_type = HW_BREAKPOINT_X,
                                        .bp_addr = source->probes.addresses[i],
                                        .bp_len = sizeof(long),
                                        .sample_period = 1,
                                        .sample_stack_user = SAMPLED_STACK,
                                        .exclude_kernel = true};
        TRY(perf_events_add_sampled(&recorder->events, paused, probe));
    }
    return NULL;
}

static void read_meter(struct allocations *source)
{
    struct program *program = source->recorder->program;
    struct meter meter = {0};
    if (!program_offers(program, live.meter) ||
        error_consume(program->runtime.live.meter(program->instance, &meter)) ||
        meter.allocated.kind == CELL_UNKNOWN || meter.allocated.bits < source->allocated.bits)
        return;
    if (source->allocated.kind != CELL_UNKNOWN)
        recorder_tally(source->recorder)->expected += meter.allocated.bits - source->allocated.bits;
    source->allocated = meter.allocated;
}

static struct error *start(void *state, struct recorder *recorder)
{
    (void)recorder;
    struct allocations *source = state;
    source->stride = 1;
    source->duty = FIRST_DUTY;
    source->round_began_ns = monotonic_ns();
    read_meter(source);
    return NULL;
}

static struct error *read_allocation(void *context, const struct thread *thread)
{
    struct allocations *source = context;
    source->allocation = (struct allocation){0};
    return error_keep_fatal(program_call(source->recorder->program, "allocations",
                                         live.read_allocation, thread, &source->allocation));
}

static struct error *take_record(void *context, const struct perf_record *record,
                                 struct sampled_thread *thread)
{
    struct allocations *source = context;
    struct recorder *recorder = source->recorder;
    if (record->kind != RECORD_SAMPLE || ++source->hits % source->stride)
        return NULL;
    TRY(recorder_unwind(recorder, record, thread, read_allocation, source, &source->stack));
    if (!thread->is_wanted)
        return NULL;
    uint64_t weight = (uint64_t)((double)source->allocation.bytes * source->weight);
    const char *type = source->allocation.type;
    recorder_cut_to_managed(recorder, &source->stack);
    TRY(recorder_push(recorder, &source->stack, type ? type : "[unknown type]", FRAME_TYPE));
    recorder_tally(recorder)->observed += weight;
    return recorder_add(recorder, &source->stack, weight);
}

// The duty narrows at once, and widens slowly. The hits of a window that overran because this
// thread woke late are no reason to narrow it: the few after it would each get a huge weight.
static void adjust_duty(struct allocations *source, double hits_per_second, double overrun)
{
    double excess = hits_per_second / HITS_PER_SECOND;
    if (excess / overrun > 2)
        source->duty /= excess / overrun;
    else
        source->duty = fmin(1, source->duty * (excess > 1 ? 0.95 : 1.05));
}

// This arms the probes for a part of a round of random length, so that no rhythm of the program's
// can hide from them.
static struct error *step(void *state, struct recorder *recorder)
{
    struct allocations *source = state;
    uint64_t round = recorder_vary(recorder, MEAN_ROUND_NS);
    uint64_t planned = max_u64((uint64_t)((double)round * source->duty), SHORTEST_WINDOW_NS);
    uint64_t window = planned;
    uint64_t asked = monotonic_ns();
    perf_events_enable(&recorder->events, true);
    uint64_t toggle = monotonic_ns() - asked;
    sleep_ns(window);
    bool stays_armed = source->duty >= 1;
    if (!stays_armed) {
        perf_events_enable(&recorder->events, false);
        window = monotonic_ns() - asked;
        round = max_u64(max_u64(round, window), toggle * TOGGLE_SHARE);
        sleep_ns(round - window);
    }
    double share =
        stays_armed ? 1 : (double)window / (double)(monotonic_ns() - source->round_began_ns);
    source->round_began_ns = monotonic_ns();
    source->weight = (double)source->stride / share;
    uint64_t before = source->hits;
    TRY(recorder_drain(recorder, take_record, source));
    uint64_t hits = source->hits - before;
    source->stride = hits / UNWOUND_PER_ROUND + 1;
    adjust_duty(source, (double)hits * NS_PER_SECOND / (double)round,
                (double)window / (double)planned);
    read_meter(source);
    return NULL;
}

// An armed probe slows the allocation that it counts, so the runtime's own total sets the scale.
static struct error *conclude(void *state, struct recorder *recorder, bool wants_stacks,
                              struct sampling *sampling)
{
    (void)state;
    (void)recorder;
    (void)wants_stacks;
    struct tally *tally = &sampling->summary.tally;
    if (tally->expected * MOST_DISAGREEMENT < tally->observed && tally->expected)
        partial_add(&sampling->summary.partial, 0, 0,
                    "the samples stand for far more than the runtime says that it allocated, so "
                    "code that always takes the slow path has too large a share");
    if (tally->expected && tally->observed) {
        profile_scale(&sampling->profile, (double)tally->expected / (double)tally->observed);
        tally->observed = tally->expected;
    }
    sampling_remark(sampling, "The bytes are estimates.");
    return sampling_account(sampling, (struct accounting){.event = "allocation",
                                                          .unit = WEIGHT_BYTES,
                                                          .per_unit = 1,
                                                          .cause = "no allocation was sampled"});
}

static void close_source(void *state, struct recorder *recorder)
{
    (void)recorder;
    call_stack_deinit(&((struct allocations *)state)->stack);
}

const struct sample_source allocation_source = {
    .title = "Allocation",
    .state_size = sizeof(struct allocations),
    .prepare = prepare,
    .open = open_probes,
    .start = start,
    .step = step,
    .conclude = conclude,
    .close = close_source,
};
