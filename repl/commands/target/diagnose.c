// The command `diagnose` says what is wrong with a process, the worst first.
#include "repl/commands/target/diagnose.h"

#include "core/diagnosis/rules/rules.h"
#include "core/events/instants.h"
#include "core/lifecycle/lifecycle.h"
#include "core/target/damage.h"
#include "repl/commands/code_choice.h"
#include "repl/commands/commands.h"

#define DIAGNOSE_COLUMNS(PUBLIC, SECRET, FOR_PEOPLE)                                               \
    PUBLIC(finding, CELL_TEXT, COLUMN_HIDDEN)                                                      \
    PUBLIC(severity, CELL_TEXT, COLUMN_HIDDEN)                                                     \
    PUBLIC(summary, CELL_TEXT, COLUMN_HIDDEN)                                                      \
    SECRET(evidence, CELL_LINES, COLUMN_HIDDEN)                                                    \
    PUBLIC(next, CELL_TEXT, COLUMN_HIDDEN)                                                         \
    PUBLIC(holder, CELL_TEXT, COLUMN_HIDDEN)                                                       \
    PUBLIC(time, CELL_TEXT, COLUMN_HIDDEN)                                                         \
    PUBLIC(end_time, CELL_TEXT, COLUMN_HIDDEN)                                                     \
    FOR_PEOPLE(shown, "text", CELL_LINES, 0)

DEFINE_ROW(diagnose_row, DIAGNOSE_COLUMNS);

static struct error *emit_finding(struct call *call, const struct finding *finding)
{
    AUTO_TEXT struct text shown = {0};
    text_format(&shown, "%s (%s): %s", finding->name, severity_name(finding->severity),
                text_string(&finding->summary));
    text_end_line(&shown, 0);
    for (const char *line = text_string(&finding->evidence); *line;) {
        size_t length = strcspn(line, "\n");
        text_format(&shown, "  %.*s\n", (int)length, line);
        line += length + (line[length] != '\0');
    }
    text_format(&shown, "  next: %s\n", text_string(&finding->next));
    TRY(text_check(&shown));
    struct timestamp from;
    struct timestamp to;
    timestamp_from_epoch(finding->from_ns, &from);
    timestamp_from_epoch(finding->to_ns, &to);
    return emit(
        call, diagnose_row, .finding = cell_text(finding->name),
        .severity = cell_text(severity_name(finding->severity)),
        .summary = cell_text(text_string(&finding->summary)),
        .evidence = cell_lines(text_string(&finding->evidence)),
        .next = cell_text(text_string(&finding->next)), .holder = cell_text(finding->holder),
        .time = cell_if(finding->from_ns, cell_text(from.full)),
        .end_time = cell_if(finding->from_ns, cell_text(to.full)), .shown = cell_lines(shown.data));
}

static struct error *take_earlier(struct call *call, const char *path,
                                  const struct code_choice *choice, struct earlier *earlier)
{
    struct program *program;
    struct partial partial = {0};
    AUTO_TEXT struct text word = {0};
    text_append_word(&word, path);
    earlier->word = ALLOCATED(text_keep(&word, &call->arena));
    TRY(program_open_dump(path, &call->session->options, &program));
    struct error *error = earlier_take(earlier, program, call->program, choice, &partial);
    target_note_damage(program->target, &partial);
    program_destroy(program);
    if (is_partial(&partial))
        partial_add(&call->partial, partial.address, partial.bytes_skipped, "in %s, %s", path,
                    partial.cause);
    return error_wrap(error, "%s", path);
}

static void append_option(struct text *words, const char *name, const char *value)
{
    if (!value)
        return;
    text_format(words, " --%s ", name);
    text_append_word(words, value);
}

static struct error *run_own_rules(struct call *call, struct findings *findings)
{
    const char *since = call_option(call, "since");
    AUTO_TEXT struct text choice_words = {0};
    CLEANUP(earlier_deinit) struct earlier earlier = {0};
    CLEANUP(facts_deinit)
    struct facts facts = {.program = call->program,
                          .choice = call_code_choice(call),
                          .earlier = since ? &earlier : NULL};
    append_option(&choice_words, "own", facts.choice.own);
    append_option(&choice_words, "library", facts.choice.library);
    facts.choice_words = text_string(&choice_words);
    if (since)
        TRY(take_earlier(call, since, &facts.choice, &earlier));
    if (earlier.doubt)
        session_warn(call->session, "%s %s", since, earlier.doubt);
    TRY(diagnose(&facts, findings));
    partial_merge(&call->partial, &facts.partial);
    text_format(
        &call->note, "Examined: %s.%s", facts.examined.length ? facts.examined.data : "nothing",
        since ? "" : " One dump shows what is large; `diagnose --since EARLIER` shows what grows.");
    return NULL;
}

// A rule that fails must not cost the user the other findings.
static struct error *run_scripted_rules(struct call *call, struct findings *findings)
{
    struct session *session = call->session;
    for (size_t i = 0, count = session->scripts.rules.count; i < count; i++) {
        struct scripted_rule rule = session->scripts.rules.items[i];
        session->scripts.is_in_rule = true;
        AUTO_ERROR struct error *error = session->scripts.engine->run_rule(call, &rule, findings);
        session->scripts.is_in_rule = false;
        if (error_is_fatal(error) || (error && error->code == ERROR_STOP))
            return TAKE(error);
        if (!error)
            continue;
        text_truncate(&session->scripts.traceback, 0);
        partial_add(&call->partial, 0, 0, "the rule %s failed: %s", rule.name, error->message);
        TRY(findings_add_gap(
            findings, ALLOCATED(arena_format(&call->arena, "what the rule %s looks at", rule.name)),
            TAKE(error)));
    }
    return NULL;
}

struct error *findings_conclude(struct call *call, struct findings *findings)
{
    if (!call->session->scripts.is_in_rule)
        TRY(run_scripted_rules(call, findings));
    TRY(findings_finish(findings));
    if (findings->all.count == 0)
        call->table.if_empty = ALLOCATED(
            arena_format(&call->arena, "Nothing was found. %s", text_string(&call->note)));
    if (findings->all.count == 0)
        text_truncate(&call->note, 0);
    vector_each (finding, &findings->all)
        TRY(emit_finding(call, *finding));
    return NULL;
}

static struct error *run_diagnose(struct call *call)
{
    CLEANUP(findings_deinit) struct findings findings = {0};
    TRY(run_own_rules(call, &findings));
    return findings_conclude(call, &findings);
}

const struct command command_diagnose = {
    .name = "diagnose",
    .options = {{"since", "EARLIER", "also what has grown since this dump", OPERAND_FILE},
                CODE_CHOICE_OPTIONS,
                SPAN_OPTIONS},
    .summary = "What is wrong, the worst first: crashes, hangs, leaks and full memory",
    .help = "severity is critical, warning or note; a healthy process may have notes. finding is "
            "crash, out_of_memory, deadlock, abandoned_lock, stuck_safepoint, blocked_finalizer, "
            "contention, starvation, near_limit, thread_leak, exception_storm, collector_pressure, "
            "leak, loader_leak, native_memory or fragmentation, or that of a script's rule. What "
            "could not be examined has a note called not_examined. next is a command that shows "
            "more, and holder is the suspect of `leaks` that is to blame. A recording may also "
            "have long_pause, long_safepoint, slow_io, code_cache_full and slow_class_loading, and "
            "its findings last from time to end_time.",
    .example = "diagnose",
    .table = {COLUMNS(DIAGNOSE_COLUMNS), .style = STYLE_BARE},
    .pause = PAUSE_AT_REST,
    .also_reads = READS_HEAP_DUMP,
    .run = run_diagnose,
    .on_recording = &recorded_diagnose,
};
