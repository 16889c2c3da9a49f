#include "repl/prompt/prompt.h"

#include <fcntl.h>
#include <poll.h>
#include <readline/history.h>
#include <readline/readline.h>
#include <signal.h>
#include <sys/stat.h>

#include "repl/language/script.h"
#include "repl/prompt/completion.h"
#include "repl/session/live.h"

enum {
    HISTORY_LINES = 5000
};

// Readline's callbacks take no context, so the one prompt's is kept here.
static struct {
    struct session *session;
    strings matches;
    char *line;
    bool line_ready;
} editor;

static char *next_match(const char *word, int position)
{
    (void)word;
    return (size_t)position < editor.matches.count ? strdup(editor.matches.items[position]) : NULL;
}

static char **complete(const char *word, int start, int end)
{
    (void)end;
    AUTO_ARENA struct arena arena = {0};
    const char *before = arena_substring(&arena, rl_line_buffer, (size_t)start);
    struct completion completion = {.session = editor.session, .word = word, .arena = &arena};
    if (before)
        error_destroy(completion_find(&completion, before));
    editor.matches = completion.matches;
    rl_attempted_completion_over = !completion.wants_file;
    char **matches = completion.wants_file ? NULL : rl_completion_matches(word, next_match);
    vector_deinit(&editor.matches);
    return matches;
}

// Commands hold addresses and strings from production, so the history is private.
static void find_history(struct text *path)
{
    const char *state = getenv("XDG_STATE_HOME");
    const char *home = getenv("HOME");
    if (state && state[0])
        text_format(path, "%s/coredig/history", state);
    else if (home && home[0])
        text_format(path, "%s/.local/state/coredig/history", home);
    for (char *slash = path->data; slash && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path->data, S_IRWXU);
        *slash = '/';
    }
    AUTO_CLOSE int created =
        open(text_string(path), O_CREAT | O_WRONLY | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (created < 0)
        text_truncate(path, 0);
}

static void remember(const char *line, const struct text *history)
{
    const HIST_ENTRY *last = history_get(history_base + history_length - 1);
    if (line[strspn(line, " \t")] == '\0' || (last && string_equal(last->line, line)))
        return;
    add_history(line);
    if (history->length)
        append_history(1, history->data);
}

static void accept_line(char *line)
{
    editor.line = line;
    editor.line_ready = true;
    rl_callback_handler_remove();
}

static void discard_line(void)
{
    rl_callback_sigcleanup();
    rl_replace_line("", true);
    fputs("^C\n", rl_outstream);
    rl_on_new_line();
    rl_redisplay();
}

static void show_prompt(struct session *session)
{
    char prompt[32] = "coredig> ";
    live_end_brief_pause(session);
    const char *state = live_state(session);
    if (state)
        snprintf(prompt, sizeof(prompt), "coredig (%s)> ", state);
    rl_callback_handler_install(prompt, accept_line);
}

// Signals are let through only while waiting, so that none is missed.
static bool await_input(const struct session *session)
{
    sigset_t all;
    sigset_t usual;
    struct pollfd input = {.fd = STDIN_FILENO, .events = POLLIN};
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &usual);
    bool ready = !session->progress.cancelled && !session->control.suspend_requested &&
                 ppoll(&input, 1, NULL, &usual) > 0;
    pthread_sigmask(SIG_SETMASK, &usual, NULL);
    return ready;
}

// The result is NULL at the end of input.
static char *read_line(struct session *session)
{
    editor.line_ready = false;
    if (error_consume(readers_await(session, false)) && !session->quitting)
        session_warn(session, "the rest of the output was dropped");
    session->progress.cancelled = false;
    error_destroy(readers_await(session, false));
    session->is_editing = true;
    show_prompt(session);
    while (!editor.line_ready && !session->quitting) {
        if (await_input(session)) {
            rl_callback_read_char();
        } else if (session->control.suspend_requested) {
            rl_callback_handler_remove();
            fputc('\n', rl_outstream);
            live_obey_suspend(session);
            show_prompt(session);
        } else if (live_take_interrupt(session)) {
            discard_line();
        }
    }
    rl_callback_handler_remove();
    session->is_editing = false;
    return TAKE(editor.line);
}

static void set_up_readline(void)
{
    rl_readline_name = "coredig";
    rl_catch_signals = false;
    rl_attempted_completion_function = complete;
    rl_completer_word_break_characters = (char *)COMPLETION_BREAKS;
    // With results in a file or a pipe, the prompt still belongs on the terminal.
    rl_outstream = isatty(STDOUT_FILENO) ? stdout : stderr;
    stifle_history(HISTORY_LINES);
}

void prompt_run(struct session *session)
{
    AUTO_TEXT struct text history = {0};
    editor.session = session;
    set_up_readline();
    find_history(&history);
    if (history.length) {
        history_truncate_file(history.data, HISTORY_LINES);
        read_history(history.data);
    }

    while (!session->quitting) {
        AUTO_FREE char *line = read_line(session);
        if (!line) {
            fputc('\n', rl_outstream);
            break;
        }
        remember(line, &history);
        struct error *error = script_run_text(session, line);
        if (error)
            session_report_error(session, error);
    }
}
