// These rules find trouble with the program's code: no room to compile it, or long waits to load
// it.

#include "core/diagnosis/recorded/episodes.h"
#include "core/diagnosis/recorded/rules.h"

#define TOLERATED_SHARE 0.25
#define LEAST_LOADING_NS (500 * NS_PER_MS)

struct overflows {
    uint64_t count;
    uint64_t first_ns;
    struct text part;
};

static struct error *add_overflow(void *context, const struct observation *observation)
{
    struct overflows *overflows = context;
    if (overflows->count++ > 0 && observation->occurrence.time_ns >= overflows->first_ns)
        return NULL;
    overflows->first_ns = observation->occurrence.time_ns;
    text_truncate(&overflows->part, 0);
    if (observation->subject)
        text_format(&overflows->part, " (%s)", observation->subject);
    return NULL;
}

static void overflows_deinit(struct overflows *overflows)
{
    text_deinit(&overflows->part);
}

struct error *find_full_code_cache(struct examination *examination, struct findings *findings)
{
    CLEANUP(overflows_deinit) struct overflows overflows = {0};
    struct observation_query query = {OBSERVATION_BIT(OBSERVED_CODE_CACHE_FULL), false,
                                      add_overflow, .context = &overflows};
    TRY(excerpt_each_observation(examination->excerpt, &query));
    if (overflows.count == 0)
        return NULL;
    struct finding *finding;
    TRY(findings_add(findings, "code_cache_full", SEVERITY_WARNING, "settings *Code*", &finding));
    finding->from_ns = finding->to_ns = overflows.first_ns;
    text_format(&finding->summary, "The code cache%s was full ", text_string(&overflows.part));
    text_append_when(&finding->summary, overflows.first_ns, overflows.first_ns);
    text_append(&finding->summary, ". While it is, no more methods are compiled.");
    if (overflows.count > 1)
        text_format(&finding->evidence, "it was reported full %s times\n",
                    spell_count(overflows.count).text);
    return NULL;
}

struct loads {
    const struct examination *examination;
    struct site_tally *tally;
};

// Every program loads classes as it starts, so then only a load that is slow by itself counts.
static struct error *add_load(void *context, const struct observation *observation)
{
    const struct loads *loads = context;
    uint64_t taken_ns = examination_own_time(loads->examination, &observation->occurrence);
    if (taken_ns < LEAST_LOADING_NS &&
        examination_is_start_up(loads->examination, observation->occurrence.time_ns))
        return NULL;
    struct observation named = *observation;
    named.detail = observation->subject;
    return site_tally_add(loads->tally, "", &named, (double)taken_ns);
}

struct error *find_slow_class_loading(struct examination *examination, struct findings *findings)
{
    CLEANUP(site_tally_deinit) struct site_tally tally = {0};
    AUTO_VECTOR episodes found = {0};
    struct loads loads = {examination, &tally};
    struct observation_query query = {OBSERVATION_BIT(OBSERVED_CLASS_LOAD), false, add_load,
                                      .context = &loads};
    TRY(excerpt_each_observation(examination->excerpt, &query));
    TRY(site_tally_find_episodes(&tally, TOLERATED_SHARE, LEAST_LOADING_NS, &found));
    if (found.count == 0)
        return NULL;
    const struct episode *episode = found.items;
    const struct stretch *slowest = episode->heaviest;
    uint64_t taken_ns = amount_as_whole(episode->weight);
    struct finding *finding;
    struct verdict verdict = {"slow_class_loading", SEVERITY_WARNING, taken_ns,
                              episode->from_ns,     episode->to_ns,   "events *Load* --stacks"};
    TRY(examination_add(examination, findings, verdict, &finding));
    text_format(&finding->summary, "Loading %s %s took %s, ", spell_count(episode->count).text,
                plural(episode->count, "class", "classes"),
                spell_duration(episode_duration(episode)).text);
    text_append_when(&finding->summary, episode->from_ns, episode->to_ns);
    text_format(&finding->summary, ". The slowest, %s, took %s.",
                slowest->detail ? slowest->detail : "which has no name",
                spell_duration(slowest->to_ns - slowest->from_ns).text);
    return NULL;
}
