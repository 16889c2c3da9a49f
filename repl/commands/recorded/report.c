// On a recording, `report` has the findings, a timeline with flame graphs, and the worst events.

#include "repl/commands/profiles/report.h"
#include "repl/commands/recorded/excerpt_options.h"
#include "repl/pages/activity.h"

// A table is left out if its events were not recorded, and `info` then says so.
static const struct {
    const char *title;
    enum observation_kind kind;
    const char *command;
    const char *rest;
} tables[] = {
    {"Longest collections", OBSERVED_COLLECTION, "gctrace",
     "| sort -pause_us | head 10 | select time index generation reason pause_us before after "
     "function"},
    {"Commonest exceptions", OBSERVED_EXCEPTION, "exceptions", "| head 20"},
};

static struct error *add_within_span(struct reporter *reporter, const char *kind, const char *title,
                                     const char *command, const char *rest)
{
    static const char *const options[] = {"from", "to"};
    AUTO_TEXT struct text line = {0};
    text_append(&line, command);
    array_each (option, options) {
        if (!call_option(reporter->call, *option))
            continue;
        text_format(&line, " --%s ", *option);
        text_append_word(&line, call_option(reporter->call, *option));
    }
    text_format(&line, " %s", rest);
    TRY(text_check(&line));
    return reporter_add_rows(reporter, kind, title, line.data);
}

static struct error *add_sections(struct reporter *reporter)
{
    struct excerpt excerpt;
    TRY(call_excerpt(reporter->call, &excerpt));
    TRY(add_within_span(reporter, "findings", "Findings", "diagnose", ""));
    TRY(page_add_activity(&reporter->page, "Timeline", &excerpt));
    page_add_partial(&reporter->page, excerpt.partial);
    array_each (table, tables) {
        struct observation_coverage coverage;
        TRY(excerpt_coverage(&excerpt, table->kind, &coverage));
        if (coverage.is_recorded)
            TRY(add_within_span(reporter, "table", table->title, table->command, table->rest));
    }
    TRY(reporter_add_rows(reporter, "facts", "Process", "info"));
    return program_offers(excerpt.program, setup.machine)
               ? reporter_add_rows(reporter, "facts", "Machine", "machine")
               : NULL;
}

static struct error *run(struct call *call)
{
    return report_write(call, path_basename(call->program->target->path), add_sections);
}

const struct recorded_form recorded_report = {
    .shared_options = {"strings"},
    .own_options = {"from", "to"},
    .run = run,
};
