#include "core/profile/perf/counter_set.h"

#include <ctype.h>

#include "core/base/clock.h"
#include "core/profile/perf/event_names.h"

struct error *counter_set_init(struct counter_set *set, const char *names)
{
    AUTO_FREE char *copy = ALLOCATED(strdup(names));
    *set = (struct counter_set){0};
    char *rest = copy;
    for (const char *name; (name = strsep(&rest, ", "));) {
        if (!*name || counter_set_find(set, name) >= 0)
            continue;
        if (set->count == MOST_COUNTERS)
            return error_create(ERROR_USAGE, "at most %d events can be counted", MOST_COUNTERS);
        struct counter *counter = &set->counters[set->count++];
        TRY(perf_event_find(name, &counter->attributes));
        for (size_t i = 0; name[i] && i + 1 < sizeof(counter->name); i++)
            counter->name[i] = (char)tolower((unsigned char)name[i]);
    }
    return set->count ? NULL : error_create(ERROR_USAGE, "name an event, such as page-faults");
}

void counter_set_deinit(struct counter_set *set)
{
    for (size_t i = 0; i < set->count; i++)
        perf_events_deinit(&set->counters[i].events);
}

int counter_set_find(const struct counter_set *set, const char *name)
{
    for (size_t i = 0; i < set->count; i++) {
        if (string_equal_ignoring_case(set->counters[i].name, name))
            return (int)i;
    }
    return -1;
}

struct error *counter_set_start(struct counter_set *set, const struct target *paused)
{
    for (struct counter *counter = set->counters; counter < set->counters + set->count; counter++) {
        perf_events_deinit(&counter->events);
        TRY(error_ignore(perf_events_add_counted(&counter->events, paused, counter->attributes),
                         ERROR_UNSUPPORTED));
        perf_events_enable(&counter->events, true);
    }
    return NULL;
}

struct counts counter_set_read(const struct counter_set *set)
{
    struct counts reading = {.time_ns = monotonic_ns()};
    for (size_t i = 0; i < set->count; i++) {
        const struct perf_events *events = &set->counters[i].events;
        bool is_seen =
            events->sees_kernel || !perf_event_is_in_kernel(&set->counters[i].attributes);
        reading.counts[i] =
            cell_if(events->all.count && is_seen, cell_count(perf_events_count(events)));
    }
    return reading;
}

struct counts counts_since(const struct counts *earlier, const struct counts *later)
{
    struct counts span = *later;
    span.time_ns -= earlier->time_ns;
    // The count of a counter that takes turns with others is an estimate, which may fall.
    for (size_t i = 0; i < MOST_COUNTERS; i++)
        span.counts[i].bits -= min_u64(span.counts[i].bits, earlier->counts[i].bits);
    return span;
}
