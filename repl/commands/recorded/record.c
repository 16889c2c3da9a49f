// The command `record` works the runtime's own recorder, from one shell command after another.

#include "core/recorder/recorder.h"
#include "repl/commands/commands.h"
#include "repl/commands/live/detached_copy.h"
#include "repl/commands/live/open_ended.h"

#define RECORD_COLUMNS(PUBLIC, SECRET, FOR_PEOPLE)                                                 \
    PUBLIC(state, CELL_TEXT, 0)                                                                    \
    PUBLIC(pid, CELL_INTEGER, 0)                                                                   \
    PUBLIC(format, CELL_TEXT, 0)                                                                   \
    PUBLIC(settings, CELL_TEXT, COLUMN_OPTIONAL)                                                   \
    PUBLIC(seconds, CELL_REAL, COLUMN_OPTIONAL)                                                    \
    PUBLIC(size, CELL_SIZE, COLUMN_OPTIONAL)                                                       \
    PUBLIC(max_age_seconds, CELL_REAL, COLUMN_OPTIONAL)                                            \
    PUBLIC(max_size, CELL_SIZE, COLUMN_OPTIONAL)                                                   \
    PUBLIC(lost, CELL_COUNT, COLUMN_OPTIONAL)                                                      \
    PUBLIC(file, CELL_TEXT, COLUMN_OPTIONAL)                                                       \
    PUBLIC(file_at_end, CELL_TEXT, COLUMN_OPTIONAL)
DEFINE_ROW(record_row, RECORD_COLUMNS);

static struct cell seconds_of(struct cell span_ns)
{
    uint64_t whole_ms = span_ns.bits / NS_PER_MS;
    return cell_if(span_ns.kind != CELL_UNKNOWN, cell_real((double)whole_ms / 1000));
}

static struct error *show(struct call *call, const char *state,
                          const struct recorder_status *status, const char *file,
                          const char *file_at_end)
{
    if (*status->note)
        session_warn(call->session, "%s", status->note);
    return emit(call, record_row, .state = cell_text(state),
                .pid = cell_integer((int64_t)call->program->target->pid),
                .format = cell_text(call->program->runtime.recorder.format),
                .settings = cell_if(*status->settings, cell_text(status->settings)),
                .seconds = seconds_of(status->running_ns), .size = status->size,
                .max_age_seconds = seconds_of(status->max_age_ns), .max_size = status->max_size,
                .lost = status->lost_events, .file = cell_text(file),
                .file_at_end = cell_text(file_at_end));
}

static struct error *show_status(struct call *call)
{
    struct recorder_status status;
    AUTO_TEXT struct text file_at_end = {0};
    TRY(runtime_recorder_status(call->program, &status, &file_at_end));
    return show(call, "recording", &status, NULL, file_at_end.length ? file_at_end.data : NULL);
}

struct starting {
    struct recorder_request request;
    void *state;
    struct file_at_end file_at_end;
};

static struct error *begin(struct call *call, const struct detached_socket *socket, void *context)
{
    struct starting *starting = context;
    struct program *program = call->session->program;
    struct error *error =
        file_at_end_init(&starting->file_at_end, socket, program->runtime.recorder.format)
            ?: runtime_recorder_start(program, &starting->request, &starting->state);
    if (error)
        file_at_end_deinit(&starting->file_at_end);
    return error;
}

// The copy must not keep the user's folder from being unmounted.
static void serve(struct call *call, const struct detached_socket *socket, void *context)
{
    struct starting *starting = context;
    if (chdir("/") != 0)
        session_warn(call->session, "cannot leave the current folder");
    runtime_recorder_serve(call->session->program, starting->state, socket, &starting->file_at_end,
                           detached_copy_is_told_to_end);
    file_at_end_deinit(&starting->file_at_end);
}

static struct error *start(struct call *call)
{
    struct starting starting = {.request.settings = call_option(call, "settings")};
    TRY(call_option_seconds(call, "max-age", &starting.request.max_age_ns));
    TRY(call_option_number(call, "max-size", &starting.request.max_size));
    if (call_option(call, "max-size") && (int64_t)starting.request.max_size <= 0)
        return call_misused(call, "--max-size takes a size, such as 100MiB");
    TRY(runtime_recorder_needs_keeper(call->program)
            ? detached_copy_leave(call, &(struct detached_work){begin, serve, &starting})
            : runtime_recorder_start(call->program, &starting.request, &starting.state));
    return show_status(call);
}

static struct error *dump(struct call *call)
{
    const char *path = call_word(call, 1);
    uint64_t size;
    TRY(runtime_recorder_dump(call->program, path, &size, &call->partial));
    return show(call, "recording", &(struct recorder_status){.size = cell_size(size)}, path, NULL);
}

static struct error *stop(struct call *call)
{
    TRY(runtime_recorder_stop(call->program));
    return show(call, "stopped", &(struct recorder_status){0}, NULL, NULL);
}

static const struct action {
    const char *name;
    struct error *(*run)(struct call *call);
} actions[] = {{"start", start}, {"status", show_status}, {"dump", dump}, {"stop", stop}};

// The process of such a recording has gone, so it is told of whichever process is asked about.
static struct error *warn_of_unsaved(struct session *session)
{
    AUTO_TEXT struct text notes = {0};
    TRY(file_at_end_list_notes(&notes));
    for (const char *line = text_string(&notes); *line; line += strcspn(line, "\n") + 1)
        session_warn(session, "%.*s", (int)strcspn(line, "\n"), line);
    return NULL;
}

static struct error *run_record(struct call *call)
{
    const char *name = call_word(call, 0);
    const struct action *action = NULL;
    array_each (known, actions)
        action = string_equal_ignoring_case(known->name, name) ? known : action;
    if (!action)
        return call_misused(call, "record does start, status, dump or stop, not `%s`", name);
    if (action->run == dump && !call_word(call, 1))
        return call_misused(call, "`record dump` needs the name of a file");
    if (action->run != dump && call_word(call, 1))
        return call_misused(call, "`record %s` takes no file; `record dump FILE` writes one", name);
    array_each (option, call->command->options) {
        if (option->name && call_option(call, option->name) && action->run != start)
            return call_misused(call, "`record %s` takes no --%s", name, option->name);
    }
    TRY(warn_of_unsaved(call->session));
    TRY(live_require(call->session, call->command->name));
    TRY(live_finish_start(call->session));
    TRY(runtime_recorder_require(call->program));
    live_let_go(call->session);
    return action->run(call);
}

const struct command command_record = {
    .name = "record",
    .operands = "start | status | dump FILE | stop",
    .operand = OPERAND_FILE,
    .least_words = 1,
    .most_words = 2,
    .options =
        {
            {"settings", "NAME",
             "what to record: default or profile; on a JVM also a .jfc file or "
             "EVENT#SETTING=VALUE; on .NET also survivors or "
             "PROVIDER:[KEYWORDS[:LEVEL[:ARGUMENTS]]], and several with commas",
             OPERAND_WORD},
            {"max-age", "TIME", "drop events that are older than this, such as 30m", OPERAND_WORD},
            {"max-size", "SIZE", "drop the oldest events beyond this size (250MiB)", OPERAND_WORD},
        },
    .summary = "Have the runtime record its own events, with JFR or EventPipe, and save them",
    .help =
        "The recording goes on after coredig exits. dump writes what there is so far, which "
        "`coredig FILE` reads, and replaces no dump or recording; stop discards it. A paused "
        "process is resumed. This makes the runtime work. A JVM spends a second or two and some "
        "20 MB on its first start. On .NET each collection, exception and contended lock writes "
        "an event, buffers take up to 64 MiB, and a dump has the runtime list all its methods. "
        "There, profile also suspends all threads up to 1,000 times a second and takes a stack "
        "for each 100 KB allocated, and survivors takes those stacks too and has each collection "
        "list what it keeps. How much these two slow a program was not measured, so try them "
        "outside production first. A detached coredig keeps .NET's events in TMPDIR. If the "
        "process ends before stop, it leaves them in the file that status shows as file_at_end, "
        "where methods may lack their names.",
    .example = "record start --max-age 10m; record status; record stop",
    .table = {COLUMNS(RECORD_COLUMNS), .style = STYLE_RECORD},
    .pause = PAUSE_NEVER,
    .run = run_record,
};
