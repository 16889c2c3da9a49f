#include "runtimes/hotspot/jfr/plugin.h"

#include "runtimes/hotspot/jfr/coverage.h"
#include "runtimes/hotspot/jfr/events.h"
#include "runtimes/hotspot/jfr/observations.h"
#include "runtimes/hotspot/jfr/setup.h"

static void close_recording(void *instance)
{
    struct jfr_recording *recording = instance;
    jfr_survey_destroy(recording->survey);
    map_deinit(&recording->type_indexes);
    map_deinit(&recording->texts);
    arena_deinit(&recording->arena);
    jfr_chunks_deinit(&recording->chunks);
    free(recording);
}

static struct error *open_recording(struct jfr_recording *recording)
{
    TRY(jfr_chunks_init(&recording->chunks, program_target(recording->program)));
    TRY(jfr_read_identity(recording));
    if (recording->chunks.schemas.count > 0)
        return NULL;
    return error_create(
        ERROR_CORRUPT,
        "none of this JFR recording can be read, since it lacks the description of its "
        "events: %s",
        recording->chunks.damage.cause);
}

static struct error *detect(struct program *program, void **instance)
{
    struct jfr_recording *recording = ALLOCATED(calloc(1, sizeof(*recording)));
    recording->program = program;
    struct error *error = open_recording(recording);
    if (error)
        close_recording(recording);
    else
        *instance = recording;
    return error;
}

static struct error *give_facts(void *instance, struct recording_facts *facts)
{
    struct jfr_recording *recording = instance;
    TRY(jfr_survey_require(recording));
    *facts = recording->identity.facts;
    facts->start_ns = recording->survey->start_ns;
    facts->end_ns = recording->survey->end_ns;
    return NULL;
}

static const struct setup_facet setup_facet = {
    .size = sizeof(struct setup_facet),
    .describe = jfr_describe,
    .machine = jfr_machine,
    .settings = jfr_each_flag,
};

static const struct file_facet file_facet = {
    .size = sizeof(struct file_facet),
    .format = "jfr",
    .lack = "a JFR recording has events and samples, but no memory; a core dump or the running "
            "process has the objects, the threads and their variables",
    .matches = jfr_matches,
    .comes_as_folder = true,
};

static const struct events_facet events_facet = {
    .size = sizeof(struct events_facet),
    .facts = give_facts,
    .each_event = jfr_each_event,
    .each_observation = jfr_each_observation,
    .coverage = jfr_coverage,
};

const struct runtime jfr_runtime = {
    .size = sizeof(struct runtime),
    .interface_version = RUNTIME_INTERFACE_VERSION,
    .name = "hotspot",
    .detect = detect,
    .close = close_recording,
    .setup = &setup_facet,
    .file = &file_facet,
    .events = &events_facet,
};
