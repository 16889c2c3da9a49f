#include "core/events/trends.h"

#include <math.h>

void trend_set_deinit(struct trend_set *set)
{
    vector_each (trend, &set->all)
        vector_deinit(&(*trend)->points);
    vector_deinit(&set->all);
    map_deinit(&set->by_name);
    arena_deinit(&set->arena);
}

static struct error *add_point(void *context, const struct observation *observation)
{
    struct trend_set *set = context;
    if (!observation->subject || !isfinite(observation->amount))
        return NULL;
    struct trend *trend = map_get_name(&set->by_name, observation->subject);
    if (!trend) {
        trend = ALLOCATED(arena_new(&set->arena, struct trend, 1));
        trend->name = ALLOCATED(arena_string(&set->arena, observation->subject));
        TRY(vector_push(&set->all, trend));
        TRY(map_put_name(&set->by_name, trend->name, trend));
    }
    return vector_push(&trend->points,
                       (struct point){observation->occurrence.time_ns, observation->amount});
}

struct error *trend_set_read(struct trend_set *set, const struct excerpt *excerpt)
{
    struct excerpt whole = excerpt_whole(excerpt);
    struct observation_query query = {OBSERVATION_BIT(OBSERVED_COUNTER), false, add_point,
                                      .context = set};
    TRY(excerpt_each_observation(&whole, &query));
    vector_each (trend, &set->all)
        vector_sort_by_key(&(*trend)->points);
    return NULL;
}

const struct trend *trend_named(const struct trend_set *set, const char *name)
{
    static const struct trend none = {0};
    const struct trend *trend = map_get_name(&set->by_name, name);
    return trend ? trend : &none;
}

static size_t count_up_to(const struct trend *trend, uint64_t time_ns)
{
    return vector_count_keys_up_to(trend->points.items, trend->points.count, sizeof(struct point),
                                   time_ns);
}

const struct point *trend_latest(const struct trend *trend, uint64_t time_ns, uint64_t age_ns)
{
    const struct point *point = vector_floor(&trend->points, time_ns);
    return point && time_ns - point->time_ns <= age_ns ? point : NULL;
}

struct tract trend_integrate(const struct trend *trend, uint64_t from_ns, uint64_t to_ns)
{
    const struct point *points = trend->points.items;
    struct tract tract = {0};
    for (size_t i = max_u64(count_up_to(trend, from_ns), 1);
         i < trend->points.count && points[i - 1].time_ns < to_ns; i++) {
        uint64_t start = max_u64(points[i - 1].time_ns, from_ns);
        tract.from_ns = tract.to_ns ? tract.from_ns : start;
        tract.to_ns = min_u64(points[i].time_ns, to_ns);
        tract.amount += points[i].value * (double)(tract.to_ns - start);
    }
    return tract;
}

struct tract trend_rise(const struct trend *trend, uint64_t from_ns, uint64_t to_ns)
{
    size_t first = from_ns ? count_up_to(trend, from_ns - 1) : 0;
    size_t end = count_up_to(trend, to_ns);
    if (first + 1 >= end)
        return (struct tract){0};
    const struct point *points = trend->points.items;
    return (struct tract){points[first].time_ns, points[end - 1].time_ns,
                          fmax(points[end - 1].value - points[first].value, 0)};
}

double trend_rate(const struct trend *trend, uint64_t from_ns, uint64_t to_ns, uint64_t gap_ns)
{
    const struct point *points = trend->points.items;
    double risen = 0;
    uint64_t covered_ns = 0;
    for (size_t i = max_u64(count_up_to(trend, from_ns), 1);
         i < trend->points.count && points[i - 1].time_ns < to_ns; i++) {
        uint64_t gap = points[i].time_ns - points[i - 1].time_ns;
        uint64_t part = min_u64(points[i].time_ns, to_ns) - max_u64(points[i - 1].time_ns, from_ns);
        double rise = points[i].value - points[i - 1].value;
        if (gap > gap_ns || rise < 0)
            continue;
        risen += gap ? rise * (double)part / (double)gap : rise;
        covered_ns += part;
    }
    return covers_nearly_all(covered_ns, from_ns, to_ns)
               ? risen * NS_PER_SECOND / (double)covered_ns
               : NAN;
}
