// The command `profile` shows where the CPU goes and what allocates. It samples for a while or in
// the background, or compares two profiles.

#include <inttypes.h>

#include "core/base/limits.h"
#include "core/files/new_file.h"
#include "core/files/text_file.h"
#include "core/profile/formats.h"
#include "core/profile/lasting_names.h"
#include "repl/commands/commands.h"
#include "repl/commands/live/open_ended.h"
#include "repl/pages/page.h"
#include "repl/pages/profile_output.h"
#include "repl/render/renderer.h"

enum {
    DEFAULT_FREQUENCY = 99,
    HIGHEST_FREQUENCY = 10000,
    TOP_ROWS = 25,
};

#define SUMMARY_COLUMNS(PUBLIC, SECRET, FOR_PEOPLE)                                                \
    PUBLIC(event, CELL_TEXT, 0)                                                                    \
    PUBLIC(seconds, CELL_REAL, 0)                                                                  \
    PUBLIC(samples, CELL_COUNT, 0)                                                                 \
    PUBLIC(lost, CELL_COUNT, 0)                                                                    \
    PUBLIC(broken, CELL_COUNT, 0)
DEFINE_ROW(summary_row, SUMMARY_COLUMNS);

static const struct table summary_table = {
    .name = "profile.summary",
    COLUMNS(SUMMARY_COLUMNS),
};

static struct error *begin(struct call *call, const char *what, struct sampler **sampler)
{
    uint64_t frequency = DEFAULT_FREQUENCY;
    bool is_allocation = what && string_equal_ignoring_case(what, "alloc");
    if (what && !is_allocation && !string_equal_ignoring_case(what, "cpu"))
        return call_misused(call, "what to sample is cpu or alloc, not `%s`", what);
    TRY(live_require(call->session, call->command->name));
    TRY(call_option_number(call, "frequency", &frequency));
    if (frequency == 0 || frequency > HIGHEST_FREQUENCY)
        return call_misused(call, "--frequency takes 1 to %d", HIGHEST_FREQUENCY);
    // What the probes need is loaded before the process waits.
    if (is_allocation && !tracer_is_paused(call->program->tracer))
        TRY(process_refresh(call->program));
    if (is_allocation)
        TRY(program_call(call->program, "allocations", live.allocation_probes,
                         &(struct allocation_probes){0}));
    TRY(process_pause(call->program));
    struct error *error = sampler_create(call->program, is_allocation ? 0 : frequency, sampler);
    live_end_brief_pause(call->session);
    if (!error)
        error = sampler_start(*sampler);
    if (error)
        sampler_destroy(TAKE(*sampler));
    live_let_go(call->session);
    return error;
}

// A profile of allocation has sizes in place of counts.
static struct error *use_unit(struct call *call, const struct profile *profile)
{
    struct table *table = &call->table;
    struct column *columns =
        ALLOCATED(arena_copy(&call->arena, table->columns, table->column_count, sizeof(*columns)));
    for (size_t i = 0; i < table->column_count; i++) {
        if (profile->counts_bytes && columns[i].kind == CELL_COUNT)
            columns[i].kind = CELL_SIZE;
    }
    table->columns = columns;
    return NULL;
}

static struct error *emit_cells(void *context, const struct cell *cells)
{
    return emit_row(context, cells);
}

static void note_omissions(struct call *call, const struct sampling *sampling)
{
    // Lost samples of allocation do not matter, since only a few of the probes' hits are sampled
    // anyway.
    if (sampling->lost > sampling->samples / 20 && !sampling->profile.counts_bytes)
        partial_add(&call->partial, 0, 0, "%" PRIu64 " samples were lost", sampling->lost);
    if (sampling->is_doubtful)
        partial_add(&call->partial, 0, 0,
                    "the samples stand for far more than the runtime says that it allocated, so "
                    "code that always takes the slow path has too large a share");
}

static struct error *summarise(struct call *call, const struct sampling *sampling)
{
    struct output *output = call_secondary_output(call);
    uint64_t whole_ms = sampling->elapsed_ns / NS_PER_MS;
    struct summary_row row = {.event = cell_text(sampling->event),
                              .seconds = cell_real((double)whole_ms / 1000),
                              .samples = cell_count(sampling->samples),
                              .lost = cell_count(sampling->lost),
                              .broken = cell_count(sampling->broken)};
    text_append_sampling(&call->note, sampling);
    call->note_warns = sampling->lost > 0 || sampling->broken > 0;
    return output && output->format == FORMAT_JSON
               ? render_single(output, &summary_table, row.cells)
               : NULL;
}

// The session keeps the result, for `annotate`.
static struct error *show_result(struct call *call, struct sampler *sampler)
{
    struct session *session = call->session;
    const char *path = call_option(call, "output");
    AUTO_TEXT struct text title = {0};
    sampling_deinit(&session->control.sampling);
    TRY(sampler_read(sampler, &session->control.sampling));
    const struct profile *profile = &session->control.sampling.profile;
    const struct module *executable = call->program->modules->executable;
    text_format(&title, "%s of %s", profile->counts_bytes ? "Allocation" : "CPU",
                executable ? executable->name : "a process");
    note_omissions(call, &session->control.sampling);
    if (path)
        TRY(profile_write(&session->control.sampling, call, text_string(&title), path));
    TRY(summarise(call, &session->control.sampling));
    TRY(use_unit(call, profile));
    return profile_each_row(profile, NULL, emit_cells, call);
}

static struct error *render_top_row(void *context, const struct cell *cells)
{
    struct renderer *renderer = context;
    return renderer->rows < TOP_ROWS ? renderer_row(renderer, cells) : error_stop();
}

static struct error *redraw(struct call *call, struct sampler *sampler)
{
    struct output *output = &call->session->output;
    AUTO_SAMPLING struct sampling sampling = {0};
    AUTO_TEXT struct text heading = {0};
    AUTO_RENDERER struct renderer renderer;
    renderer_init(&renderer, output, &call->table);
    TRY(sampler_read(sampler, &sampling));
    TRY(use_unit(call, &sampling.profile));
    text_append(&heading, "\033[H\033[2J");
    text_append_sampling(&heading, &sampling);
    text_append(&heading, " Ctrl-C ends.\n");
    TRY(output_flush(output));
    TRY(output_write(output, &heading));
    TRY(error_ignore(profile_each_row(&sampling.profile, NULL, render_top_row, &renderer),
                     ERROR_STOP));
    TRY(renderer_end(&renderer));
    return output_flush(output);
}

static struct error *watch(struct call *call, struct sampler *sampler, bool redraws)
{
    enum {
        LOOKS_PER_SECOND = 10
    };
    struct limits limits;
    TRY(limits_read(call, &limits));
    for (unsigned looks = 1; !sampler_has_ended(sampler); looks++) {
        if (!limits_wait(call, &limits, monotonic_ns() + NS_PER_SECOND / LOOKS_PER_SECOND))
            break;
        if (redraws && looks % LOOKS_PER_SECOND == 0)
            TRY(redraw(call, sampler));
    }
    return show_result(call, sampler);
}

static struct error *sample_for_a_while(struct call *call, const char *what, bool is_top)
{
    const struct output *output = &call->session->output;
    struct sampler *sampler = NULL;
    TRY(limits_read(call, &(struct limits){0}));
    TRY(begin(call, what, &sampler));
    if (!call_option(call, "duration") && !is_top && isatty(STDERR_FILENO))
        session_warn(call->session, "sampling until Ctrl-C");
    struct error *error =
        watch(call, sampler, is_top && output->is_terminal && output->format == FORMAT_TEXT);
    sampler_destroy(sampler);
    return error;
}

static struct error *read_file(struct call *call, const char *path, struct profile *profile)
{
    AUTO_TEXT struct text text = {0};
    TRY(text_file_read(path, LIMIT_SAVED_RESULT, &text));
    TRY(error_wrap(profile_read_folded(profile, text.data), "%s", path));
    if (profile_total(profile) == 0)
        partial_add(&call->partial, 0, 0, "%s has no samples, so the changes mean nothing", path);
    return NULL;
}

static struct error *write_difference(struct call *call, const struct profile *before,
                                      const struct profile *after, const char *path)
{
    // The later profile has all the stacks of both, so merging keeps its nodes in their places.
    AUTO_PROFILE struct profile aligned = {0};
    AUTO_PAGE struct page page = {0};
    TRY(profile_merge(&aligned, after, 0));
    TRY(profile_merge(&aligned, before, 1));
    AUTO_FREE uint64_t *weights = ALLOCATED(calloc(aligned.nodes.count + 1, sizeof(*weights)));
    for (size_t i = 0; i < aligned.nodes.count; i++)
        weights[i] = aligned.nodes.items[i].self;
    page_add_note(
        &page, "",
        "Each stack is as wide as the larger of its two shares, so what has vanished is drawn too. "
        "Colours are the change in each frame's share.");
    page_add_partial(&page, &call->partial);
    page_add_flames(&page, "", (struct flames){.profile = after, .before = weights});
    return page_write(&page, call->session, "The change between two profiles", NULL, path);
}

static struct error *compare_files(struct call *call)
{
    AUTO_PROFILE struct profile before = {0};
    AUTO_PROFILE struct profile after = {0};
    const char *path = call_option(call, "output");
    if (call->words.count != 3 ||
        (path && !string_ends_with(path, ".html") && !path_is_stream(path)))
        return call_misused(call, "diff takes two files of folded stacks, and writes only .html");
    TRY(read_file(call, call_word(call, 1), &before));
    TRY(read_file(call, call_word(call, 2), &after));
    TRY(profile_use_lasting_names(&before));
    TRY(profile_use_lasting_names(&after));
    TRY(profile_merge(&after, &before, 0));
    if (path)
        TRY(write_difference(call, &before, &after, path));
    return profile_each_row(&after, &before, emit_cells, call);
}

static struct error *use_background(struct call *call, const char *action)
{
    struct session *session = call->session;
    if (!session->control.sampler)
        return error_create(ERROR_USAGE, "nothing is being sampled; `profile start` begins");
    if (string_equal_ignoring_case(action, "status")) {
        AUTO_SAMPLING struct sampling sampling = {0};
        call->table.if_empty = NULL;
        TRY(sampler_read(session->control.sampler, &sampling));
        note_omissions(call, &sampling);
        return summarise(call, &sampling);
    }
    struct error *error = show_result(call, session->control.sampler);
    // Samples that could not be written are kept for another try.
    if (string_equal_ignoring_case(action, "stop") && (!error || error->code != ERROR_OS))
        sampler_destroy(TAKE(session->control.sampler));
    return error;
}

static struct error *run_profile(struct call *call)
{
    const char *action = call_word(call, 0);
    TRY(profile_check_path(call->session, call_option(call, "output")));
    if (string_equal_ignoring_case(action, "diff"))
        return compare_files(call);
    if (string_equal_ignoring_case(action, "status") ||
        string_equal_ignoring_case(action, "dump") || string_equal_ignoring_case(action, "stop"))
        return use_background(call, action);
    if (string_equal_ignoring_case(action, "top"))
        return sample_for_a_while(call, call_word(call, 1), true);
    if (!string_equal_ignoring_case(action, "start"))
        return sample_for_a_while(call, action, false);
    if (call->session->control.sampler)
        return error_create(ERROR_USAGE, "sampling has begun already; `profile stop` ends it");
    if (call_option(call, "output") || call_option(call, "duration"))
        return call_misused(call, "start samples until `profile stop`, which takes the --output");
    call->table.column_count = 0;
    call->table.if_empty = NULL;
    return begin(call, call_word(call, 1), &call->session->control.sampler);
}

const struct command command_profile = {
    .name = "profile",
    .operands = "cpu | alloc | top [alloc] | start [alloc] | status | dump | stop | diff A B",
    .operand = OPERAND_FILE,
    .least_words = 1,
    .most_words = 3,
    .options =
        {
            {"duration", "S", "end after this many seconds; otherwise Ctrl-C ends it",
             OPERAND_WORD},
            {"frequency", "HZ", "samples in a second of CPU time (99)", OPERAND_WORD},
            {"output", "FILE", "also write the stacks, as .html, .folded or .pb.gz", OPERAND_FILE},
        },
    .summary = "Where the CPU goes, or which code allocates, as rows or a flame graph",
    .help =
        "self is what a function took itself, and total includes what it called: samples, or for "
        "alloc estimated bytes, with a row for each type too. top is a view that refreshes. start "
        "samples in the background, dump shows what there is so far, and stop does that and ends. "
        "diff compares two .folded files; self_change is in points. The table profile.summary "
        "counts the samples, and those that were lost or have broken stacks.",
    .example = "profile cpu --duration 0.2 --output cpu.html",
    .table = {COLUMNS(PROFILE_COLUMNS), .top = TOP_ROWS,
              .if_empty = "There are no samples; was the process idle?"},
    .works_without_target = true,
    .runs_process = true,
    .pause = PAUSE_NEVER,
    .run = run_profile,
};
