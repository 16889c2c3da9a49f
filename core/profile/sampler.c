#include "core/profile/sampler.h"

#include <linux/hw_breakpoint.h>
#include <math.h>
#include <signal.h>
#include <sys/prctl.h>

#include "core/lifecycle/lifecycle.h"
#include "core/profile/perf_events.h"
#include "core/profile/sampled_stack.h"
#include "core/target/linux/procfs.h"
#include "core/trace/process.h"

#define MEAN_ROUND_NS (10 * NS_PER_MS)
#define SHORTEST_WINDOW_NS (30 * NS_PER_US)
#define FIRST_DUTY 0.1
#define REFRESH_NS NS_PER_SECOND

enum {
    HITS_PER_SECOND = 1500, // Each hit takes the process some microseconds.
    UNWOUND_PER_ROUND = 6,
    TOGGLE_SHARE = 25, // A round takes at least this many times as long as arming does.
    MOST_DISAGREEMENT = 4,
};

struct sampler {
    uint64_t pid;
    struct program_options options;
    struct program *program;
    struct progress progress;
    struct perf_events events;
    struct allocation_probes probes; // There are no probes when time is sampled.
    pthread_t thread;
    bool has_thread;
    pthread_mutex_t lock; // The lock guards all that follows, and the program.

    struct sampling sampling; // Its hot spots are kept in the map below instead.
    struct map hot_spots;
    struct error *failure;
    uint64_t began_ns;
    uint64_t refreshed_ns;
    struct cell allocated_before;
    struct cell allocated;

    // When allocation is sampled, the duty is the share of the time that the probes are armed, and
    // the weight is how many hits an unwound one stands for.
    double duty;
    double weight;
    uint64_t stride;
    uint64_t hits;
    uint64_t round_began_ns;
    unsigned seed;
};

void sampling_deinit(struct sampling *sampling)
{
    profile_deinit(&sampling->profile);
    vector_deinit(&sampling->hot_spots);
}

static struct error *open_clock(struct sampler *sampler, const struct target *target,
                                uint64_t frequency)
{
    struct perf_event_attr cycles = {.type = PERF_TYPE_HARDWARE,
                                     .config = PERF_COUNT_HW_CPU_CYCLES,
                                     .freq = true,
                                     .sample_freq = frequency};
    struct perf_event_attr clock = {.type = PERF_TYPE_SOFTWARE,
                                    .config = PERF_COUNT_SW_CPU_CLOCK,
                                    .sample_period = NS_PER_SECOND / frequency};
    sampler->sampling.profile.period_ns = clock.sample_period;
    sampler->sampling.event = "cycles";
    if (!error_consume(perf_events_add_sampled(&sampler->events, target, cycles)))
        return NULL;
    perf_events_deinit(&sampler->events);
    sampler->sampling.event = "cpu-clock";
    return perf_events_add_sampled(&sampler->events, target, clock);
}

static struct error *open_probes(struct sampler *sampler, struct program *program)
{
    sampler->sampling.profile.counts_bytes = true;
    sampler->sampling.event = "allocation";
    TRY(program_call(program, "allocations", live.allocation_probes, &sampler->probes));
    for (size_t i = 0; i < sampler->probes.count; i++) {
        struct perf_event_attr probe = {.type = PERF_TYPE_BREAKPOINT,
                                        .bp_type = HW_BREAKPOINT_X,
                                        .bp_addr = sampler->probes.addresses[i],
                                        .bp_len = sizeof(long),
                                        .sample_period = 1,
                                        .exclude_kernel = true};
        TRY(perf_events_add_sampled(&sampler->events, program->target, probe));
    }
    return NULL;
}

struct error *sampler_create(struct program *program, uint64_t frequency, struct sampler **result)
{
    struct sampler *sampler = ALLOCATED(calloc(1, sizeof(*sampler)));
    pthread_mutex_init(&sampler->lock, NULL);
    sampler->pid = program->target->pid;
    sampler->options = program->options;
    sampler->options.progress = &sampler->progress;
    struct error *error =
        frequency ? open_clock(sampler, program->target, frequency) : open_probes(sampler, program);
    if (error)
        sampler_destroy(sampler);
    else
        *result = sampler;
    return error;
}

void sampler_destroy(struct sampler *sampler)
{
    if (!sampler)
        return;
    sampler->progress.cancelled = true;
    if (sampler->has_thread)
        pthread_join(sampler->thread, NULL);
    perf_events_deinit(&sampler->events);
    program_destroy(sampler->program);
    sampling_deinit(&sampler->sampling);
    map_deinit(&sampler->hot_spots);
    error_destroy(sampler->failure);
    pthread_mutex_destroy(&sampler->lock);
    free(sampler);
}

// A process maps new code as it runs.
static struct error *refresh(struct sampler *sampler, uint64_t least_age_ns)
{
    struct process_usage usage;
    if (monotonic_ns() - sampler->refreshed_ns < least_age_ns)
        return NULL;
    sampler->refreshed_ns = monotonic_ns();
    sampler->sampling.has_ended |= error_consume(procfs_read_usage(sampler->pid, &usage));
    return error_keep_fatal(process_refresh(sampler->program));
}

static struct error *count_hot_spot(struct sampler *sampler, uint64_t address)
{
    struct hot_spot *spot = map_get(&sampler->hot_spots, address);
    if (!spot) {
        spot = ALLOCATED(arena_new(&sampler->sampling.profile.arena, struct hot_spot, 1));
        spot->address = address;
        TRY(map_put(&sampler->hot_spots, address, spot));
    }
    spot->samples++;
    return NULL;
}

static struct error *take_sample(void *context, const struct perf_sample *sample)
{
    struct sampler *sampler = context;
    struct sampling *sampling = &sampler->sampling;
    const struct target *target = sampler->program->target;
    // A child that the process starts inherits the events too.
    if (sample->pid != sampler->pid || ++sampler->hits % sampler->stride)
        return NULL;
    uint64_t address = sample->thread.registers.values[target->arch->pc];
    const struct mapping *mapping = target_find_mapping(target, address);
    if (!mapping || !(mapping->permissions & MAY_EXECUTE))
        TRY(refresh(sampler, MEAN_ROUND_NS));
    struct sampled_stack stack;
    TRY(sampled_stack_add(sampler->program, sample, &sampling->profile, &stack));
    sampling->samples++;
    sampling->broken += stack.is_broken;
    sampling->profile.nodes.items[stack.leaf].self +=
        (uint64_t)((double)stack.weight * sampler->weight);
    return sample->is_in_kernel ? NULL : count_hot_spot(sampler, address);
}

static struct error *drain(struct sampler *sampler)
{
    struct program *program = sampler->program;
    struct meter meter = {0};
    TRY(refresh(sampler, REFRESH_NS));
    TRY(perf_events_drain(&sampler->events, program->target->arch, take_sample, sampler,
                          &sampler->sampling.lost));
    if (sampler->sampling.has_ended)
        return NULL;
    sampler->sampling.elapsed_ns = monotonic_ns() - sampler->began_ns;
    if (sampler->probes.count > 0 && program_offers(program, live.meter) &&
        !error_consume(program->runtime.live.meter(program->instance, &meter)))
        sampler->allocated = meter.allocated;
    return NULL;
}

static void sleep_ns(uint64_t span)
{
    nanosleep(&(struct timespec){(time_t)(span / NS_PER_SECOND), (long)(span % NS_PER_SECOND)},
              NULL);
}

// The duty narrows at once, and widens slowly. The hits of a window that overran because this
// thread woke late are no reason to narrow it: the few after it would each get a huge weight.
static void adjust_duty(struct sampler *sampler, double hits_per_second, double overrun)
{
    double excess = hits_per_second / HITS_PER_SECOND;
    if (excess / overrun > 2)
        sampler->duty /= excess / overrun;
    else
        sampler->duty = fmin(1, sampler->duty * (excess > 1 ? 0.95 : 1.05));
}

// This arms the probes for a part of a round of random length, so that no rhythm of the program's
// can hide from them. The result is the number of hits.
static uint64_t open_window(struct sampler *sampler, double *share)
{
    uint64_t round = MEAN_ROUND_NS / 2 + (uint64_t)rand_r(&sampler->seed) % MEAN_ROUND_NS;
    uint64_t planned = max_u64((uint64_t)((double)round * sampler->duty), SHORTEST_WINDOW_NS);
    uint64_t window = planned;
    uint64_t asked = monotonic_ns();
    perf_events_enable(&sampler->events, true);
    uint64_t toggle = monotonic_ns() - asked;
    sleep_ns(window);
    bool stays_armed = sampler->duty >= 1;
    if (!stays_armed) {
        perf_events_enable(&sampler->events, false);
        window = monotonic_ns() - asked;
        round = max_u64(max_u64(round, window), toggle * TOGGLE_SHARE);
        sleep_ns(round - window);
    }
    uint64_t hits = perf_events_backlog(&sampler->events) / SAMPLED_STACK;
    *share = stays_armed ? 1 : (double)window / (double)(monotonic_ns() - sampler->round_began_ns);
    sampler->round_began_ns = monotonic_ns();
    adjust_duty(sampler, (double)hits * NS_PER_SECOND / (double)round,
                (double)window / (double)planned);
    return hits;
}

static void *sample_until_cancelled(void *context)
{
    struct sampler *sampler = context;
    prctl(PR_SET_TIMERSLACK, 1);
    for (bool goes_on = true; goes_on;) {
        double share = 1;
        uint64_t hits = sampler->probes.count ? open_window(sampler, &share) : 0;
        if (sampler->probes.count == 0)
            sleep_ns(2 * MEAN_ROUND_NS);
        pthread_mutex_lock(&sampler->lock);
        sampler->stride = hits / UNWOUND_PER_ROUND + 1;
        sampler->weight = (double)sampler->stride / share;
        sampler->failure = drain(sampler);
        goes_on = !sampler->failure && !sampler->sampling.has_ended && !sampler->progress.cancelled;
        pthread_mutex_unlock(&sampler->lock);
    }
    perf_events_enable(&sampler->events, false);
    return NULL;
}

struct error *sampler_start(struct sampler *sampler)
{
    AUTO_TEXT struct text pid = {0};
    text_append_decimal(&pid, sampler->pid);
    TRY(process_attach(text_string(&pid), &sampler->options, &sampler->program));
    TRY(sampled_stack_prepare(sampler->program));
    sampler->stride = 1;
    sampler->duty = FIRST_DUTY;
    sampler->began_ns = sampler->round_began_ns = sampler->refreshed_ns = monotonic_ns();
    sampler->seed = (unsigned)sampler->began_ns;
    TRY(drain(sampler));
    sampler->allocated_before = sampler->allocated;
    perf_events_enable(&sampler->events, sampler->probes.count == 0);

    // Signals are for the thread that traces.
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    int failure = pthread_create(&sampler->thread, NULL, sample_until_cancelled, sampler);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    sampler->has_thread = !failure;
    return failure ? error_os(failure, "cannot start a thread") : NULL;
}

// An armed probe slows the allocation that it counts, so the runtime's own total sets the scale.
static double correction(const struct sampler *sampler)
{
    double estimate = (double)profile_total(&sampler->sampling.profile);
    bool is_known = sampler->allocated_before.kind != CELL_UNKNOWN &&
                    sampler->allocated.kind != CELL_UNKNOWN &&
                    sampler->allocated.bits > sampler->allocated_before.bits;
    return is_known && estimate > 0
               ? (double)(sampler->allocated.bits - sampler->allocated_before.bits) / estimate
               : 1;
}

static struct error *copy_out(struct sampler *sampler, struct sampling *sampling)
{
    const struct profile *profile = &sampler->sampling.profile;
    if (sampler->failure)
        return error_create(sampler->failure->code, "sampling has stopped: %s",
                            sampler->failure->message);
    *sampling = sampler->sampling;
    sampling->profile =
        (struct profile){.counts_bytes = profile->counts_bytes, .period_ns = profile->period_ns};
    double factor = correction(sampler);
    sampling->is_doubtful = factor * MOST_DISAGREEMENT < 1;
    const struct hot_spot *spot;
    for (size_t place = 0; (spot = map_next(&sampler->hot_spots, &place));)
        TRY(vector_push(&sampling->hot_spots, *spot));
    vector_sort_by_key(&sampling->hot_spots);
    return profile_merge(&sampling->profile, profile, factor);
}

struct error *sampler_read(struct sampler *sampler, struct sampling *sampling)
{
    pthread_mutex_lock(&sampler->lock);
    struct error *error = copy_out(sampler, sampling);
    pthread_mutex_unlock(&sampler->lock);
    return error;
}

bool sampler_has_ended(struct sampler *sampler)
{
    pthread_mutex_lock(&sampler->lock);
    bool has_ended = sampler->sampling.has_ended || sampler->failure;
    pthread_mutex_unlock(&sampler->lock);
    return has_ended;
}
