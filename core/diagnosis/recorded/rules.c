#include "core/diagnosis/recorded/rules.h"

// A rule runs if its kind of observation was recorded.
static const struct rule {
    const char *subject;
    recorded_rule *run;
    enum observation_kind kind;
    bool is_principal; // Without it, so much is unknown that a finding says so.
} rules[] = {
    {"the heap's growth", find_rising_heap, OBSERVED_COLLECTION, false},
    {"pauses of collections", find_long_collections, OBSERVED_COLLECTION, true},
    {"the time in collections", find_time_in_collections, OBSERVED_COLLECTION, false},
    {"other pauses", find_long_safepoints, OBSERVED_PAUSE, false},
    {"waits for locks", find_contended_locks, OBSERVED_LOCK_WAIT, true},
    {"files and calls to other services", find_slow_io, OBSERVED_IO, false},
    {"exceptions", find_thrown_storm, OBSERVED_EXCEPTION, false},
    {"the code cache", find_full_code_cache, OBSERVED_CODE_CACHE_FULL, false},
    {"class loading", find_slow_class_loading, OBSERVED_CLASS_LOAD, false},
};

struct scope {
    struct text examined;
    struct text unexamined;
};

static void scope_deinit(struct scope *scope)
{
    text_deinit(&scope->examined);
    text_deinit(&scope->unexamined);
}

static struct error *run_rule(const struct rule *rule, struct examination *examination,
                              struct findings *findings, struct scope *scope)
{
    struct observation_coverage coverage;
    TRY(excerpt_coverage(examination->excerpt, rule->kind, &coverage));
    // A runtime may count the exceptions that it does not record.
    bool runs = coverage.is_recorded ||
                (rule->kind == OBSERVED_EXCEPTION &&
                 trend_named(&examination->counters, RECORDED_EXCEPTIONS)->points.count > 1);
    struct text *list = runs ? &scope->examined : &scope->unexamined;
    text_format(list, "%s%s", list->length ? ", " : "", rule->subject);
    if (coverage.is_recorded && coverage.threshold_ns)
        text_format(list, " (from %s each)", spell_duration(coverage.threshold_ns).text);
    if (runs)
        return rule->run(examination, findings);
    return rule->is_principal && !coverage.may_be_quiet
               ? findings_add_gap(findings, rule->subject,
                                  excerpt_require(examination->excerpt, rule->kind, &coverage))
               : NULL;
}

struct error *diagnose_recording(const struct excerpt *excerpt, struct findings *findings,
                                 struct text *sentences)
{
    CLEANUP(examination_deinit) struct examination examination = {.excerpt = excerpt};
    CLEANUP(scope_deinit) struct scope scope = {0};
    TRY(stop_log_read(&examination.stops, excerpt, false));
    TRY(trend_set_read(&examination.counters, excerpt));
    array_each (rule, rules)
        TRY(run_rule(rule, &examination, findings, &scope));
    text_format(sentences, "Examined, over %s: %s.", spell_duration(excerpt_length(excerpt)).text,
                scope.examined.length ? scope.examined.data : "nothing");
    if (scope.unexamined.length > 0)
        text_format(sentences, " Not examined, for lack of such events: %s.",
                    scope.unexamined.data);
    if (examination.has_passed_over_reads)
        text_append(sentences, " Slow reads from peers that look like clients were not judged; "
                               "`profile io` shows them.");
    text_append(sentences, " Deadlocks show only in a dump.");
    return text_check(sentences);
}
