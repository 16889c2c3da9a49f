// This source records every sample of allocation.

#include "core/profile/allocation/allocation_sampler.h"
#include "core/profile/sources/sources.h"

enum {
    MOST_DISAGREEMENT = 4
};

struct allocations {
    struct allocation_sampler *sampler;
};

static struct error *add_sample(void *context, const struct allocation_sample *sample)
{
    return recorder_add(context, sample->stack, sample->weight);
}

static struct error *prepare(void *state, struct recorder *recorder)
{
    return allocation_sampler_create(recorder, add_sample, recorder,
                                     &((struct allocations *)state)->sampler);
}

static struct error *open_probes(void *state, struct recorder *recorder,
                                 const struct target *paused)
{
    (void)recorder;
    return allocation_sampler_open(((struct allocations *)state)->sampler, paused);
}

static struct error *start(void *state, struct recorder *recorder)
{
    (void)recorder;
    return allocation_sampler_start(((struct allocations *)state)->sampler);
}

static struct error *step(void *state, struct recorder *recorder)
{
    (void)recorder;
    return allocation_sampler_step(((struct allocations *)state)->sampler);
}

static struct error *flush(void *state, struct recorder *recorder)
{
    (void)recorder;
    return allocation_sampler_flush(((struct allocations *)state)->sampler);
}

// An armed probe slows the allocation that it counts, so the runtime's own total sets the scale.
static struct error *conclude(void *state, struct recorder *recorder, bool wants_stacks,
                              struct sampling *sampling)
{
    (void)state;
    (void)recorder;
    (void)wants_stacks;
    struct tally *tally = &sampling->summary.tally;
    if (tally->expected * MOST_DISAGREEMENT < tally->observed && tally->expected)
        partial_add(&sampling->summary.partial, 0, 0,
                    "the samples stand for far more than the runtime says that it allocated, so "
                    "code that always takes the slow path has too large a share");
    if (tally->expected && tally->observed) {
        profile_scale(&sampling->profile, (double)tally->expected / (double)tally->observed);
        tally->observed = tally->expected;
    }
    sampling_remark(sampling, "The bytes are estimates.");
    return sampling_account(sampling, (struct accounting){.event = "allocation",
                                                          .unit = WEIGHT_BYTES,
                                                          .per_unit = 1,
                                                          .cause = "no allocation was sampled"});
}

static void close_source(void *state, struct recorder *recorder)
{
    (void)recorder;
    allocation_sampler_destroy(((struct allocations *)state)->sampler);
}

const struct sample_source allocation_source = {
    .title = "Allocation",
    .state_size = sizeof(struct allocations),
    .prepare = prepare,
    .open = open_probes,
    .start = start,
    .step = step,
    .flush = flush,
    .conclude = conclude,
    .close = close_source,
};
