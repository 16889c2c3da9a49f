// An examination is one run of `diagnose` over an excerpt of a recording.
#pragma once

#include "core/diagnosis/findings.h"
#include "core/events/stops.h"
#include "core/events/trends.h"

enum {
    MOST_OF_A_KIND = 3
};

// This says that a thread held a lock which others waited for, during a span.
struct blockage {
    uint64_t thread;
    uint64_t from_ns;
    uint64_t to_ns;
    uint64_t weight; // This is that of its finding.
};

// But for its excerpt, a new examination is zeroed.
struct examination {
    const struct excerpt *excerpt;
    struct stop_log stops;
    struct trend_set counters;
    VECTOR(struct blockage) blockages;
    bool has_passed_over_reads; // Slow reads were taken for a server's waits for its clients.
};

void examination_deinit(struct examination *examination);

// A finding weighs the nanoseconds that it has cost the program's threads, unless it is a cause of
// others.
typedef struct error *recorded_rule(struct examination *examination, struct findings *findings);

// A verdict is what a rule knows of a finding before it words it.
struct verdict {
    const char *name;
    enum severity severity;
    uint64_t weight;
    uint64_t from_ns;
    uint64_t to_ns;
    const char *command; // The next step is this command, on the finding's span.
};

struct error *examination_add(const struct examination *examination, struct findings *findings,
                              struct verdict verdict, struct finding **result) MUST_CHECK;

// This appends "at 14:02:10.120 UTC", or "between 14:02:10.120 and 14:02:15.000 UTC".
void text_append_when(struct text *text, uint64_t from_ns, uint64_t to_ns);

// Past MOST_OF_A_KIND places, the last finding says how many more there are.
void finding_note_others(struct finding *finding, size_t position, size_t count);

struct spelled spell_duration(uint64_t span_ns);

// This says whether the process may still have been starting at that time.
bool examination_is_start_up(const struct examination *examination, uint64_t time_ns);

// This gives how long the occurrence lasted in the excerpt while the program was not paused.
uint64_t examination_own_time(const struct examination *examination,
                              const struct occurrence *occurrence);
