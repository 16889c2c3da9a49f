#include "runtimes/dotnet/recording/plugin.h"

#include "runtimes/dotnet/recording/recording.h"

static bool matches(struct bytes start)
{
    return bytes_start_with(
        start, (struct bytes){(const uint8_t *)NETTRACE_MAGIC, strlen(NETTRACE_MAGIC)});
}

// A file that cannot be read is of no use to any command, so it fails to open.
static struct error *detect(struct program *program, void **instance)
{
    struct recording *recording = ALLOCATED(calloc(1, sizeof(*recording)));
    recording->program = program;
    struct error *error = recording_survey(recording);
    if (error)
        recording_destroy(recording);
    else
        *instance = recording;
    return error;
}

static void close_instance(void *instance)
{
    recording_destroy(instance);
}

static void describe(void *instance, struct runtime_description *description)
{
    const struct recording *recording = instance;
    description->title = recording->is_native_aot ? ".NET Native AOT" : ".NET";
    description->version = recording->version;
    description->collector = recording->collector;
}

static struct error *read_machine(void *instance, struct machine *machine)
{
    const struct recording *recording = instance;
    uint64_t processors = recording->header.processors;
    *machine = (struct machine){.memory_limit = recording->heap_limit,
                                .cpu_count = cell_if(processors > 0, cell_count(processors))};
    return NULL;
}

static struct error *each_setting(void *instance, setting_visitor *visit, void *context)
{
    const struct recording *recording = instance;
    if (recording->settings.count == 0)
        return error_create(ERROR_UNSUPPORTED,
                            "the recording has no settings; CoreCLR writes them in the rundown, as "
                            "a session is stopped, and Native AOT writes none");
    vector_each (setting, &recording->settings)
        TRY(visit(context, setting));
    return NULL;
}

static struct error *read_facts(void *instance, struct recording_facts *facts)
{
    *facts = ((const struct recording *)instance)->facts;
    return NULL;
}

static const struct setup_facet setup_facet = {
    .size = sizeof(struct setup_facet),
    .describe = describe,
    .machine = read_machine,
    .settings = each_setting,
};

static const struct file_facet file_facet = {
    .size = sizeof(struct file_facet),
    .format = "nettrace",
    .lack = "a nettrace recording has timed events, and none of the process's memory; for that, "
            "take a dump with `snapshot`, or attach to the process",
    .matches = matches,
};

static const struct events_facet events_facet = {
    .size = sizeof(struct events_facet),
    .facts = read_facts,
    .each_event = recording_each_event,
    .each_observation = recording_each_observation,
    .coverage = recording_coverage,
};

const struct runtime nettrace_runtime = {
    .size = sizeof(struct runtime),
    .interface_version = RUNTIME_INTERFACE_VERSION,
    .name = "nettrace",
    .detect = detect,
    .close = close_instance,
    .setup = &setup_facet,
    .file = &file_facet,
    .events = &events_facet,
};
