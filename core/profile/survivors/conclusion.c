#include "core/profile/survivors/conclusion.h"

#include <math.h>

#include "core/base/percent.h"
#include "core/profile/allocation/allocation_sampler.h"

enum {
    TOLERATED_PERCENT = 5
};

struct sums {
    uint64_t samples; // So many have survived.
    uint64_t alive;
    double variance; // This is the variance of `alive`.
    uint64_t broken;
    uint64_t unknown;
};

static struct error *add_stack(const struct recorder *recorder, const struct call_stack *stack,
                               uint64_t weight, struct profile *profile)
{
    uint32_t node = PROFILE_TOP;
    vector_each (index, &stack->frames) {
        const struct profile_frame *frame = recorder_frame(recorder, *index);
        TRY(profile_descend(profile, frame->name, frame->kind, &node));
    }
    profile->nodes.items[node].self += weight;
    return NULL;
}

static const char *sampled_type(const struct recorder *recorder, const struct call_stack *stack)
{
    const struct profile_frame *frame = recorder_frame(recorder, *vector_last(&stack->frames));
    return frame->kind == FRAME_TYPE && !string_equal(frame->name, UNKNOWN_TYPE_FRAME) ? frame->name
                                                                                       : NULL;
}

static struct error *add_survivors(struct survivors survivors, const struct recorder *recorder,
                                   double scale, struct profile *profile, struct sums *sums)
{
    vector_each (sample, &survivors.table->all) {
        uint64_t weight = (uint64_t)((double)sample->weight * scale);
        if (sample->time_ns > survivors.survey->time_ns || sample->stack.frames.count == 0)
            continue;
        if (sample->address == VOID_ADDRESS) {
            sums->unknown += weight;
        } else if (survey_judge(survivors.survey, sample->address,
                                sampled_type(recorder, &sample->stack)) == SURVEY_REACHABLE) {
            TRY(add_stack(recorder, &sample->stack, weight, profile));
            sums->samples++;
            sums->alive += weight;
            sums->variance += (double)weight * (double)weight;
            sums->broken += sample->stack.is_broken ? weight : 0;
        }
    }
    return NULL;
}

static void remark_on_sums(struct sampling *sampling, const struct survivors *survivors,
                           const struct sums *sums, uint64_t allocated)
{
    AUTO_TEXT struct text text = {0};
    text_append_grouped(&text, sums->samples);
    text_append(&text, " of them are still reachable, and stand for about ");
    text_append_size(&text, sums->alive);
    text_append(&text, ", give or take ");
    text_append_size(&text, (uint64_t)(2 * sqrt(sums->variance)));
    text_append(&text, ", of the ");
    text_append_size(&text, allocated);
    sampling_remark(sampling, "%s allocated. Finding out paused the process for %.0f ms.",
                    text_string(&text), (double)survivors->survey->pause_ns / NS_PER_MS);
    if (!sums->unknown)
        return;
    text_truncate(&text, 0);
    text_append_size(&text, sums->unknown);
    if (percent_of_whole(sums->unknown, sums->alive + sums->unknown) > TOLERATED_PERCENT)
        partial_add(&sampling->summary.partial, 0, 0,
                    "samples for %s are void and left out, since %s", text_string(&text),
                    survivors->cause);
    else
        sampling_remark(sampling, "Samples for %s are void, since %s.", text_string(&text),
                        survivors->cause);
}

// The slack is three standard errors of the samples' sum, and one step of the runtime's.
static uint64_t find_missing(struct sampling_summary *summary, double *percent)
{
    const struct tally *tally = &summary->tally;
    uint64_t missing = tally->expected - min_u64(tally->observed, tally->expected);
    double chance = 3 * (double)tally->observed / sqrt((double)max_u64(tally->samples, 1));
    *percent = percent_of_whole(missing, tally->expected);
    if (*percent > TOLERATED_PERCENT && (double)missing > chance + MIB)
        partial_add(&summary->partial, 0, 0,
                    "%.0f%% of what was allocated is unaccounted for, since %s", *percent,
                    tally->lost ? "records were lost; give coredig more processor time"
                                : "no sample stands for it; profile for longer");
    return missing;
}

struct error *survivors_conclude(struct survivors survivors, struct recorder *recorder,
                                 struct sampling *sampling)
{
    struct sampling_summary *summary = &sampling->summary;
    struct tally *tally = &summary->tally;
    double scale = allocation_correct_tally(tally);
    double percent;
    double missing = (double)find_missing(summary, &percent);
    struct sums sums = {0};
    if (survivors.survey) {
        TRY(survey_mark(survivors.survey, recorder->program->options.progress));
        TRY(add_survivors(survivors, recorder, scale, &sampling->profile, &sums));
        partial_merge(&summary->partial, &survivors.survey->omissions);
        remark_on_sums(sampling, &survivors, &sums, max_u64(tally->expected, tally->observed));
    }
    missing *= (double)sums.alive / (double)max_u64(tally->observed, 1);
    tally->observed = sums.alive;
    tally->expected = sums.alive + (uint64_t)missing;
    tally->in_broken_stacks = sums.broken;
    TRY(sampling_account(sampling, (struct accounting){.event = "allocation",
                                                       .unit = WEIGHT_BYTES,
                                                       .per_unit = 1,
                                                       .slack = UINT64_MAX}));
    summary->unaccounted_percent = percent;
    summary->margin = ceil(100 * sqrt(sums.variance) / (double)max_u64(sums.alive, 1));
    return NULL;
}
