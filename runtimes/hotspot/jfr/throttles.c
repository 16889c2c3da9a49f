#include "runtimes/hotspot/jfr/throttles.h"

void jfr_throttle_log_deinit(struct jfr_throttle_log *log)
{
    array_each (ends, log->ends)
        vector_deinit(ends);
}

struct error *jfr_throttle_log_add(struct jfr_throttle_log *log, const struct jfr_survey *survey,
                                   const struct jfr_reader *reader, const struct jfr_record *event)
{
    enum jfr_role role = event->class->role;
    if (survey->settings[role].throttle.events == 0)
        return NULL;
    log->names[role] = event->class->name;
    return vector_push(&log->ends[role],
                       jfr_time(reader, event, M_startTime) + jfr_span(reader, event, M_duration));
}

void jfr_throttle_log_clear_exceptions(struct jfr_throttle_log *log, uint64_t from_ns,
                                       uint64_t to_ns)
{
    size_t kept = 0;
    vector_each (end, &log->ends[ROLE_EXCEPTION]) {
        if (*end < from_ns || *end > to_ns)
            log->ends[ROLE_EXCEPTION].items[kept++] = *end;
    }
    log->ends[ROLE_EXCEPTION].count = kept;
}

static bool has_full_window(const uint64_t *ends, size_t count, struct jfr_throttle throttle)
{
    for (size_t i = 0; count - i >= throttle.events; i++) {
        if (ends[i + throttle.events - 1] - ends[i] < throttle.window_ns)
            return true;
    }
    return false;
}

void jfr_throttle_log_report(struct jfr_throttle_log *log, const struct jfr_survey *survey,
                             struct partial *partial)
{
    for (enum jfr_role role = ROLE_OTHER; role < ROLE_COUNT; role++) {
        if (log->ends[role].count == 0)
            continue;
        vector_sort_by_key(&log->ends[role]);
        if (has_full_window(log->ends[role].items, log->ends[role].count,
                            survey->settings[role].throttle))
            partial_add(
                partial, 0, 0,
                "JFR's throttle was reached, so an unknown number of events may be missing; "
                "record with %s#throttle=off",
                log->names[role]);
    }
}
