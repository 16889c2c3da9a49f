#include "core/diagnosis/recorded/examination.h"

#include <inttypes.h>
#include <stdio.h>

#include "core/events/instants.h"

#define START_UP_NS (60 * NS_PER_SECOND)

void examination_deinit(struct examination *examination)
{
    stop_log_deinit(&examination->stops);
    trend_set_deinit(&examination->counters);
    vector_deinit(&examination->blockages);
}

struct error *examination_add(const struct examination *examination, struct findings *findings,
                              struct verdict verdict, struct finding **result)
{
    uint64_t start_ns = examination->excerpt->facts.start_ns;
    uint64_t end_ns = examination->excerpt->facts.end_ns;
    TRY(findings_add(findings, verdict.name, verdict.severity, verdict.command, result));
    struct finding *finding = *result;
    finding->weight = verdict.weight;
    finding->from_ns = verdict.from_ns;
    finding->to_ns = verdict.to_ns;
    if (verdict.from_ns > start_ns && verdict.from_ns < end_ns)
        text_format(&finding->next, " --from %.3fs",
                    (double)(uint64_t)((verdict.from_ns - start_ns) / NS_PER_MS) / 1000);
    if (verdict.to_ns >= start_ns && verdict.to_ns < end_ns)
        text_format(&finding->next, " --to %.3fs",
                    (double)(uint64_t)((verdict.to_ns - start_ns) / NS_PER_MS + 1) / 1000);
    return NULL;
}

void text_append_when(struct text *text, uint64_t from_ns, uint64_t to_ns)
{
    struct timestamp from;
    struct timestamp to;
    timestamp_from_epoch(from_ns, &from);
    timestamp_from_epoch(to_ns, &to);
    if (to_ns - from_ns < NS_PER_MS)
        text_format(text, "at %s UTC", from.clock);
    else
        text_format(text, "between %s and %s UTC", from.clock, to.clock);
}

void finding_note_others(struct finding *finding, size_t position, size_t count)
{
    if (position + 1 == MOST_OF_A_KIND && count > MOST_OF_A_KIND)
        text_format(&finding->summary, " The same holds for %zu more %s.", count - MOST_OF_A_KIND,
                    plural(count - MOST_OF_A_KIND, "place", "places"));
}

struct spelled spell_duration(uint64_t span_ns)
{
    AUTO_TEXT struct text text = {0};
    struct spelled spelled;
    text_append_duration(&text, span_ns);
    snprintf(spelled.text, sizeof(spelled.text), "%s", text_string(&text));
    return spelled;
}

bool examination_is_start_up(const struct examination *examination, uint64_t time_ns)
{
    const struct recording_facts *facts = &examination->excerpt->facts;
    return time_ns <
           (facts->process_start_ns ? facts->process_start_ns : facts->start_ns) + START_UP_NS;
}

uint64_t examination_own_time(const struct examination *examination,
                              const struct occurrence *occurrence)
{
    const struct excerpt *excerpt = examination->excerpt;
    uint64_t from_ns = max_u64(occurrence->time_ns, excerpt_start(excerpt));
    uint64_t length = excerpt_overlap(excerpt, occurrence);
    return length - stop_log_paused(&examination->stops, from_ns, from_ns + length, false);
}
