// The command `report` writes one page with all that a ticket needs.

#include "repl/commands/profiles/report.h"

#include "repl/commands/commands.h"
#include "repl/commands/profiles/report_heap.h"
#include "repl/language/pipeline.h"
#include "repl/pages/page.h"

// A section has the rows of a command, or else is made by `add`.
struct section {
    const char *kind; // repl/pages/page.js says how each kind is drawn.
    const char *title;
    const char *command;
    section_maker *add;
    enum {
        NEEDS_NOTHING,
        NEEDS_RUNTIME,
        NEEDS_COLLECTOR, // A heap dump has no records of the collector or the machine.
    } need;
};

static const struct section sections[] = {
    {"findings", "Findings", "diagnose", NULL, NEEDS_NOTHING},
    {"heap", "Heap", NULL, report_add_footprint, NEEDS_RUNTIME},
    {"crash", "Crash", "crash", NULL, NEEDS_NOTHING},
    {"leaks", "Leak suspects", "leaks", NULL, NEEDS_RUNTIME},
    {"flames", "Retained memory", NULL, report_add_retained, NEEDS_RUNTIME},
    {"dominators", "Dominator tree", NULL, report_add_dominators, NEEDS_RUNTIME},
    {"types", "Types", NULL, report_add_types, NEEDS_RUNTIME},
    {"locks", "Locks", "locks --known", NULL, NEEDS_NOTHING},
    {"table", "Thread pools", NULL, report_add_pools, NEEDS_RUNTIME},
    {"tasks", "Tasks", "tasks", NULL, NEEDS_RUNTIME},
    {"stacks", "Threads", "stack --group --virtual --fold", NULL, NEEDS_NOTHING},
    {"table", "Generations", "generations", NULL, NEEDS_COLLECTOR},
    {"regions", "Regions", "regions", NULL, NEEDS_COLLECTOR},
    {"facts", "Latest collection", "gc | select index generation reason explanation in_progress",
     NULL, NEEDS_COLLECTOR},
    {"facts", "Process", "info", NULL, NEEDS_NOTHING},
    {"facts", "Machine", "machine", NULL, NEEDS_COLLECTOR},
};

static struct error *take_row(void *context, const struct table *table, const struct cell *cells)
{
    page_add_row(context, table, cells);
    return NULL;
}

static struct error *fill_section(struct reporter *reporter, const struct section *section,
                                  struct partial *partial)
{
    struct session *session = reporter->call->session;
    struct page *page = &reporter->page;
    if (section->add) {
        struct heap *heap;
        TRY(program_heap(reporter->call->program, &heap));
        return section->add(heap, page, section->kind, section->title, partial);
    }
    session->latest_partial = (struct partial){0};
    page_begin_rows(page, section->kind, section->title);
    AUTO_TEXT struct text note = {0};
    TRY(pipeline_run_text(session, section->command, &(struct row_sink){take_row, page, &note}));
    TRY(text_check(&note));
    page_end_rows_with(page, text_string(&note));
    *partial = session->latest_partial;
    return NULL;
}

// A section that fails or is partial says so on the page, whose reader sees no other message.
static struct error *add_section(struct reporter *reporter, const struct section *section)
{
    struct page *page = &reporter->page;
    size_t start = page->sections.length;
    struct partial partial = {0};
    AUTO_ERROR struct error *error = fill_section(reporter, section, &partial);
    if (error_is_fatal(error))
        return TAKE(error);
    if (!error) {
        page_add_partial(page, &partial);
        // A command has reported its own omissions, and the heap's sections mostly share theirs.
        if (section->add && !is_partial(&reporter->call->partial))
            partial_merge(&reporter->call->partial, &partial);
        return NULL;
    }
    reporter->call->session->failed_command = NULL;
    text_truncate(&page->sections, start);
    page_add_note(page, section->title, error->message);
    partial_add(&reporter->call->partial, 0, 0, "%s: %s", section->title, error->message);
    return NULL;
}

struct error *reporter_add_rows(struct reporter *reporter, const char *kind, const char *title,
                                const char *command)
{
    return add_section(reporter,
                       &(struct section){.kind = kind, .title = title, .command = command});
}

#define REPORT_COLUMNS(PUBLIC, SECRET, FOR_PEOPLE) PUBLIC(file, CELL_TEXT, 0)
DEFINE_ROW(report_row, REPORT_COLUMNS);

struct error *report_write(struct call *call, const char *subject, report_filler *fill)
{
    const char *path = call_word(call, 0);
    const char *title = ALLOCATED(arena_format(&call->arena, "Report on %s", subject));
    TRY(page_check_path(call->session, path));
    struct reporter reporter = {
        .call = call,
        .page.disclosure = call_option(call, "strings") ? DISCLOSE_ALL : DISCLOSE_SHORT_NAMES};
    struct error *error = fill(&reporter);
    if (!error)
        error = page_write(&reporter.page, call->session, title, call->program, path);
    page_deinit(&reporter.page);
    return error ? error : emit(call, report_row, .file = cell_text(path));
}

static struct error *add_sections(struct reporter *reporter)
{
    const struct program *program = reporter->call->program;
    unsigned offered = !program->instance             ? NEEDS_NOTHING
                       : program->runtime.file.format ? NEEDS_RUNTIME
                                                      : NEEDS_COLLECTOR;
    array_each (section, sections) {
        if (section->need <= offered)
            TRY(add_section(reporter, section));
    }
    return NULL;
}

static struct error *run_report(struct call *call)
{
    const struct module *executable = call->program->modules->executable;
    return report_write(call, executable ? executable->name : "a process", add_sections);
}

const struct command command_report = {
    .name = "report",
    .operands = "FILE",
    .operand = OPERAND_FILE,
    .least_words = 1,
    .most_words = 1,
    .options = {{"strings", NULL,
                 "include evidence, messages, arguments, threads' whole names and the command line",
                 OPERAND_NONE},
                SPAN_OPTIONS},
    .summary =
        "Write one HTML page to attach to a ticket: the findings, the heap, locks and stacks",
    .help = "Dumps hold secrets, so it has the names of types, functions and files, and the 15 "
            "characters of a thread's name that ps shows, but no "
            "contents of strings unless asked. That of a recording has a timeline, where selecting "
            "a span redraws a flame graph.",
    .example = "report app.html",
    .table = {COLUMNS(REPORT_COLUMNS), .style = STYLE_RECORD},
    .pause = PAUSE_AT_REST,
    .also_reads = READS_HEAP_DUMP,
    .run = run_report,
    .on_recording = &recorded_report,
};
