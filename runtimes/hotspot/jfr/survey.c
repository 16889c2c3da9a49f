#include "runtimes/hotspot/jfr/survey.h"

#include <inttypes.h>
#include <math.h>

struct surveying {
    struct jfr_survey *survey;
    bool is_folder;
    uint64_t pid;
};

// The result is 0 if the text is no unit of time.
static uint64_t parse_unit(const char *text)
{
    static const struct {
        const char *name;
        uint64_t ns;
    } units[] = {
        {"ns", 1},
        {"us", NS_PER_US},
        {"ms", NS_PER_MS},
        {"s", NS_PER_SECOND},
        {"m", 60 * NS_PER_SECOND},
        {"h", 3600 * NS_PER_SECOND},
        {"d", 86400 * NS_PER_SECOND},
    };
    array_each (unit, units) {
        if (string_equal(text + strspn(text, " "), unit->name))
            return unit->ns;
    }
    return 0;
}

// A span is written as "20 ms". The result is 0 for a word such as "everyChunk".
static uint64_t parse_span(const char *text)
{
    char *end;
    uint64_t count = strtoull(text, &end, 10);
    uint64_t unit_ns = parse_unit(end);
    return unit_ns ? min_u64(count, INT64_MAX / unit_ns) * unit_ns : 0;
}

// A rate is written as "100/s". JFR divides a second into five windows, unless the rate is low.
static void note_throttle(struct jfr_setting *setting, const char *value)
{
    enum {
        WINDOWS = 5,
        LEAST_DIVIDED_RATE = 10,
    };
    setting->is_throttled |= !string_equal(value, "off");
    char *end;
    uint64_t events = strtoull(value, &end, 10);
    const char *slash = strchr(end, '/');
    uint64_t period_ns = slash ? parse_unit(slash + 1) : 0;
    if (!period_ns)
        return;
    double rate = fmin((double)events * NS_PER_SECOND / (double)period_ns, UINT32_MAX);
    setting->throttle = rate < LEAST_DIVIDED_RATE ? (struct jfr_throttle){events, period_ns}
                                                  : (struct jfr_throttle){(uint64_t)rate / WINDOWS,
                                                                          NS_PER_SECOND / WINDOWS};
}

static void note_profiler_setting(struct jfr_survey *survey, const char *name, const char *value)
{
    struct jfr_profiler *profiler = &survey->profiler;
    uint64_t number = (uint64_t)strtoll(value, NULL, 10);
    number = number <= INT64_MAX ? number : 0;
    if (string_equal(name, "event") && *value) {
        profiler->has_wall |= string_equal(value, "wall");
        profiler->has_cpu = string_equal(value, "cpu") || string_equal(value, "cpu-clock") ||
                            glob_match("?timer", value);
        profiler->counts_other_events = !profiler->has_cpu && !string_equal(value, "wall");
    } else if (string_equal(name, "interval")) {
        profiler->interval_ns = number;
    } else if (string_equal(name, "wall")) {
        profiler->has_wall = true;
        profiler->wall_interval_ns = number;
    } else if (string_equal(name, "alloc")) {
        profiler->allocation_interval = number;
    } else if (string_equal(name, "live")) {
        profiler->has_live = string_equal(value, "true");
    } else if (string_equal(name, "lock")) {
        survey->settings[ROLE_MONITOR_ENTER].threshold_ns = number;
    }
}

static struct error *note_setting(struct jfr_survey *survey, struct jfr_reader *reader,
                                  const struct jfr_record *event)
{
    const struct jfr_class *class = jfr_schema_find(reader->chunk->schema, jfr_number(event, M_id));
    enum jfr_role role = class ? class->role : ROLE_OTHER;
    struct jfr_setting *setting = &survey->settings[role];
    const char *name = jfr_text(reader, event, M_name) ?: "";
    const char *value = jfr_text(reader, event, M_value) ?: "";
    if (string_equal(name, "enabled"))
        setting->is_enabled |= string_equal(value, "true");
    else if (reader->chunk->schema->is_profilers)
        note_profiler_setting(survey, name, value);
    else if (string_equal(name, "threshold"))
        setting->threshold_ns = max_u64(setting->threshold_ns, parse_span(value));
    else if (string_equal(name, "throttle"))
        note_throttle(setting, value);
    else if (string_equal(name, "stackTrace"))
        setting->lacks_stacks = string_equal(value, "false");
    else if (string_equal(name, "period") && role == ROLE_EXECUTION_SAMPLE && parse_span(value))
        return vector_push(
            &survey->periods,
            (struct jfr_period){jfr_time(reader, event, M_startTime), parse_span(value)});
    return NULL;
}

static struct error *check_process(struct surveying *surveying, uint64_t pid)
{
    if (surveying->is_folder && surveying->pid && pid && pid != surveying->pid)
        return error_create(ERROR_USAGE,
                            "the folder has recordings of several processes, such as %" PRIu64
                            " and %" PRIu64 "; give one of its files",
                            surveying->pid, pid);
    surveying->pid = pid ?: surveying->pid;
    return NULL;
}

// A header that was never finished does not say when its chunk ends, so all events are looked at.
static struct error *choose_classes(void *context, const struct jfr_chunk *chunk, bool *visited)
{
    (void)context;
    if (chunk->end_ns == chunk->start_ns)
        memset(visited, true, chunk->schema->classes.count);
    return NULL;
}

static struct error *note_event(void *context, struct jfr_reader *reader,
                                const struct jfr_record *event)
{
    struct surveying *surveying = context;
    struct jfr_survey *survey = surveying->survey;
    if (reader->chunk->end_ns == reader->chunk->start_ns)
        survey->end_ns = max_u64(survey->end_ns, jfr_time(reader, event, M_startTime));
    switch (event->class->role) {
    case ROLE_SETTING:
        return note_setting(survey, reader, event);
    case ROLE_JVM:
        return check_process(surveying, jfr_number(event, M_pid));
    case ROLE_DATA_LOSS:
        survey->losses++;
        survey->lost_bytes += jfr_amount(event, M_amount);
        return NULL;
    default:
        return NULL;
    }
}

static void survey_destroy_indirect(struct jfr_survey **survey)
{
    jfr_survey_destroy(*survey);
}

struct error *jfr_survey_require(struct jfr_recording *recording)
{
    if (recording->survey)
        return NULL;
    CLEANUP(survey_destroy_indirect)
    struct jfr_survey *survey = ALLOCATED(calloc(1, sizeof(*survey)));
    struct surveying surveying = {
        .survey = survey, .is_folder = target_file_count(program_target(recording->program)) > 1};
    struct jfr_walk walk = {.roles = ROLES(SETTING) | ROLES(JVM) | ROLES(DATA_LOSS),
                            .skips_stacks = true,
                            .begin_chunk = choose_classes,
                            .visit = note_event,
                            .context = &surveying};
    TRY(jfr_walk(recording, &walk, &(struct partial){0}));
    vector_sort_by_key(&survey->periods);
    vector_each (chunk, &recording->chunks.list) {
        if (!chunk->schema)
            continue;
        survey->start_ns = min_u64(survey->start_ns ?: UINT64_MAX, chunk->start_ns);
        survey->end_ns = max_u64(survey->end_ns, chunk->end_ns);
        survey->roles |= chunk->roles;
    }
    recording->survey = TAKE(survey);
    return NULL;
}

void jfr_survey_destroy(struct jfr_survey *survey)
{
    if (survey)
        vector_deinit(&survey->periods);
    free(survey);
}

void jfr_survey_report_losses(const struct jfr_recording *recording, struct partial *partial)
{
    const struct jfr_survey *survey = recording->survey;
    partial_merge(partial, &recording->chunks.damage);
    if (survey->losses > 0)
        partial_add(partial, 0, survey->lost_bytes,
                    "the JVM dropped events %" PRIu64 " time%s, as its buffers were full (see "
                    "`events jdk.DataLoss`); record fewer kinds, or raise memorysize in "
                    "-XX:FlightRecorderOptions",
                    survey->losses, survey->losses == 1 ? "" : "s");
}
