#include "core/events/intervals.h"

#include <math.h>

#include "core/base/percent.h"

// Recorders read their counters once a second, and may be late.
#define USUAL_GAP_NS (1500 * NS_PER_MS)

void intervals_deinit(struct intervals *intervals)
{
    trend_set_deinit(&intervals->counters);
    stop_log_deinit(&intervals->stops);
    free(intervals->sampled_bytes);
}

static uint64_t widest_gap(const struct intervals *intervals)
{
    return max_u64(intervals->slices.width_ns, USUAL_GAP_NS);
}

static struct error *add_sample(void *context, const struct observation *observation)
{
    struct intervals *intervals = context;
    if (observation_is_unsampled(observation))
        return NULL;
    intervals->sampled_bytes[slice_at(intervals->slices, observation->occurrence.time_ns)] +=
        (double)observation_amount(observation);
    return NULL;
}

static struct error *read_allocation(struct intervals *intervals, const struct excerpt *excerpt)
{
    struct observation_coverage coverage;
    TRY(excerpt_coverage(excerpt, OBSERVED_ALLOCATION, &coverage));
    if (!coverage.is_recorded)
        return NULL;
    intervals->sampled_bytes = ALLOCATED(calloc(intervals->slices.count, sizeof(double)));
    struct observation_query query = {OBSERVATION_BIT(OBSERVED_ALLOCATION), false, add_sample,
                                      .context = intervals};
    return excerpt_each_observation(excerpt, &query);
}

struct error *intervals_read(struct intervals *intervals, const struct excerpt *excerpt)
{
    struct observation_coverage coverage;
    TRY(excerpt_coverage(excerpt, OBSERVED_COLLECTION, &coverage));
    intervals->knows_pauses = coverage.is_recorded;
    TRY(trend_set_read(&intervals->counters, excerpt));
    TRY(stop_log_read(&intervals->stops, excerpt, false));
    return read_allocation(intervals, excerpt);
}

double intervals_value(const struct intervals *intervals, const struct trend *trend, size_t slice)
{
    const struct point *point =
        trend_latest(trend, slice_start(intervals->slices, slice + 1), widest_gap(intervals));
    return point ? point->value : NAN;
}

static struct cell size_cell(double bytes)
{
    return cell_if(!isnan(bytes), cell_size(amount_as_whole(bytes)));
}

static const struct stop *find_last_collection(const struct stop_log *log, uint64_t from_ns,
                                               uint64_t to_ns)
{
    for (const struct stop *each = vector_floor(&log->collections, to_ns); each;
         each = each > log->collections.items ? each - 1 : NULL) {
        if (each->end_ns <= to_ns)
            return each->end_ns > from_ns ? each : NULL;
    }
    return NULL;
}

struct interval_figures intervals_figures(const struct intervals *intervals, size_t slice)
{
    const struct trend_set *set = &intervals->counters;
    uint64_t from_ns = slice_start(intervals->slices, slice);
    uint64_t to_ns = slice_start(intervals->slices, slice + 1);
    uint64_t gap_ns = 2 * widest_gap(intervals);
    struct tract cpu = trend_integrate(trend_named(set, RECORDED_CPU), from_ns, to_ns);
    double threads = intervals_value(intervals, trend_named(set, RECORDED_THREADS), slice);
    double thrown = trend_rate(trend_named(set, RECORDED_EXCEPTIONS), from_ns, to_ns, gap_ns);
    double allocated = trend_rate(trend_named(set, RECORDED_ALLOCATED), from_ns, to_ns, gap_ns);
    if (isnan(allocated) && intervals->sampled_bytes)
        allocated =
            intervals->sampled_bytes[slice] * NS_PER_SECOND / (double)max_u64(to_ns - from_ns, 1);
    uint64_t paused_ns = stop_log_paused(&intervals->stops, from_ns, to_ns, true);
    return (struct interval_figures){
        .heap_size = size_cell(intervals_value(intervals, trend_named(set, RECORDED_HEAP), slice)),
        .committed =
            size_cell(intervals_value(intervals, trend_named(set, RECORDED_COMMITTED), slice)),
        .resident =
            size_cell(intervals_value(intervals, trend_named(set, RECORDED_RESIDENT), slice)),
        .allocation_rate = size_cell(allocated),
        .gc_percent = cell_if(intervals->knows_pauses,
                              cell_real(percent_of_whole(paused_ns, to_ns - from_ns))),
        .cpu_percent = cell_if(
            covers_nearly_all(cpu.to_ns - cpu.from_ns, from_ns, to_ns),
            cell_real(percent_of_whole(amount_as_whole(cpu.amount), cpu.to_ns - cpu.from_ns))),
        .thread_count = cell_if(!isnan(threads), cell_count(amount_as_whole(threads))),
        .exception_rate = cell_if(!isnan(thrown), cell_real(round(10 * thrown) / 10)),
        .collection = find_last_collection(&intervals->stops, from_ns, to_ns)};
}
