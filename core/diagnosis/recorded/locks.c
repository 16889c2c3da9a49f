// This rule finds the places where threads queued for a lock.

#include "core/diagnosis/recorded/episodes.h"
#include "core/diagnosis/recorded/rules.h"
#include "core/stack/thread_label.h"

#define TOLERATED_SHARE 0.25 // A place may have so many threads waiting, on average.
#define LEAST_WAITED_NS (500 * NS_PER_MS)

struct lock_waits {
    const struct examination *examination;
    struct site_tally tally;
    struct text name;
};

static void lock_waits_deinit(struct lock_waits *waits)
{
    site_tally_deinit(&waits->tally);
    text_deinit(&waits->name);
}

static struct error *add_wait(void *context, const struct observation *observation)
{
    struct lock_waits *waits = context;
    const char *kind = observation->subject ? observation->subject : "lock";
    text_truncate(&waits->name, 0);
    text_append(&waits->name, kind);
    if (observation->detail && !strstr(observation->detail, kind))
        text_format(&waits->name, " of %s", observation->detail);
    return site_tally_add(
        &waits->tally, text_string(&waits->name), observation,
        (double)examination_own_time(waits->examination, &observation->occurrence));
}

// A semaphore is as often how idle workers wait for work, or a limit that is meant.
static bool may_be_meant(const struct episode *episode)
{
    return string_starts_with(episode->site->subject, "Semaphore");
}

static struct error *report(struct examination *examination, const struct episode *episode,
                            struct findings *findings, struct finding **result)
{
    const struct stretch *longest = episode->heaviest;
    uint64_t waited_ns = amount_as_whole(episode->weight);
    size_t threads;
    TRY(episode_count_threads(episode, &threads));
    struct verdict verdict = {
        "contention",   may_be_meant(episode) ? SEVERITY_NOTE : SEVERITY_WARNING,
        waited_ns,      episode->from_ns,
        episode->to_ns, "profile lock"};
    TRY(examination_add(examination, findings, verdict, result));
    struct text *summary = &(*result)->summary;
    struct text *evidence = &(*result)->evidence;
    text_format(summary, "%s %s waited for %s in all for a lock (%s)", spell_count(threads).text,
                plural(threads, "thread", "threads"),
                spell_duration(episode_duration(episode)).text, episode->site->subject);
    if (episode->site->place)
        text_format(summary, " in %s", episode->site->place);
    text_append(summary, ", ");
    text_append_when(summary, episode->from_ns, episode->to_ns);
    text_append_char(summary, '.');
    if (episode->count > 1)
        text_format(evidence, "the longest of %s waits took %s\n", spell_count(episode->count).text,
                    spell_duration(longest->to_ns - longest->from_ns).text);
    // The waiters then hand the lock to each other, so the wait that ended first names its holder.
    const struct stretch *first_served = NULL;
    for (const struct stretch *each = episode->first; each < episode->first + episode->count;
         each++) {
        if (!each->holder || 2 * each->weight < longest->weight)
            continue;
        first_served = first_served && first_served->to_ns <= each->to_ns ? first_served : each;
        TRY(vector_push(&examination->blockages,
                        (struct blockage){each->holder, each->from_ns, each->to_ns, waited_ns}));
    }
    if (first_served) {
        size_t start = evidence->length;
        text_append(evidence, "the first long wait ended when the lock was given up by thread ");
        text_append_thread(evidence, first_served->holder, first_served->holder_name);
        text_end_line(evidence, start);
    }
    return NULL;
}

struct error *find_contended_locks(struct examination *examination, struct findings *findings)
{
    CLEANUP(lock_waits_deinit) struct lock_waits waits = {.examination = examination};
    AUTO_VECTOR episodes found = {0};
    struct observation_query query = {OBSERVATION_BIT(OBSERVED_LOCK_WAIT), true, add_wait,
                                      .context = &waits};
    TRY(excerpt_each_observation(examination->excerpt, &query));
    TRY(site_tally_find_episodes(&waits.tally, TOLERATED_SHARE, LEAST_WAITED_NS, &found));
    // The notes go last, so that they never take the place of a warning.
    size_t position = 0;
    for (int is_note = 0; is_note < 2; is_note++) {
        vector_each (episode, &found) {
            struct finding *finding;
            if (may_be_meant(episode) != is_note || position == MOST_OF_A_KIND)
                continue;
            TRY(report(examination, episode, findings, &finding));
            finding_note_others(finding, position++, found.count);
        }
    }
    return NULL;
}
