// These rules find the times at which the whole program stood still: for long, or over and over.

#include "core/base/percent.h"
#include "core/diagnosis/recorded/episodes.h"
#include "core/diagnosis/recorded/rules.h"

#define LONG_PAUSE_NS (200 * NS_PER_MS)
#define LEAST_SPIKE_NS (100 * NS_PER_MS)
#define PRESSING_SHARE 0.25

enum {
    SPIKE_RATIO = 10,    // A spike is so many times as long as the median pause.
    THREADS_STOPPED = 8, // A pause stops every thread, and weighs as a wait of so many.
    MOST_LISTED = 5,
    LEAST_PRESSING = 10, // Fewer pauses than this are long ones, and no pressure.
};

static uint64_t length_of(const struct stop *pause)
{
    return pause->end_ns - pause->time_ns;
}

static int compare_lengths(const void *left, const void *right)
{
    return compare_u64(length_of(right), length_of(left));
}

static void append_cause(struct text *text, const struct stop *pause)
{
    const struct collection_record *record = pause->collection;
    if (!pause->is_for_collection) {
        text_append(text, pause->reason ? pause->reason : "an unknown operation");
        return;
    }
    text_append(text, "a collection");
    bool has_generation = record && record->generation.kind == CELL_TEXT;
    if (record && record->reason.kind == CELL_TEXT)
        text_format(text, " (%s%s%s)", has_generation ? record->generation.text : "",
                    has_generation ? ", " : "", record->reason.text);
}

static void describe_pauses(struct finding *finding, const stop_list *pauses, size_t long_count,
                            uint64_t median_ns)
{
    const struct stop *longest = pauses->items;
    struct text *summary = &finding->summary;
    text_format(summary, "The program stood still for %s ",
                spell_duration(length_of(longest)).text);
    text_append_when(summary, longest->time_ns, longest->time_ns);
    text_append(summary, ", for ");
    append_cause(summary, longest);
    if (longest->function)
        text_format(summary, " that began in %s", longest->function);
    text_append_char(summary, '.');
    if (2 * longest->stopping_ns > length_of(longest))
        text_format(summary, " Of that, %s went on waiting for threads to stop.",
                    spell_duration(longest->stopping_ns).text);
    if (long_count > 1)
        text_format(summary, " %s such pauses were long.", spell_count(long_count).text);
    if (median_ns)
        text_format(&finding->evidence, "the median of %s such pauses is %s\n",
                    spell_count(pauses->count).text, spell_duration(median_ns).text);
    for (size_t i = 1; i < min_u64(long_count, MOST_LISTED); i++) {
        const struct stop *pause = &pauses->items[i];
        size_t start = finding->evidence.length;
        text_format(&finding->evidence, "also %s ", spell_duration(length_of(pause)).text);
        text_append_when(&finding->evidence, pause->time_ns, pause->time_ns);
        text_append(&finding->evidence, ", for ");
        append_cause(&finding->evidence, pause);
        text_end_line(&finding->evidence, start);
    }
}

static struct error *find_long_pauses(struct examination *examination, bool of_collections,
                                      struct findings *findings)
{
    AUTO_VECTOR stop_list pauses = {0};
    vector_each (pause, &examination->stops.pauses) {
        if (pause->is_for_collection == of_collections)
            TRY(vector_push(&pauses, *pause));
    }
    vector_sort(&pauses, compare_lengths);
    uint64_t median_ns = pauses.count > 2 ? length_of(&pauses.items[pauses.count / 2]) : 0;
    uint64_t least_ns = min_u64(LONG_PAUSE_NS, max_u64(LEAST_SPIKE_NS, SPIKE_RATIO * median_ns));
    size_t long_count = 0;
    uint64_t lost_ns = 0;
    while (long_count < pauses.count && length_of(&pauses.items[long_count]) >= least_ns)
        lost_ns += length_of(&pauses.items[long_count++]);
    if (long_count == 0)
        return NULL;
    struct finding *finding;
    struct verdict verdict = {of_collections ? "long_pause" : "long_safepoint",
                              SEVERITY_WARNING,
                              THREADS_STOPPED * lost_ns,
                              pauses.items[0].time_ns,
                              pauses.items[0].end_ns,
                              of_collections ? "gctrace --stacks" : "gctrace --safepoints"};
    TRY(examination_add(examination, findings, verdict, &finding));
    describe_pauses(finding, &pauses, long_count, median_ns);
    return NULL;
}

struct error *find_long_collections(struct examination *examination, struct findings *findings)
{
    return find_long_pauses(examination, true, findings);
}

struct error *find_long_safepoints(struct examination *examination, struct findings *findings)
{
    return find_long_pauses(examination, false, findings);
}

struct error *find_time_in_collections(struct examination *examination, struct findings *findings)
{
    struct site site = {0};
    AUTO_VECTOR stretches all = {0};
    vector_each (pause, &examination->stops.pauses) {
        // A long pause has a finding of its own, and must not pass for many.
        double weight = (double)min_u64(length_of(pause), LONG_PAUSE_NS);
        if (pause->is_for_collection)
            TRY(vector_push(&all, (struct stretch){.from_ns = pause->time_ns,
                                                   .to_ns = pause->end_ns,
                                                   .weight = weight}));
    }
    site.stretches = all;
    struct episode episode = site_find_episode(&site, PRESSING_SHARE);
    if (episode.count < LEAST_PRESSING || episode.weight < NS_PER_SECOND)
        return NULL;
    uint64_t paused_ns = stop_log_paused(&examination->stops, episode.from_ns, episode.to_ns, true);
    struct finding *finding;
    struct verdict verdict = {
        "collector_pressure", SEVERITY_WARNING, amount_as_whole(THREADS_STOPPED * episode.weight),
        episode.from_ns,      episode.to_ns,    "gctrace"};
    TRY(examination_add(examination, findings, verdict, &finding));
    text_format(&finding->summary, "The program stood still for %.0f%% of the time ",
                percent_of_whole(paused_ns, episode.to_ns - episode.from_ns));
    text_append_when(&finding->summary, episode.from_ns, episode.to_ns);
    text_format(&finding->summary, ", in %s pauses for collections.",
                spell_count(episode.count).text);
    return NULL;
}
