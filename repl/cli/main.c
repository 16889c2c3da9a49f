#include <locale.h>
#include <sys/resource.h>

#include "repl/cli/at_exit.h"
#include "repl/cli/options.h"
#include "repl/language/manual.h"
#include "repl/language/script.h"
#include "repl/language/usage.h"
#include "repl/lua/interpreter.h"
#include "repl/prompt/prompt.h"
#include "repl/session/live.h"
#include "repl/session/overview.h"
#include "repl/session/signals.h"

static void show_progress(void *context, const char *label, double fraction)
{
    enum {
        BAR_WIDTH = 30
    };
    static const char bar[BAR_WIDTH + 1] = "##############################";
    const struct session *session = context;
    FILE *messages = session->readers.standard_error.file;
    if (session->output.pager.pid)
        return;
    if (label)
        fprintf(messages, "%s [%-*.*s] %3.0f%%\033[K\r", label, BAR_WIDTH,
                (int)(fraction * BAR_WIDTH), bar, fraction * 100);
    else
        fputs("\033[K", messages);
}

static bool is_capable_terminal(int descriptor)
{
    const char *terminal = getenv("TERM");
    return isatty(descriptor) && !(terminal && string_equal(terminal, "dumb"));
}

static bool wants_colour(enum colour_choice choice, int descriptor)
{
    const char *refusal = getenv("NO_COLOR");
    return choice == COLOUR_ALWAYS ||
           (choice == COLOUR_AUTO && is_capable_terminal(descriptor) && !(refusal && refusal[0]));
}

static struct error *show_document(struct session *session, const char *name)
{
    AUTO_TEXT struct text text = {0};
    if (string_equal(name, "version"))
        text_append(&text, "coredig " COREDIG_VERSION "\n");
    else if (string_equal(name, "markdown"))
        manual_append_markdown(&text);
    else if (string_equal(name, "man"))
        manual_append_man_page(&text);
    else
        manual_append_usage(&text);
    TRY(output_write(&session->output, &text));
    return output_flush(&session->output);
}

static struct error *open_core(struct session *session, const strings *files)
{
    // Ctrl-C must end the wait for a pipe.
    signals_break_reads(true);
    struct error *error =
        session_open_core(session, files->items[0], files->count > 1 ? files->items[1] : NULL);
    signals_break_reads(false);
    if (session->progress.cancelled && error_consume(error))
        return error_interrupted();
    TRY(error);
    if (!session->reads_input || !string_equal(session->program->target->path, "-"))
        return NULL;
    return freopen("/dev/tty", "re", stdin)
               ? NULL
               : error_create(ERROR_USAGE,
                              "standard input has the dump, so give the commands with -e or -x");
}

static bool begins_at_exec(const struct options *options)
{
    if (options->batch.count == 0 || options->batch.items[0].is_file)
        return false;
    char name[32] = "";
    sscanf(options->batch.items[0].text, " %31[^ \t\r\n;|]", name);
    const struct command *command = command_find(name);
    return command && command->begins_at_exec;
}

static struct error *start(struct session *session, const struct options *options)
{
    session->output.colour = wants_colour(options->colour, STDOUT_FILENO);
    session->colour_messages = wants_colour(options->colour, STDERR_FILENO);
    if (is_capable_terminal(STDERR_FILENO))
        session->progress.show = show_progress;
    bool has_batch = options->batch.count > 0 || options->at_exit.count > 0 || options->batch_only;
    session->reads_input = !has_batch || options->stay;
    session->at_prompt = !has_batch && isatty(STDIN_FILENO);
    if (options->launched)
        return live_launch(session, options->launched, begins_at_exec(options));
    if (options->process)
        return live_attach(session, options->process);
    if (options->files.count == 0)
        return NULL;
    return open_core(session, &options->files);
}

static struct error *run_batch(struct session *session, const struct options *options)
{
    vector_each (item, &options->batch) {
        if (!session->quitting)
            TRY(item->is_file ? script_source(session, item->text)
                              : script_run_argument(session, item->text));
    }
    return options->at_exit.count > 0 && !session->quitting
               ? at_exit_run(session, &options->at_exit)
               : NULL;
}

static struct error *run_input(struct session *session, const struct options *options)
{
    if (!isatty(STDIN_FILENO))
        return script_run_stream(session, stdin, "standard input");
    session->at_prompt = true;
    if (session->program && options->batch.count == 0)
        TRY(overview_show(session));
    else if (!session->program)
        session_warn(session, "no target yet; type `open CORE`, or `help`");
    prompt_run(session);
    session->any_partial = false;
    return NULL;
}

static enum exit_status run(struct session *session, const struct options *options)
{
    struct error *error = run_batch(session, options);
    enum exit_status status = error ? session_report_error(session, error) : EXIT_WELL;
    if (session->reads_input && !session->quitting &&
        (status == EXIT_WELL || isatty(STDIN_FILENO))) {
        error = run_input(session, options);
        status = error ? session_report_error(session, error) : EXIT_WELL;
    }
    if (status == EXIT_WELL && session->scripts.chosen_status)
        return (enum exit_status)session->scripts.chosen_status;
    return status == EXIT_WELL && session->any_partial ? EXIT_PARTIAL : status;
}

// A breakpoint takes a descriptor for each thread.
static void raise_descriptor_limit(struct session *session)
{
    getrlimit(RLIMIT_NOFILE, &session->control.descriptor_limit);
    rlim_t most = session->control.descriptor_limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){most, most});
}

static enum exit_status run_session(struct session *session, struct options *options, int count,
                                    char **arguments)
{
    struct error *error = readers_init(session, stdout, stderr);
    if (!error)
        error = options_init(options, session, count, arguments);
    if (!error)
        error =
            options->document ? show_document(session, options->document) : start(session, options);
    if (error)
        return session_report_error(session, error) == EXIT_INTERRUPTED ? EXIT_INTERRUPTED
                                                                        : EXIT_CANNOT_START;
    return options->document ? EXIT_WELL : run(session, options);
}

int main(int count, char **arguments)
{
    CLEANUP(options_deinit) struct options options = {0};
    struct session session = {.options.progress = &session.progress,
                              .progress.context = &session,
                              .scripts.engine = &lua_engine};
    setlocale(LC_CTYPE, "");
    raise_descriptor_limit(&session);
    signals_install(&session);
    enum exit_status status =
        session_end(&session, run_session(&session, &options, count, arguments));
    signals_finish();
    return (int)status;
}
