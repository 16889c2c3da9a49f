#include "repl/pages/activity.h"

#include <inttypes.h>
#include <math.h>

#include "core/events/intervals.h"
#include "core/events/recorded_profile.h"
#include "repl/pages/profile_output.h"
#include "repl/render/renderer.h"

enum {
    SLICES = 400
};

// Each of these has a figure for each slice, which is NAN if it is unknown.
struct lanes {
    double cpu[SLICES];
    double heap_high[SLICES];
    double heap_low[SLICES];
    double
        pause_us[SLICES]; // This is the whole length of the longest pause that touches the slice.
};

static void add_heap_size(struct lanes *lanes, struct slices slices, uint64_t time_ns, double size)
{
    size_t slice = slice_at(slices, time_ns);
    if (time_ns < slices.start_ns || time_ns > slices.end_ns)
        return;
    lanes->heap_high[slice] = fmax(lanes->heap_high[slice], size);
    lanes->heap_low[slice] = fmin(lanes->heap_low[slice], size);
}

static void fill_lanes(const struct intervals *intervals, struct lanes *lanes)
{
    struct slices slices = intervals->slices;
    const struct stop_log *log = &intervals->stops;
    for (size_t i = 0; i < slices.count; i++) {
        struct cell cpu = intervals_figures(intervals, i).cpu_percent;
        lanes->cpu[i] = cpu.kind == CELL_UNKNOWN ? NAN : cpu.real;
        lanes->heap_high[i] = lanes->heap_low[i] = NAN;
        lanes->pause_us[i] = intervals->knows_pauses ? 0 : NAN;
    }
    vector_each (point, &trend_named(&intervals->counters, RECORDED_HEAP)->points)
        add_heap_size(lanes, slices, point->time_ns, point->value);
    vector_each (collection, &log->collections) {
        struct cell before = stop_heap_before(log, collection);
        struct cell after = stop_heap_after(log, collection);
        if (before.kind != CELL_UNKNOWN)
            add_heap_size(lanes, slices, collection->time_ns, cell_as_real(before));
        if (after.kind != CELL_UNKNOWN)
            add_heap_size(lanes, slices, collection->end_ns, cell_as_real(after));
    }
    vector_each (pause, &log->pauses) {
        double length_us = (double)(pause->end_ns - pause->time_ns) / NS_PER_US;
        for (size_t i = slice_at(slices, pause->time_ns); i <= slice_at(slices, pause->end_ns); i++)
            lanes->pause_us[i] = fmax(lanes->pause_us[i], length_us);
    }
}

static void append_lane(struct text *text, const char *name, const double *values, size_t count)
{
    text_format(text, ",\"%s\":[", name);
    for (size_t i = 0; i < count; i++) {
        text_append(text, i ? "," : "");
        if (isfinite(values[i]))
            text_format(text, "%.6g", values[i]);
        else
            text_append(text, "null");
    }
    text_append_char(text, ']');
}

// A profile that was not recorded has only its name, and a note that says why.
static struct error *append_profile(struct page *page, const struct excerpt *excerpt,
                                    struct recorded_request request, const char *name)
{
    struct text *text = &page->sections;
    AUTO_SAMPLING struct sampling sampling = {0};
    AUTO_VECTOR timed_weights weights = {0};
    AUTO_TEXT struct text note = {0};
    request.weights = &weights;
    AUTO_ERROR struct error *error = recorded_profile_take(excerpt, &request, &sampling);
    if (error && error->code != ERROR_UNSUPPORTED)
        return TAKE(error);
    if (error)
        text_append(&note, error->message);
    else
        text_append_sampling(&note, &sampling);
    if (is_partial(&sampling.summary.partial))
        text_format(&note, " This is partial: %s.", sampling.summary.partial.cause);
    text_format(text, "{\"name\":\"%s\",\"note\":", name);
    append_json_string(text, text_string(&note));
    if (!error) {
        page_append_flames(page,
                           (struct flames){.profile = &sampling.profile, .counted = "sample"});
        text_format(text, ",\"period_us\":%" PRIu64 ",\"weights\":[",
                    sampling.profile.period_ns / NS_PER_US);
        vector_each (each, &weights)
            text_format(text, "%s%" PRIu32 ",%" PRIu32 ",%.9g", each == weights.items ? "" : ",",
                        each->slice, each->node, each->weight);
        text_append_char(text, ']');
    }
    text_append_char(text, '}');
    return text_check(&note);
}

struct error *page_add_activity(struct page *page, const char *title, const struct excerpt *excerpt)
{
    static const struct {
        enum recorded_topic topic;
        const char *name;
    } profiles[] = {
        {TOPIC_CPU, "cpu"}, {TOPIC_LOCKS, "lock"}, {TOPIC_IO, "io"}, {TOPIC_ALLOCATION, "alloc"}};
    struct text *text = &page->sections;
    struct slices slices = slices_at_most(excerpt, SLICES);
    CLEANUP(intervals_deinit) struct intervals intervals = {.slices = slices};
    struct lanes lanes;
    TRY(intervals_read(&intervals, excerpt));
    fill_lanes(&intervals, &lanes);
    page_begin_section(page, "activity", title);
    text_format(text, ",\"origin_ms\":%.3f,\"start_ms\":%.3f,\"slice_ms\":%.6f",
                (double)excerpt->facts.start_ns / NS_PER_MS, (double)slices.start_ns / NS_PER_MS,
                (double)slices.width_ns / NS_PER_MS);
    append_lane(text, "cpu", lanes.cpu, slices.count);
    append_lane(text, "heap_high", lanes.heap_high, slices.count);
    append_lane(text, "heap_low", lanes.heap_low, slices.count);
    append_lane(text, "pause_us", lanes.pause_us, slices.count);
    text_append(text, ",\"profiles\":[");
    array_each (profile, profiles) {
        text_append(text, profile == profiles ? "" : ",");
        TRY(append_profile(page, excerpt,
                           (struct recorded_request){.topic = profile->topic, .slices = slices},
                           profile->name));
    }
    text_append(text, "]}");
    return NULL;
}
