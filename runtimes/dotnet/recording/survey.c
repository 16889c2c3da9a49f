// This file is the first reading of a recording, which finds what all later ones need.

#include <inttypes.h>

#include "runtimes/dotnet/gc/gc.h"
#include "runtimes/dotnet/recording/recording.h"

enum {
    MOST_SETTINGS = 1024,
    MOST_NAMED_THREADS = 1 << 18,
    SERVER_GC = 0x1000, // This is one of the runtime's flags at its start.
};

struct survey {
    struct recording *recording;
    struct payload_values values;
    uint64_t lost;
};

static void survey_deinit(struct survey *survey)
{
    payload_values_deinit(&survey->values);
}

// A later value replaces an earlier one.
static struct error *add_setting(struct recording *recording, const char *name, struct cell cell)
{
    struct named_cell *found = NULL;
    vector_each (setting, &recording->settings)
        found = string_equal(setting->name, name) ? setting : found;
    if (found ? cell_compare(found->cell, cell) == 0 : recording->settings.count == MOST_SETTINGS)
        return NULL;
    TRY(cell_keep(&cell, &recording->arena));
    if (found) {
        found->cell = cell;
        return NULL;
    }
    name = ALLOCATED(arena_string(&recording->arena, name));
    return vector_push(&recording->settings, (struct named_cell){.name = name, .cell = cell});
}

// The names are the collector's own, as `settings` has them for a dump.
static struct error *take_gc_settings(struct recording *recording,
                                      const struct payload_values *values)
{
    static const char *const numbers[][2] = {
        {"HardLimit", "GCHeapHardLimit"},
        {"LOHThreshold", "LOHThreshold"},
        {"PhysicalMemoryConfig", "GCTotalPhysicalMemory"},
        {"Gen0MinBudgetConfig", "Gen0Size"},
        {"Gen0MaxBudgetConfig", "Gen0MaxBudget"},
        {"HighMemPercentConfig", "GCHighMemPercent"},
    };
    static const char *const bits[] = {"ConcurrentGC", "GCLargePages", NULL, NULL, "NoAffinitize"};
    if (values->is_cut_off)
        return NULL;
    array_each (number, numbers)
        TRY(add_setting(recording, (*number)[1],
                        cell_integer((int64_t)payload_number(values, (*number)[0]))));
    for (size_t i = 0; i < ARRAY_SIZE(bits); i++) {
        if (bits[i])
            TRY(add_setting(recording, bits[i],
                            cell_bool(payload_number(values, "BitSettings") >> i & 1)));
    }
    uint64_t limit = payload_number(values, "HardLimit");
    recording->heap_limit = cell_if(limit > 0, cell_size(limit));
    return NULL;
}

// Before .NET 5 the libraries' version is that of .NET Framework, which says nothing.
static struct error *take_runtime(struct recording *recording, const struct payload_values *values)
{
    bool is_server = payload_number(values, "StartupFlags") & SERVER_GC;
    uint64_t major = payload_number(values, "BclMajorVersion");
    if (values->is_cut_off || recording->collector)
        return NULL;
    recording->collector = is_server ? "server" : "workstation";
    if (major >= 5)
        recording->version = ALLOCATED(arena_format(
            &recording->arena, "%" PRIu64 ".%" PRIu64 ".%" PRIu64, major,
            payload_number(values, "BclMinorVersion"), payload_number(values, "BclBuildNumber")));
    return add_setting(recording, "ServerGC", cell_bool(is_server));
}

static struct error *take_provider(struct recording *recording, const struct payload_values *values)
{
    const char *name = payload_text(values, "Name") ?: "";
    if (string_equal_ignoring_case(name, RUNTIME_PROVIDER)) {
        recording->request.runtime_keywords = payload_number(values, "Keywords");
        recording->request.runtime_level = payload_number(values, "Level");
    }
    return NULL;
}

static struct error *take_thread(struct recording *recording, const struct payload_values *values)
{
    const char *name = payload_text(values, "Name");
    uint64_t id = payload_number(values, "Id");
    if (!name || recording->thread_names.count == MOST_NAMED_THREADS)
        return NULL;
    return map_put(&recording->thread_names, id, ALLOCATED(arena_string(&recording->arena, name)));
}

static struct error *take_code(struct recording *recording, const struct payload_values *values)
{
    uint64_t address = payload_number(values, "Address");
    struct mapped_method method = {address, address + 1, .unloaded_ns = NEVER_UNLOADED};
    return method_map_add(&recording->code, method, "", payload_text(values, "Function"));
}

static struct error *take_process(struct recording *recording, const struct payload_values *values)
{
    const char *line = payload_text(values, "CommandLine");
    if (line && !recording->facts.command_line)
        recording->facts.command_line = ALLOCATED(arena_string(&recording->arena, line));
    return NULL;
}

static struct error *take_facts(struct survey *survey, const struct recorded_event *event)
{
    static typeof(take_process) *const takers[KNOWN_EVENTS] = {
        [EVENT_GC_SETTINGS] = take_gc_settings, [EVENT_RUNTIME] = take_runtime,
        [EVENT_RUNTIME_AT_END] = take_runtime,  [EVENT_OWN_PROVIDER] = take_provider,
        [EVENT_OWN_THREAD] = take_thread,       [EVENT_PROCESS] = take_process,
        [EVENT_OWN_CODE] = take_code,
    };
    enum known_event known = event->type->known;
    uint64_t unloaded_ns = known == EVENT_METHOD_UNLOAD   ? event->time_ns
                           : known == EVENT_METHOD_AT_END ? NEVER_UNLOADED
                                                          : PERHAPS_UNLOADED;
    if (!takers[known] && unloaded_ns == PERHAPS_UNLOADED && known != EVENT_METHOD_LOAD &&
        known != EVENT_METHOD_AT_START)
        return NULL;
    TRY(payload_decode(&event->type->schema, event->raw->payload, &survey->values));
    const struct payload_values *values = &survey->values;
    if (takers[known])
        return takers[known](survey->recording, values);
    uint64_t start = payload_number(values, "MethodStartAddress");
    struct mapped_method method = {start, start + payload_number(values, "MethodSize"),
                                   event->time_ns, .unloaded_ns = unloaded_ns};
    return method_map_add(&survey->recording->code, method, payload_text(values, "MethodNamespace"),
                          payload_text(values, "MethodName"));
}

// A recording of several processes is about the one that its header names, or else about the first
// that has an event of the runtime.
static struct error *survey_event(void *context, const struct recorded_event *event)
{
    struct survey *survey = context;
    struct recording *recording = survey->recording;
    struct recording_facts *facts = &recording->facts;
    survey->lost += event->raw->lost;
    if (!event->type)
        return NULL;
    enum known_event known = event->type->known;
    if (!is_rundown_event(known))
        facts->end_ns = max_u64(facts->end_ns, event->time_ns);
    facts->pid = facts->pid ?: recording->header.pid;
    if (known == EVENT_OTHER)
        return NULL;
    if (!facts->pid && event->raw->described_thread)
        facts->pid = event->raw->described_thread->pid;
    if (!recording_is_about(recording, event->raw)) {
        recording->has_other_processes = true;
        return NULL;
    }
    recording->counts[known]++;
    recording->has_sampled_stacks |= known == EVENT_SAMPLE && event->raw->stack.size;
    return take_facts(survey, event);
}

struct error *recording_survey(struct recording *recording)
{
    CLEANUP(survey_deinit) struct survey survey = {.recording = recording};
    struct recording_facts *facts = &recording->facts;
    struct error *error = recording_read(recording, survey_event, &survey);
    recording->is_surveyed = true;
    method_map_finish(&recording->code);
    // Native AOT's rundown has only its module, where CoreCLR's begins with the runtime. Without
    // a rundown, it shows in that `record` has named its code.
    recording->is_native_aot = recording->counts[EVENT_OWN_CODE] ||
                               (recording->counts[EVENT_RUNDOWN_COMPLETE] &&
                                !recording->collector && !recording->counts[EVENT_METHOD_AT_END]);
    facts->start_ns = recording->header.epoch_ns;
    facts->end_ns = max_u64(facts->end_ns, facts->start_ns);
    facts->pid = facts->pid ?: recording->header.pid;
    for (unsigned i = 0; i < GC_GENERATIONS; i++)
        facts->generations[i] = gc_generation_name(i);
    facts->oldest_generation = gc_generation_name(GC_OLDEST);
    if (survey.lost)
        partial_add(&recording->losses, 0, 0,
                    "the runtime dropped %" PRIu64 " events, since they came faster than they were "
                    "read; record fewer kinds, or with a larger buffer",
                    survey.lost);
    return error_wrap(error, "the recording cannot be read");
}
