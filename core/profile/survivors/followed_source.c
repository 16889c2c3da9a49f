#include "core/profile/survivors/followed_source.h"

#include "core/profile/allocation/allocation_sampler.h"
#include "core/profile/survivors/conclusion.h"
#include "core/profile/survivors/follower.h"

struct followed_source {
    struct allocation_sampler *sampler;
    struct follower *follower;
    struct followed_objects objects;
    const struct survey *survey; // It is NULL unless one has just been taken.
};

// Most objects die in their first collection, and their stacks are never unwound.
static enum hit_fate sift(void *context, uint64_t time_ns, uint64_t first_address)
{
    struct followed_source *source = context;
    bool is_surveyed = source->survey && time_ns <= source->survey->time_ns;
    if (!is_surveyed && time_ns > source->objects.stopped_ns)
        return HIT_UNDECIDED;
    uint64_t address = followed_locate(is_surveyed ? source->objects.copy : &source->objects,
                                       time_ns, first_address);
    if (address == DEAD_ADDRESS)
        return HIT_UNWANTED;
    return !is_surveyed || address == VOID_ADDRESS ||
                   survey_judge(source->survey, address, NULL) == SURVEY_REACHABLE
               ? HIT_WANTED
               : HIT_UNWANTED;
}

static struct error *name_sample(void *context, const struct allocation_sample *sample)
{
    struct followed_source *source = context;
    return followed_name(&source->objects, sample->record->time_ns, sample->allocation->address,
                         sample->weight, sample->stack);
}

static struct error *prepare(void *state, struct recorder *recorder)
{
    struct followed_source *source = state;
    followed_init(&source->objects, recorder->request.keep_ns);
    TRY(follower_create(recorder, &source->objects, &source->follower));
    TRY(allocation_sampler_create(recorder, name_sample, source, &source->sampler));
    allocation_sampler_use_sieve(source->sampler, sift);
    return NULL;
}

static struct error *open_probes(void *state, struct recorder *recorder,
                                 const struct target *paused)
{
    (void)recorder;
    const struct followed_source *source = state;
    struct target allocating = *paused;
    allocating.threads = (thread_vector){0};
    struct error *error = NULL;
    vector_each (thread, &paused->threads) {
        if (!error && thread->own_id != follower_reserved_thread(source->follower))
            error = vector_push(&allocating.threads, *thread);
    }
    if (!error)
        error = allocation_sampler_open(source->sampler, &allocating);
    vector_deinit(&allocating.threads);
    return error;
}

static struct error *start(void *state, struct recorder *recorder)
{
    (void)recorder;
    const struct followed_source *source = state;
    TRY(follower_start(source->follower));
    return allocation_sampler_start(source->sampler);
}

static struct error *step(void *state, struct recorder *recorder)
{
    (void)recorder;
    struct followed_source *source = state;
    TRY(allocation_sampler_step(source->sampler));
    followed_expire(&source->objects, allocation_sampler_visited_until(source->sampler));
    return NULL;
}

static struct error *flush(void *state, struct recorder *recorder)
{
    (void)recorder;
    return allocation_sampler_flush(((struct followed_source *)state)->sampler);
}

// The samples from just before the pause get their stacks after it.
static struct error *survey_objects(struct followed_source *source, struct progress *progress,
                                    struct survey *survey, struct followed_objects *copy)
{
    struct error *error = follower_survey(source->follower, survey, copy);
    if (!error)
        error = survey_mark(survey, progress);
    source->survey = survey;
    if (!error)
        error = allocation_sampler_flush(source->sampler);
    source->survey = NULL;
    error_destroy(followed_bind_copy(&source->objects, NULL));
    tracked_expire(&copy->table, survey->time_ns);
    return error;
}

static struct error *conclude(void *state, struct recorder *recorder, bool wants_stacks,
                              struct sampling *sampling)
{
    struct followed_source *source = state;
    AUTO_SURVEY struct survey survey = {0};
    CLEANUP(followed_deinit) struct followed_objects copy;
    followed_init(&copy, recorder->request.keep_ns);
    struct survivors survivors = {.table = &copy.table};
    if (wants_stacks) {
        AUTO_ERROR struct error *error =
            survey_objects(source, recorder->program->options.progress, &survey, &copy);
        if (error_is_fatal(error))
            return TAKE(error);
        if (error)
            partial_add(&sampling->summary.partial, 0, 0,
                        "there is no telling what is still reachable, since %s", error->message);
        survivors.survey = error ? NULL : &survey;
        survivors.cause = follower_cause(source->follower);
    }
    return survivors_conclude(survivors, recorder, sampling);
}

static void close_source(void *state, struct recorder *recorder)
{
    (void)recorder;
    struct followed_source *source = state;
    follower_destroy(source->follower);
    allocation_sampler_destroy(source->sampler);
    followed_deinit(&source->objects);
}

const struct sample_source followed_survivors_source = {
    .title = SURVIVORS_TITLE,
    .if_empty = "No object that was sampled is known to be reachable.",
    .state_size = sizeof(struct followed_source),
    .traces = true,
    .prepare = prepare,
    .open = open_probes,
    .start = start,
    .step = step,
    .flush = flush,
    .conclude = conclude,
    .close = close_source,
};
