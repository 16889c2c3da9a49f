#include "core/profile/allocation/allocation_sampler.h"

#include <linux/hw_breakpoint.h>
#include <math.h>

#define MEAN_ROUND_NS (10 * NS_PER_MS)
#define SHORTEST_WINDOW_NS (30 * NS_PER_US)
#define FIRST_DUTY 0.1

enum {
    HITS_PER_SECOND = 1500, // Each hit takes the process some microseconds.
    UNWOUND_PER_ROUND = 6,
    TOGGLE_SHARE = 25, // A round takes at least this many times as long as arming does.
};

struct allocation_sampler {
    struct recorder *recorder;
    allocation_visitor *visit;
    void *context;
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

struct error *allocation_sampler_create(struct recorder *recorder, allocation_visitor *visit,
                                        void *context, struct allocation_sampler **result)
{
    struct allocation_sampler *sampler = *result = ALLOCATED(calloc(1, sizeof(*sampler)));
    *sampler =
        (struct allocation_sampler){.recorder = recorder, .visit = visit, .context = context};
    return program_call(recorder->program, "allocations", live.allocation_probes, &sampler->probes);
}

struct error *allocation_sampler_open(struct allocation_sampler *sampler,
                                      const struct target *paused)
{
    struct recorder *recorder = sampler->recorder;
    for (size_t i = 0; i < sampler->probes.count; i++) {
        struct perf_event_attr probe = {.type = PERF_TYPE_BREAKPOINT,
                                        .bp_type = HW_BREAKPOINT_X,
                                        .bp_addr = sampler->probes.addresses[i],
                                        .bp_len = sizeof(long),
                                        .sample_period = 1,
                                        .sample_stack_user = SAMPLED_STACK,
                                        .exclude_kernel = true,
                                        .task = i == 0,
                                        .comm = i == 0};
        TRY(perf_events_add_sampled(&recorder->events, paused, probe));
    }
    return NULL;
}

static void read_meter(struct allocation_sampler *sampler)
{
    struct program *program = sampler->recorder->program;
    struct meter meter = {0};
    if (!program_offers(program, live.meter) ||
        error_consume(program->runtime.live.meter(program->instance, &meter)) ||
        meter.allocated.kind == CELL_UNKNOWN || meter.allocated.bits < sampler->allocated.bits)
        return;
    if (sampler->allocated.kind != CELL_UNKNOWN)
        recorder_tally(sampler->recorder)->expected +=
            meter.allocated.bits - sampler->allocated.bits;
    sampler->allocated = meter.allocated;
}

struct error *allocation_sampler_start(struct allocation_sampler *sampler)
{
    sampler->stride = 1;
    sampler->duty = FIRST_DUTY;
    sampler->round_began_ns = monotonic_ns();
    read_meter(sampler);
    return NULL;
}

static struct error *read_allocation(void *context, const struct thread *thread)
{
    struct allocation_sampler *sampler = context;
    sampler->allocation = (struct allocation){0};
    return error_keep_fatal(program_call(sampler->recorder->program, "allocations",
                                         live.read_allocation, thread, &sampler->allocation));
}

static struct error *take_record(void *context, const struct perf_record *record,
                                 struct sampled_thread *thread)
{
    struct allocation_sampler *sampler = context;
    struct recorder *recorder = sampler->recorder;
    if (record->kind != RECORD_SAMPLE || ++sampler->hits % sampler->stride)
        return NULL;
    TRY(recorder_unwind(recorder, record, thread, read_allocation, sampler, &sampler->stack));
    if (!thread->is_wanted)
        return NULL;
    uint64_t weight = (uint64_t)((double)sampler->allocation.bytes * sampler->weight);
    const char *type = sampler->allocation.type;
    recorder_cut_to_managed(recorder, &sampler->stack);
    TRY(recorder_push(recorder, &sampler->stack, type ? type : "[unknown type]", FRAME_TYPE));
    recorder_tally(recorder)->observed += weight;
    return sampler->visit(
        sampler->context,
        &(struct allocation_sample){record, thread, &sampler->allocation, &sampler->stack, weight});
}

// The duty narrows at once, and widens slowly. The hits of a window that overran because this
// thread woke late are no reason to narrow it: the few after it would each get a huge weight.
static void adjust_duty(struct allocation_sampler *sampler, double hits_per_second, double overrun)
{
    double excess = hits_per_second / HITS_PER_SECOND;
    if (excess / overrun > 2)
        sampler->duty /= excess / overrun;
    else
        sampler->duty = fmin(1, sampler->duty * (excess > 1 ? 0.95 : 1.05));
}

// This arms the probes for a part of a round of random length, so that no rhythm of the program's
// can hide from them.
struct error *allocation_sampler_step(struct allocation_sampler *sampler)
{
    struct recorder *recorder = sampler->recorder;
    uint64_t round = recorder_vary(recorder, MEAN_ROUND_NS);
    uint64_t planned = max_u64((uint64_t)((double)round * sampler->duty), SHORTEST_WINDOW_NS);
    uint64_t window = planned;
    uint64_t asked = monotonic_ns();
    perf_events_enable(&recorder->events, true);
    uint64_t toggle = monotonic_ns() - asked;
    sleep_ns(window);
    bool stays_armed = sampler->duty >= 1;
    if (!stays_armed) {
        perf_events_enable(&recorder->events, false);
        window = monotonic_ns() - asked;
        round = max_u64(max_u64(round, window), toggle * TOGGLE_SHARE);
        sleep_ns(round - window);
    }
    double share =
        stays_armed ? 1 : (double)window / (double)(monotonic_ns() - sampler->round_began_ns);
    sampler->round_began_ns = monotonic_ns();
    sampler->weight = (double)sampler->stride / share;
    uint64_t before = sampler->hits;
    TRY(recorder_drain(recorder, take_record, sampler));
    uint64_t hits = sampler->hits - before;
    sampler->stride = hits / UNWOUND_PER_ROUND + 1;
    adjust_duty(sampler, (double)hits * NS_PER_SECOND / (double)round,
                (double)window / (double)planned);
    read_meter(sampler);
    return NULL;
}

struct error *allocation_sampler_flush(struct allocation_sampler *sampler)
{
    return recorder_drain(sampler->recorder, take_record, sampler);
}

void allocation_sampler_destroy(struct allocation_sampler *sampler)
{
    if (sampler)
        call_stack_deinit(&sampler->stack);
    free(sampler);
}
