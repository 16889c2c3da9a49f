// This source records every sample of allocation.

#include <math.h>

#include "core/base/percent.h"
#include "core/profile/allocation/allocation_sampler.h"
#include "core/profile/sources/sources.h"

// A runtime's total moves in steps, and so do the samples.
#define SLACK (1 * MIB)

enum {
    TOLERATED_PERCENT = 5,
    WIDEST_MARGIN = 10,
    WIDEST_BIAS = 3, // A share may be off by so many points for a cause that is not chance.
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

static void judge_excess(struct sampling_summary *summary)
{
    const struct tally *tally = &summary->tally;
    uint64_t excess = tally->observed - min_u64(tally->expected, tally->observed);
    double percent = percent_of_whole(excess, tally->observed);
    if (percent > TOLERATED_PERCENT && excess > SLACK && tally->expected &&
        (double)excess > 2 * sqrt(tally->variance))
        partial_add(&summary->partial, 0, 0,
                    "%.0f%% of these bytes are beyond the runtime's own total, since threads left "
                    "their buffers partly unused",
                    percent);
}

// The margin is two standard errors. Without windows, it is that of a share of one half.
static void judge_precision(struct sampling *sampling, struct allocation_errors errors)
{
    uint64_t total = profile_total(&sampling->profile);
    double of_hits = 100 * sqrt(sampling->summary.tally.variance) / (double)max_u64(total, 1);
    double margin = sampling->summary.margin = ceil(fmax(of_hits, errors.by_chance));
    if (margin > WIDEST_MARGIN)
        partial_add(
            &sampling->summary.partial, 0, 0,
            "the samples are so few that a share may be %.0f points off; profile for longer",
            margin);
    else if (total)
        sampling_remark(sampling,
                        "The bytes are estimates, and chance moves a share by up to %.0f in 100.",
                        fmax(margin, 1));
}

static struct error *conclude(void *state, struct recorder *recorder, bool wants_stacks,
                              struct sampling *sampling)
{
    (void)recorder;
    (void)wants_stacks;
    const struct tally *tally = &sampling->summary.tally;
    struct allocation_errors errors =
        allocation_sampler_errors(((struct allocations *)state)->sampler);
    judge_precision(sampling, errors);
    if (errors.by_stalls > WIDEST_BIAS)
        partial_add(&sampling->summary.partial, 0, 0,
                    "some code allocates so fast that samples take much of its time, so a share "
                    "may be %.0f points off",
                    ceil(errors.by_stalls));
    profile_scale(&sampling->profile, allocation_correct_tally(&sampling->summary.tally));
    judge_excess(&sampling->summary);
    // The threads' own counts make up for lost bytes, but cannot say where they were allocated.
    double lost = percent_of_whole(tally->missed, max_u64(tally->expected, tally->missed));
    if (tally->lost && lost > TOLERATED_PERCENT)
        partial_add(&sampling->summary.partial, 0, 0,
                    "the samples of about %.0f%% of the bytes were lost; give coredig more "
                    "processor time or locked memory",
                    lost);
    const char *cause = tally->missed > tally->expected / 100
                            ? "the program allocates in step with the samples, so that some "
                              "objects hide those around them"
                            : "some threads allocate too little to fill a buffer, or without one";
    return sampling_account(sampling, (struct accounting){.event = "allocation",
                                                          .unit = WEIGHT_BYTES,
                                                          .per_unit = 1,
                                                          .slack = SLACK,
                                                          .cause = cause});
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
