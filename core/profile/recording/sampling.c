#include "core/profile/recording/sampling.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "core/base/percent.h"

enum {
    TOLERATED_PERCENT = 5
};

void sampling_deinit(struct sampling *sampling)
{
    profile_deinit(&sampling->profile);
    vector_deinit(&sampling->hot_spots);
    *sampling = (struct sampling){0};
}

void sampling_remark(struct sampling *sampling, const char *format, ...)
{
    char *remark = sampling->summary.remark;
    size_t length = strlen(remark);
    if (length + 1 < sizeof(sampling->summary.remark))
        remark[length++] = ' ';
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(remark + length, sizeof(sampling->summary.remark) - length, format, arguments);
    va_end(arguments);
}

static struct error *add_outermost(struct profile *profile, const char *name, enum frame_kind kind,
                                   uint64_t weight)
{
    uint32_t node = PROFILE_TOP;
    TRY(profile_descend(profile, name, kind, &node));
    profile->nodes.items[node].self += weight;
    return NULL;
}

static void judge_stacks(struct sampling_summary *summary, uint64_t whole)
{
    double broken = percent_of_whole(summary->tally.in_broken_stacks, whole);
    double merged = percent_of_whole(summary->tally.in_merged_stacks, whole);
    if (broken > TOLERATED_PERCENT)
        partial_add(
            &summary->partial, 0, 0,
            "%.0f%% is in stacks that could not be followed to their ends, so their callers "
            "have too little; they are under [broken stack]",
            broken);
    if (merged > TOLERATED_PERCENT)
        partial_add(&summary->partial, 0, 0,
                    "there were too many different stacks, so %.0f%% is under [other stacks]; "
                    "profile for less long, or fewer threads",
                    merged);
}

struct error *sampling_account(struct sampling *sampling, struct accounting accounting)
{
    struct sampling_summary *summary = &sampling->summary;
    const struct tally *tally = &summary->tally;
    uint64_t missing = tally->expected - min_u64(tally->observed, tally->expected);
    // Records that were lost look like time that could not be seen.
    uint64_t hidden = tally->lost ? 0 : min_u64(missing, tally->hidden);
    missing -= hidden;
    if (hidden >= accounting.per_unit)
        TRY(add_outermost(&sampling->profile, KERNEL_FRAME, FRAME_KERNEL, hidden));
    if (missing >= accounting.per_unit)
        TRY(add_outermost(&sampling->profile, "[unaccounted]", FRAME_OTHER, missing));
    uint64_t whole = profile_total(&sampling->profile);
    summary->unaccounted_percent = percent_of_whole(missing, max_u64(whole, missing));
    if (summary->unaccounted_percent > TOLERATED_PERCENT && missing > accounting.slack) {
        if (tally->lost)
            partial_add(&summary->partial, 0, 0,
                        "%.0f%% is unaccounted for, since %" PRIu64
                        " records were lost; give coredig more processor time or locked memory",
                        summary->unaccounted_percent, tally->lost);
        else
            partial_add(&summary->partial, 0, 0, "%.0f%% is unaccounted for, since %s",
                        summary->unaccounted_percent, accounting.cause);
    }
    if (percent_of_whole(hidden, whole) > TOLERATED_PERCENT && !accounting.sees_kernel)
        sampling_remark(sampling, "Time in the kernel has stacks only with CAP_PERFMON, or "
                                  "kernel.perf_event_paranoid of 1 or less.");
    judge_stacks(summary, whole);
    snprintf(summary->event, sizeof(summary->event), "%s", accounting.event);
    sampling->profile.unit = accounting.unit;
    profile_scale(&sampling->profile, 1 / (double)accounting.per_unit);
    return NULL;
}
