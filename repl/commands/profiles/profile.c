// The command `profile` shows where the time goes and what allocates. It samples for a while, in
// the background or detached, or compares two profiles.

#include "core/profile/sampler/profile_socket.h"
#include "repl/commands/commands.h"
#include "repl/commands/live/open_ended.h"
#include "repl/commands/profiles/profile_diff.h"
#include "repl/commands/profiles/sampling_rows.h"
#include "repl/commands/profiles/sampling_start.h"
#include "repl/pages/profile_output.h"
#include "repl/render/renderer.h"

enum {
    TOP_ROWS = 25
};

// Without a sampler, the sampling is that of the process's detached profile.
static struct error *read_sampling(struct call *call, struct sampler *sampler, bool wants_stacks,
                                   struct sampling *sampling)
{
    struct progress *progress = &call->session->progress;
    const struct program *program = call->program;
    if (sampler)
        return sampler_read(sampler, wants_stacks, progress, sampling);
    if (!program || !program->target->is_live)
        return error_create(ERROR_USAGE, "nothing is being sampled; -p PID finds a process's "
                                         "detached profile, and `profile start` begins one");
    struct error *error =
        detached_profile_read(program->target->pid, wants_stacks, progress, sampling);
    if (!error || error->code != ERROR_NOT_FOUND)
        return error;
    error_destroy(error);
    return error_create(ERROR_USAGE, "nothing is being sampled; `profile start` begins, and with "
                                     "--detach it goes on after coredig exits");
}

// The session keeps the result, for `annotate`.
static struct error *show_result(struct call *call, struct sampler *sampler, bool *is_delivered)
{
    struct sampling *sampling = &call->session->control.sampling;
    sampling_deinit(sampling);
    TRY(read_sampling(call, sampler, true, sampling));
    TRY(sampling_deliver(call, sampling));
    *is_delivered = true;
    return sampling_emit(call, sampling);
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
    TRY(sampler_read(sampler, true, NULL, &sampling));
    TRY(profile_use_unit(call, &sampling.profile));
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
    return show_result(call, sampler, &(bool){false});
}

static struct error *sample_for_a_while(struct call *call, const char *what, bool is_top)
{
    const struct output *output = &call->session->output;
    struct sampler *sampler = NULL;
    TRY(limits_read(call, &(struct limits){0}));
    struct sampling_request request;
    TRY(sampling_request_read(call, what, &request));
    TRY(sampling_start(call->session, &request, &sampler));
    if (!call_option(call, "duration") && !is_top && isatty(STDERR_FILENO))
        session_warn(call->session, "sampling until Ctrl-C");
    struct error *error =
        watch(call, sampler, is_top && output->is_terminal && output->format == FORMAT_TEXT);
    sampler_destroy(sampler);
    return error;
}

static struct error *show_status(struct call *call)
{
    AUTO_SAMPLING struct sampling sampling = {0};
    call->table.if_empty = NULL;
    TRY(read_sampling(call, call->session->control.sampler, false, &sampling));
    partial_merge(&call->partial, &sampling.summary.partial);
    return sampling_summarise(call, &sampling);
}

static struct error *dump(struct call *call)
{
    return show_result(call, call->session->control.sampler, &(bool){false});
}

// Samples that could not be read or written are kept for another try.
static struct error *stop(struct call *call)
{
    struct process_control *control = &call->session->control;
    bool is_delivered = false;
    AUTO_ERROR struct error *error = show_result(call, control->sampler, &is_delivered);
    if (is_delivered && control->sampler)
        sampler_destroy(TAKE(control->sampler));
    else if (is_delivered)
        TRY(error_ignore(
            detached_profile_stop(call->program->target->pid, &call->session->progress),
            ERROR_NOT_FOUND));
    return TAKE(error);
}

static struct error *start(struct call *call)
{
    struct sampling_request request;
    bool detaches = call_option(call, "detach");
    if (call->session->control.sampler)
        return error_create(ERROR_USAGE, "sampling has begun already; `profile stop` ends it");
    if (!detaches && (call_option(call, "output") || call_option(call, "duration")))
        return call_misused(call, "start samples until `profile stop`, which takes the --output");
    TRY(sampling_request_read(call, call_word(call, 1), &request));
    call->table.column_count = 0;
    call->table.if_empty = NULL;
    return detaches ? sampling_detach(call, &request)
                    : sampling_start(call->session, &request, &call->session->control.sampler);
}

static struct error *run_top(struct call *call)
{
    if (call_option(call, "live"))
        return call_misused(call, "top takes no --live, since each refresh would pause the "
                                  "process; use `profile start alloc --live` and `profile dump`");
    return sample_for_a_while(call, call_word(call, 1), true);
}

static struct error *run_kind(struct call *call)
{
    return sample_for_a_while(call, call_word(call, 0), false);
}

struct action {
    const char *name;
    struct error *(*run)(struct call *call);
    size_t most_words;
    bool samples; // It takes the options that say what to sample.
    bool takes_output;
};

static const struct action *find_action(const char *name)
{
    static const struct action kind = {"", run_kind, 1, true, true};
    static const struct action actions[] = {
        {"top", run_top, 2, true, true},          {"start", start, 2, true, true},
        {"status", show_status, 1, false, false}, {"dump", dump, 1, false, true},
        {"stop", stop, 1, false, true},           {"diff", profile_compare_files, 3, false, true},
    };
    array_each (action, actions) {
        if (string_equal_ignoring_case(action->name, name))
            return action;
    }
    return &kind;
}

static bool takes_option(const struct action *action, const char *name)
{
    if (string_equal(name, "output"))
        return action->takes_output;
    return string_equal(name, "detach") ? action->run == start : action->samples;
}

static struct error *run_profile(struct call *call)
{
    const char *name = call_word(call, 0);
    const struct action *action = find_action(name);
    if (call->words.count > action->most_words)
        return call_misused(call, "`%s` is a word too many", call_word(call, action->most_words));
    array_each (option, call->command->options) {
        if (option->name && call_option(call, option->name) && !takes_option(action, option->name))
            return call_misused(call, "`profile %s` takes no --%s", name, option->name);
    }
    TRY(profile_check_path(call->session, call_option(call, "output")));
    return action->run(call);
}

const struct command command_profile = {
    .name = "profile",
    .operands =
        "cpu | wall | lock | alloc | top [KIND] | start [KIND] | status | dump | stop | diff A B",
    .operand = OPERAND_FILE,
    .least_words = 1,
    .most_words = 3,
    .options =
        {
            {"duration", "S", "end after this many seconds; otherwise Ctrl-C ends it",
             OPERAND_WORD},
            {"output", "FILE", "also write the stacks, as .html, .svg, .folded or .pb.gz",
             OPERAND_FILE},
            {"frequency", "HZ", "samples in a second of CPU time (99)", OPERAND_WORD},
            {"event", "NAME",
             "sample a counter, such as cycles or page-faults, in place of the CPU clock",
             OPERAND_WORD},
            {"threads", NULL, "begin each stack with its thread", OPERAND_NONE},
            {"thread", "GLOB", "only the threads of this name or id", OPERAND_WORD},
            {"unfolded", NULL, "keep the runtime's frames at the base of each stack", OPERAND_NONE},
            {"detach", NULL,
             "with start: go on after coredig exits, until stop or the process's end, and then "
             "write any --output",
             OPERAND_NONE},
            {"keep", "TIME", "keep only the latest samples, as of 30m", OPERAND_WORD},
            {"live", NULL,
             "with alloc: only what is still reachable at the end, when the process is paused for "
             "a walk of its heap; the note says for how long. On CoreCLR this asks the runtime for "
             "events through EventPipe, which can cost a program that allocates much a quarter "
             "more CPU time",
             OPERAND_NONE},
            SPAN_OPTIONS,
        },
    .summary = "Where the CPU goes, what threads wait for, or which code allocates, as rows or a "
               "flame graph",
    .help =
        "wall is each thread's time, running or not; lock is the part of it spent waiting for "
        "locks. "
        "self is what a function took itself, and total includes what it called: samples for cpu, "
        "microseconds for wall and lock, and estimated bytes for alloc, with a row for each type "
        "too. top is a view that refreshes. start "
        "samples in the background, dump shows what there is so far, and stop does that and ends. "
        "diff compares two files, folded or pprof's; self_change is in points. The table "
        "profile.summary "
        "counts the samples, and says what was lost, broken or unaccounted for. A recording also "
        "has io, the time in slow reads and writes.",
    .example = "profile cpu --duration 0.2 --output cpu.html",
    .table = {COLUMNS(PROFILE_COLUMNS), .top = TOP_ROWS,
              .if_empty = "There are no samples; was the process idle?"},
    .works_without_target = true,
    .runs_process = true,
    .begins_at_exec = true,
    .pause = PAUSE_NEVER,
    .run = run_profile,
    .on_recording = &recorded_profile,
};
