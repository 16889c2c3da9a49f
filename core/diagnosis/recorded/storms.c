// This rule finds exceptions that were thrown by the thousand.

#include "core/diagnosis/recorded/episodes.h"
#include "core/diagnosis/recorded/rules.h"

#define TOLERATED_RATE (100.0 / NS_PER_SECOND)
#define COST_OF_EACH_NS (20 * NS_PER_US)

enum {
    LEAST_THROWN = 1000,
    LEAST_THROWN_AT_START_UP = 5000, // Frameworks probe for classes, and fail in many places.
};

static struct error *add_exception(void *context, const struct observation *observation)
{
    return site_tally_add(context, observation->subject ? observation->subject : "an unknown type",
                          observation, 1);
}

static struct error *add_storm(const struct examination *examination, const struct episode *episode,
                               const char *command, struct findings *findings,
                               struct finding **finding)
{
    uint64_t count = amount_as_whole(episode->weight);
    struct verdict verdict = {"exception_storm", SEVERITY_WARNING, count * COST_OF_EACH_NS,
                              episode->from_ns,  episode->to_ns,   command};
    TRY(examination_add(examination, findings, verdict, finding));
    text_format(&(*finding)->summary, "%s exceptions were thrown ", spell_count(count).text);
    text_append_when(&(*finding)->summary, episode->from_ns, episode->to_ns);
    return NULL;
}

static void append_site(struct text *text, const struct site *site)
{
    text_format(text, "%s%s%s.", site->subject, site->place ? ", in " : "",
                site->place ? site->place : "");
}

static size_t count_within(const struct site *site, const struct episode *episode)
{
    size_t count = 0;
    vector_each (each, &site->stretches)
        count += each->from_ns >= episode->from_ns && each->from_ns <= episode->to_ns;
    return count;
}

static struct error *list_counted(const struct examination *examination, stretches *counted)
{
    const struct trend *total = trend_named(&examination->counters, RECORDED_EXCEPTIONS);
    for (size_t i = 1; i < total->points.count; i++) {
        const struct point *now = &total->points.items[i];
        struct stretch stretch = {.from_ns = now[-1].time_ns,
                                  .to_ns = now->time_ns,
                                  .weight = now->value - now[-1].value};
        if (stretch.to_ns > examination->excerpt->from_ns &&
            stretch.from_ns < examination->excerpt->to_ns && stretch.weight > 0)
            TRY(vector_push(counted, stretch));
    }
    return NULL;
}

// The runtime's counter has all exceptions, even if the recorder kept few or none.
static struct error *report_counted(const struct examination *examination,
                                    const struct episode *episode, const struct site_tally *tally,
                                    struct findings *findings)
{
    const struct site *most = NULL;
    size_t most_count = 0;
    size_t recorded = 0;
    vector_each (site, &tally->sites) {
        size_t count = count_within(*site, episode);
        recorded += count;
        most = count > most_count ? *site : most;
        most_count = max_u64(count, most_count);
    }
    // The few that are recorded may be of one kind, such as errors, and say nothing of the rest.
    bool has_site = most && most_count >= LEAST_THROWN / 20;
    struct finding *finding;
    TRY(add_storm(examination, episode, has_site ? "exceptions" : "counters", findings, &finding));
    if (has_site) {
        text_format(&finding->summary, ". Of the %s that were recorded, %s are of ",
                    spell_count(recorded).text, spell_count(most_count).text);
        append_site(&finding->summary, most);
        return NULL;
    }
    struct observation_coverage coverage;
    TRY(excerpt_coverage(examination->excerpt, OBSERVED_EXCEPTION, &coverage));
    text_append(&finding->summary, ", by the runtime's own count.");
    if (coverage.setting)
        text_format(&finding->evidence, "to see where, record with %s\n", coverage.setting);
    return NULL;
}

struct error *find_thrown_storm(struct examination *examination, struct findings *findings)
{
    CLEANUP(site_tally_deinit) struct site_tally tally = {0};
    AUTO_VECTOR episodes found = {0};
    AUTO_VECTOR stretches counted = {0};
    struct observation_query query = {OBSERVATION_BIT(OBSERVED_EXCEPTION), true, add_exception,
                                      .context = &tally};
    TRY(excerpt_each_observation(examination->excerpt, &query));
    TRY(site_tally_find_episodes(&tally, TOLERATED_RATE, LEAST_THROWN, &found));
    TRY(list_counted(examination, &counted));
    struct episode all = site_find_episode(&(struct site){.stretches = counted}, TOLERATED_RATE);
    bool is_counted =
        all.weight >=
        (examination_is_start_up(examination, all.to_ns) ? LEAST_THROWN_AT_START_UP : LEAST_THROWN);
    double in_episodes = 0;
    vector_each (episode, &found)
        in_episodes += episode->weight;
    if (is_counted && all.weight > 2 * in_episodes)
        return report_counted(examination, &all, &tally, findings);
    for (size_t i = 0; i < min_u64(found.count, MOST_OF_A_KIND); i++) {
        const struct episode *episode = &found.items[i];
        struct finding *finding;
        TRY(add_storm(examination, episode, "exceptions", findings, &finding));
        text_append(&finding->summary, ": ");
        append_site(&finding->summary, episode->site);
        finding_note_others(finding, i, found.count);
        if (episode->first->detail) {
            text_format(&finding->evidence, "the first says: %.200s", episode->first->detail);
            text_end_line(&finding->evidence, 0);
        }
    }
    return NULL;
}
