// The command `report` writes one page with all that a ticket needs.

#include "core/heap/analysis/analyses.h"
#include "core/profile/retained.h"
#include "repl/commands/commands.h"
#include "repl/language/pipeline.h"
#include "repl/pages/page.h"

struct section {
    const char *kind;
    const char *title;
    const char *command; // The command is NULL for the graph of retained memory.
    bool needs_runtime;
};

static const struct section sections[] = {
    {"facts", "The target", "info", false},
    {"records", "The crash", "crash", false},
    {"facts", "The machine", "machine", true},
    {"facts", "The latest collection",
     "gc | select index generation reason explanation in_progress", true},
    {"table", "Generations", "generations", true},
    {"regions", "Regions", "regions", true},
    {"leaks", "Leak suspects", "leaks", true},
    {"flames", "Retained memory", NULL, true},
    {"table", "Types", "histogram", true},
    {"stacks", "Stacks", "stack --group --virtual --fold", false},
};

struct reporter {
    struct call *call;
    struct page page;
};

static struct error *take_row(void *context, const struct table *table, const struct cell *cells)
{
    struct reporter *reporter = context;
    page_add_row(&reporter->page, table, cells);
    return NULL;
}

static struct error *add_retained(struct reporter *reporter, const char *title)
{
    struct heap *heap;
    struct partial reported_by_leaks = {0};
    AUTO_PROFILE struct profile profile = {0};
    TRY(program_heap(reporter->call->program, &heap));
    const struct retention *retention;
    TRY(heap_retention(heap, &retention, &reported_by_leaks));
    TRY(profile_add_retained(retention, TREE_TOP, &profile));
    page_add_flames(&reporter->page, title, &profile, NULL);
    return NULL;
}

// A section that fails or is partial says so on the page, whose reader sees no other message.
static struct error *add_section(struct reporter *reporter, const struct section *section)
{
    struct session *session = reporter->call->session;
    struct page *page = &reporter->page;
    size_t start = page->sections.length;
    AUTO_ERROR struct error *error = NULL;
    session->latest_partial = (struct partial){0};
    if (section->command) {
        page_begin_rows(page, section->kind, section->title);
        error =
            pipeline_run_text(session, section->command, &(struct row_sink){take_row, reporter});
        page_end_rows(page);
    } else {
        error = add_retained(reporter, section->title);
    }
    if (error_is_fatal(error))
        return TAKE(error);
    if (error) {
        session->failed_command = NULL;
        text_truncate(&page->sections, start);
        page_add_note(page, section->title, error->message);
        partial_add(&reporter->call->partial, 0, 0, "%s: %s", section->title, error->message);
    } else {
        page_add_partial(page, &session->latest_partial);
    }
    return NULL;
}

#define REPORT_COLUMNS(PUBLIC, SECRET, FOR_PEOPLE) PUBLIC(file, CELL_TEXT, 0)
DEFINE_ROW(report_row, REPORT_COLUMNS);

static struct error *write_report(struct reporter *reporter, const char *path)
{
    struct call *call = reporter->call;
    const struct module *executable = call->program->modules->executable;
    TRY(page_check_path(call->session, path));
    array_each (section, sections) {
        if (call->program->instance || !section->needs_runtime)
            TRY(add_section(reporter, section));
    }
    const char *title = ALLOCATED(
        arena_format(&call->arena, "Report on %s", executable ? executable->name : "a process"));
    TRY(page_write(&reporter->page, call->session, title, call->program, path));
    return emit(call, report_row, .file = cell_text(path));
}

static struct error *run_report(struct call *call)
{
    struct reporter reporter = {.call = call, .page.shows_secrets = call_option(call, "strings")};
    struct error *error = write_report(&reporter, call_word(call, 0));
    page_deinit(&reporter.page);
    return error;
}

const struct command command_report = {
    .name = "report",
    .operands = "FILE",
    .operand = OPERAND_FILE,
    .least_words = 1,
    .most_words = 1,
    .options = {{"strings", NULL,
                 "include messages, arguments, threads' names and the command line", OPERAND_NONE}},
    .summary =
        "Write one HTML page to attach to a ticket: the crash, the heap, leak suspects and stacks",
    .help = "Dumps hold secrets, so it has the names of types, functions and files, but no "
            "contents of strings unless asked.",
    .example = "report app.html",
    .table = {COLUMNS(REPORT_COLUMNS), .style = STYLE_RECORD},
    .pause = PAUSE_AT_REST,
    .run = run_report,
};
