// Hits are thinned twice. The probes of busy threads are armed only in windows, which spares the
// process, and only some hits have their stacks unwound, which spares coredig.

#include "core/profile/allocation/allocation_sampler.h"

#include <math.h>
#include <sys/ioctl.h>

#include "core/profile/allocation/hit_weights.h"
#include "core/profile/allocation/probe_windows.h"
#include "core/profile/allocation/waiting_hits.h"
#include "core/profile/allocation/window_errors.h"

#define MEMORY_NS (500 * NS_PER_MS)
#define SHORTEST_MEMORY_NS (100 * NS_PER_MS)
#define SOONEST_METER_NS (50 * NS_PER_MS)
#define NEW_THREAD_NS (20 * NS_PER_MS)
#define FIRST_UNWINDING_NS (50 * NS_PER_US)

// Unwinding may take this share of a processor.
#define UNWINDING_SHARE 0.02

enum {
    FEWEST_SAMPLES_PER_SECOND = 100,
    REST_PER_METER = 400, // The meter rests for so many times as long as it takes to read.
    MOST_SLOWING = 4,
    EXTRAPOLATION_PERCENT = 15, // What the gaps between windows held is known about this well.
};

// These sums fade with time. They are of all that was allocated, in the gaps too.
struct recent {
    double ns;
    double hits;
    double wanted_hits;
    double wanted_bytes;
};

struct allocation_sampler {
    struct recorder *recorder;
    allocation_visitor *visit;
    void *context;
    struct allocation_probes probes;
    struct probe_windows windows;
    struct hit_weights weights;
    struct allocation allocation;
    struct call_stack stack;
    VECTOR(struct thread_meter *) due;
    allocation_sieve *sieve;
    struct waiting_hits waiting;
    struct window_errors errors;
    struct rhythm_reader rhythms;

    struct cell allocated;
    uint64_t next_meter_ns;
    struct recent recent;
    uint64_t drained_ns;
    double unwinding_ns;

    // One hit is unwound in each stride of bytes, at a random place. The two places count strides.
    double stride;
    double place;
    double next_place;
};

struct error *allocation_sampler_create(struct recorder *recorder, allocation_visitor *visit,
                                        void *context, struct allocation_sampler **result)
{
    struct allocation_sampler *sampler = *result = ALLOCATED(calloc(1, sizeof(*sampler)));
    sampler->recorder = recorder;
    sampler->visit = visit;
    sampler->context = context;
    sampler->unwinding_ns = FIRST_UNWINDING_NS;
    probe_windows_measure_hit(&sampler->windows);
    return program_call(recorder->program, "allocations", live.allocation_probes, &sampler->probes);
}

void allocation_sampler_destroy(struct allocation_sampler *sampler)
{
    if (!sampler)
        return;
    probe_windows_deinit(&sampler->windows);
    call_stack_deinit(&sampler->stack);
    waiting_hits_deinit(&sampler->waiting);
    window_errors_deinit(&sampler->errors);
    rhythm_reader_deinit(&sampler->rhythms);
    vector_deinit(&sampler->due);
    free(sampler);
}

// A disarmed probe reports no threads, so an event that counts nothing does that.
struct error *allocation_sampler_open(struct allocation_sampler *sampler,
                                      const struct target *paused)
{
    struct perf_events *events = &sampler->recorder->events;
    size_t first = events->all.count;
    TRY(perf_events_add_sampled(events, paused,
                                (struct perf_event_attr){.type = PERF_TYPE_SOFTWARE,
                                                         .config = PERF_COUNT_SW_DUMMY,
                                                         .exclude_kernel = true,
                                                         .task = true,
                                                         .comm = true}));
    for (size_t i = first; i < events->all.count; i++)
        ioctl(events->all.items[i].descriptor, PERF_EVENT_IOC_ENABLE, 0);
    return probe_windows_open(&sampler->windows, sampler->recorder, paused, &sampler->probes);
}

static void read_meter(struct allocation_sampler *sampler)
{
    struct program *program = sampler->recorder->program;
    struct meter meter = {0};
    uint64_t began = thread_cpu_ns();
    if (!program_offers(program, live.meter) ||
        error_consume(program->runtime.live.meter(program->instance, &meter)))
        return;
    // The first reading also finds where the counters are, and takes far longer than the rest.
    bool is_first = sampler->allocated.kind == CELL_UNKNOWN;
    uint64_t rest = is_first ? 0 : (thread_cpu_ns() - began) * REST_PER_METER;
    sampler->next_meter_ns = monotonic_ns() + max_u64(rest, SOONEST_METER_NS);
    if (meter.allocated.kind == CELL_UNKNOWN || meter.allocated.bits < sampler->allocated.bits)
        return;
    if (!is_first)
        recorder_tally(sampler->recorder)->expected +=
            meter.allocated.bits - sampler->allocated.bits;
    sampler->allocated = meter.allocated;
}

struct error *allocation_sampler_start(struct allocation_sampler *sampler)
{
    thread_wake_promptly();
    read_meter(sampler);
    probe_windows_start(&sampler->windows);
    sampler->drained_ns = monotonic_ns();
    return NULL;
}

// The result is how many hits like this one fell in the gap before its window. Hits hold a thread
// up, and a fast allocator most, so the whole window would favour the slow ones. But every thread
// gets through the first part of it, as measured by a clock that stands still during its hits.
//
// A new thread tends to get its processor just as this one leaves it, at the start of a window, so
// all of the window counts for it.
static double count_unseen(struct allocation_sampler *sampler, const struct probed_family *family,
                           const struct perf_record *hit)
{
    struct allocating_history *history = hit_weights_thread(&sampler->weights, hit->thread.id);
    if (history->window_ns != family->window.start)
        history->stalled_ns = 0;
    history->window_ns = family->window.start;
    history->window_span_ns =
        family->window.end -
        min_u64(max_u64(family->window.start, history->began_ns), family->window.end);
    history->is_new = hit->time_ns - history->began_ns < NEW_THREAD_NS;
    uint64_t part = (family->window.end - family->window.start) / MOST_SLOWING;
    bool is_in_part = hit->time_ns >= family->window.start &&
                      hit->time_ns < family->window.start + part + history->stalled_ns;
    history->stalled_ns += probe_windows_stall_ns(&sampler->windows, hit);
    if (history->is_new)
        return family->unseen;
    return is_in_part ? family->unseen * MOST_SLOWING : 0;
}

// The result is the bytes that the hit stands for if it is to be unwound, or else 0.
static double thin(struct allocation_sampler *sampler, double bytes)
{
    if (bytes >= sampler->stride)
        return bytes;
    double chosen = 0;
    sampler->place += bytes / sampler->stride;
    while (sampler->next_place < sampler->place) {
        chosen += sampler->stride;
        sampler->next_place =
            floor(sampler->next_place) + 1 + rand_r(&sampler->recorder->seed) / (RAND_MAX + 1.0);
    }
    return chosen;
}

static struct error *describe_allocation(void *context, const struct thread *thread)
{
    struct allocation_sampler *sampler = context;
    return error_keep_fatal(program_call(sampler->recorder->program, "allocations",
                                         live.describe_allocation, thread, &sampler->allocation));
}

static struct error *unwind(struct allocation_sampler *sampler, const struct perf_record *hit,
                            struct sampled_thread *thread)
{
    struct recorder *recorder = sampler->recorder;
    uint64_t began = thread_cpu_ns();
    TRY(recorder_unwind(recorder, hit, thread, describe_allocation, sampler, &sampler->stack));
    // A few samples load symbols, and say nothing of what the next will take.
    double took = fmin((double)(thread_cpu_ns() - began), 4 * sampler->unwinding_ns);
    sampler->unwinding_ns += (took - sampler->unwinding_ns) / 32;
    const char *type = sampler->allocation.type;
    recorder_cut_to_managed(recorder, &sampler->stack);
    return recorder_push(recorder, &sampler->stack, type ? type : "[unknown type]", FRAME_TYPE);
}

static bool needs_number(const struct weighed_hit *weighed)
{
    return weighed->allocation.kind == ALLOCATION_NEW_BUFFER && !weighed->weight.is_numbered;
}

// The allocation must have been described.
static double number_factor(const struct allocation *allocation, struct hit_weight weight)
{
    double own = (double)allocation->size / weight.bytes;
    return own + (1 - own) * buffer_number_factor(allocation->buffer_number);
}

static struct error *count_sample(struct allocation_sampler *sampler,
                                  const struct sampled_thread *thread,
                                  const struct weighed_hit *weighed, double *bytes)
{
    struct tally *tally = recorder_tally(sampler->recorder);
    struct allocating_history *history = hit_weights_thread(&sampler->weights, thread->id);
    struct hit_weight weight = weighed->weight;
    const struct allocation *allocation = &sampler->allocation;
    double missed = 0;
    tally->variance += *bytes * (*bytes - (weight.is_exact ? fmin(weight.bytes, *bytes) : 0));
    // An object that no buffer has room for is in no rhythm that was read.
    bool is_apart =
        allocation->kind == ALLOCATION_ALONE ||
        (allocation->kind == ALLOCATION_BESIDE_BUFFER && allocation->size >= history->buffer_size);
    if (!is_apart && weight.missed <= 0)
        *bytes = rhythm_correct(&history->rhythm, allocation->type, *bytes, &missed);
    tally->observed += (uint64_t)*bytes;
    tally->missed += (uint64_t)missed;
    return window_errors_add(&sampler->errors, weighed->hits > 1 ? history : NULL, &sampler->stack,
                             *bytes);
}

static struct error *sample_hit(struct allocation_sampler *sampler, const struct perf_record *hit,
                                struct sampled_thread *thread, const struct weighed_hit *weighed)
{
    struct tally *tally = recorder_tally(sampler->recorder);
    struct allocation *allocation = &sampler->allocation;
    struct hit_weight weight = weighed->weight;
    sampler->recent.wanted_hits += weighed->hits;
    sampler->recent.wanted_bytes += weighed->bytes;
    double chosen = thin(sampler, weighed->bytes);
    if (chosen <= 0)
        return NULL;
    *allocation = weighed->allocation;
    TRY(unwind(sampler, hit, thread));
    if (needs_number(weighed))
        chosen *= number_factor(allocation, weight);
    // A hit that has waited is in the tally already.
    if (sampler->sieve)
        tally->samples--;
    else
        TRY(count_sample(sampler, thread, weighed, &chosen));
    return sampler->visit(
        sampler->context,
        &(struct allocation_sample){hit, thread, allocation, &sampler->stack, (uint64_t)chosen});
}

// A buffer's number can be read only now, and so can the rest of a stack that was cut.
static struct error *let_wait(struct allocation_sampler *sampler, const struct perf_record *hit,
                              struct sampled_thread *thread, struct weighed_hit *weighed)
{
    struct tally *tally = recorder_tally(sampler->recorder);
    if (needs_number(weighed)) {
        TRY(describe_allocation(sampler, &hit->thread));
        weighed->bytes *= number_factor(&sampler->allocation, weighed->weight);
        weighed->weight.is_numbered = true;
    }
    tally->samples++;
    tally->observed += (uint64_t)weighed->bytes;
    return hit->is_stack_cut ? sample_hit(sampler, hit, thread, weighed)
                             : waiting_hits_add(&sampler->waiting, hit, thread, weighed);
}

static struct error *sift(struct allocation_sampler *sampler)
{
    for (const struct waiting_hit *hit; (hit = sampler->waiting.oldest);) {
        enum hit_fate fate =
            sampler->sieve(sampler->context, hit->record.time_ns, hit->weighed.allocation.address);
        if (fate == HIT_UNDECIDED && !waiting_hits_are_overdue(&sampler->waiting))
            break;
        struct error *error = fate == HIT_UNWANTED
                                  ? NULL
                                  : sample_hit(sampler, &hit->record, hit->thread, &hit->weighed);
        waiting_hits_drop_oldest(&sampler->waiting);
        TRY(error);
    }
    return NULL;
}

static struct error *take_hit(struct allocation_sampler *sampler, struct probed_family *family,
                              const struct perf_record *hit, struct sampled_thread *thread)
{
    struct recorder *recorder = sampler->recorder;
    struct tally *tally = recorder_tally(recorder);
    struct allocation *allocation = &sampler->allocation;
    *allocation = (struct allocation){0};
    recorder->program->runtime.live.read_allocation(recorder->program->instance, &hit->thread,
                                                    allocation);
    struct hit_weight weight =
        hit_weights_weigh(&sampler->weights, hit, allocation, family->armed_ns);
    double unseen = count_unseen(sampler, family, hit);
    struct thread_meter *meter = &hit_weights_thread(&sampler->weights, thread->id)->meter;
    double whole = weight.bytes + weight.missed;
    double bytes =
        thread_meter_correct(meter, whole * (1 + unseen)) * weight.bytes / fmax(whole, 1);
    meter->has_gaps |= family->unseen > 0;
    if (thread_meter_is_due(meter, thread->own_id, sampler->drained_ns))
        TRY(vector_push(&sampler->due, meter));
    family->hit_ns = hit->time_ns;
    sampler->recent.hits += 1 + unseen;
    tally->extrapolated += (uint64_t)(weight.bytes * unseen);
    tally->missed += (uint64_t)(weight.missed * (1 + unseen));
    TRY(recorder_label(recorder, thread));
    if (!thread->is_wanted) {
        tally->observed += (uint64_t)bytes;
        return NULL;
    }
    if (!sampler->sieve)
        TRY(rhythm_read(&hit_weights_thread(&sampler->weights, thread->id)->rhythm,
                        &sampler->rhythms, recorder->program, allocation));
    struct weighed_hit weighed = {*allocation, weight, 1 + unseen, bytes};
    return sampler->sieve ? let_wait(sampler, hit, thread, &weighed)
                          : sample_hit(sampler, hit, thread, &weighed);
}

static struct error *take_record(void *context, const struct perf_record *record,
                                 struct sampled_thread *thread)
{
    struct allocation_sampler *sampler = context;
    const struct recent *recent = &sampler->recent;
    struct probed_family *family = probe_windows_family(&sampler->windows, record);
    if (record->kind == RECORD_THREAD_BEGAN)
        hit_weights_begin_thread(&sampler->weights, record);
    if (record->kind == RECORD_LOST) {
        recorder_tally(sampler->recorder)->missed +=
            (uint64_t)((double)record->lost * recent->wanted_bytes / fmax(recent->wanted_hits, 1));
        sampler->recent.hits += (double)record->lost;
    }
    return family ? take_hit(sampler, family, record, thread) : NULL;
}

static struct error *drain(struct allocation_sampler *sampler)
{
    struct recent *recent = &sampler->recent;
    double passed = (double)(monotonic_ns() - sampler->drained_ns);
    double kept = exp(-passed / MEMORY_NS);
    sampler->drained_ns += (uint64_t)passed;
    *recent = (struct recent){recent->ns * kept + passed, recent->hits * kept,
                              recent->wanted_hits * kept, recent->wanted_bytes * kept};
    TRY(recorder_drain(sampler->recorder, take_record, sampler));
    window_errors_end_window(&sampler->errors);
    while (sampler->due.count > 0)
        thread_meter_read(sampler->due.items[--sampler->due.count], sampler->recorder->program);
    TRY(sift(sampler));

    double seconds = fmax(recent->ns, SHORTEST_MEMORY_NS) / NS_PER_SECOND;
    double affordable = seconds * fmax(UNWINDING_SHARE * NS_PER_SECOND / sampler->unwinding_ns,
                                       FEWEST_SAMPLES_PER_SECOND);
    probe_windows_adjust(&sampler->windows, recent->hits / seconds);
    sampler->stride = recent->wanted_hits * sampler->windows.duty > affordable
                          ? recent->wanted_bytes / affordable
                          : 0;
    return NULL;
}

struct error *allocation_sampler_step(struct allocation_sampler *sampler)
{
    probe_windows_wait(&sampler->windows, sampler->recorder);
    if (monotonic_ns() >= sampler->next_meter_ns)
        read_meter(sampler);
    return drain(sampler);
}

struct error *allocation_sampler_flush(struct allocation_sampler *sampler)
{
    read_meter(sampler);
    return drain(sampler);
}

void allocation_sampler_use_sieve(struct allocation_sampler *sampler, allocation_sieve *sieve)
{
    sampler->sieve = sieve;
}

uint64_t allocation_sampler_visited_until(const struct allocation_sampler *sampler)
{
    const struct waiting_hit *oldest = sampler->waiting.oldest;
    return oldest ? oldest->record.time_ns : sampler->recorder->events.batch.until_ns;
}

double allocation_correct_tally(struct tally *tally)
{
    if (!tally->extrapolated || !tally->observed || !tally->expected)
        return 1;
    double observed = (double)tally->observed;
    double doubt = (double)tally->extrapolated * EXTRAPOLATION_PERCENT / 100;
    double missing = (double)tally->expected - observed;
    double correction =
        missing < 0 ? fmax(missing, -doubt) : fmin(fmax(missing - (double)tally->missed, 0), doubt);
    tally->observed = (uint64_t)(observed + correction);
    return 1 + correction / observed;
}

struct allocation_errors allocation_sampler_errors(const struct allocation_sampler *sampler)
{
    return (struct allocation_errors){.by_chance = window_errors_by_chance(&sampler->errors),
                                      .by_stalls = window_errors_by_stalls(&sampler->errors)};
}
