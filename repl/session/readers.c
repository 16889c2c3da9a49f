#include "repl/session/readers.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "repl/session/live.h"
#include "repl/session/signals.h"

#define MOMENT_NS (20 * NS_PER_MS)
#define INTERRUPTED_PATIENCE_NS (500 * NS_PER_MS)

enum {
    NOT_EXECUTABLE = 126,
    NOT_FOUND = 127,
};

static bool holds_process(void *session)
{
    return live_is_traced(session);
}

static bool is_interrupted(void *context)
{
    const struct session *session = context;
    return session->progress.cancelled || signals_ask_to_end();
}

static bool can_hold_up(FILE *file, struct stat *status)
{
    return fstat(fileno(file), status) == 0 &&
           (S_ISFIFO(status->st_mode) || S_ISSOCK(status->st_mode) || isatty(fileno(file)));
}

static struct error *add_spool(struct readers *readers, struct channel *channel)
{
    struct spool *spool;
    struct channel spooled;
    int descriptor = fileno(channel->file);
    int own = fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    if (own < 0)
        return error_os(errno, "cannot take over descriptor %d", descriptor);
    TRY(spool_create(own, &readers->owner, &spool));
    TRY(channel_init(&spooled, spool));
    *channel = spooled;
    return NULL;
}

struct error *readers_init(struct session *session, FILE *results, FILE *messages)
{
    struct readers *readers = &session->readers;
    *readers = (struct readers){.owner = {holds_process, is_interrupted, session},
                                .standard_output.file = results,
                                .standard_error.file = messages};
    session->output = (struct output){.channel = readers->standard_output,
                                      .name = "standard output",
                                      .is_terminal = isatty(fileno(results)),
                                      .width = terminal_width(fileno(results)),
                                      .pager_owner = &readers->owner};
    struct stat first = {0};
    struct stat second;
    if (can_hold_up(results, &first))
        TRY(add_spool(readers, &readers->standard_output));
    session->output.channel = readers->standard_output;
    if (session->output.is_terminal)
        setlinebuf(readers->standard_output.file);
    if (!can_hold_up(messages, &second))
        return NULL;
    if (first.st_dev != second.st_dev || first.st_ino != second.st_ino) {
        TRY(add_spool(readers, &readers->standard_error));
    } else {
        struct spool *shared = readers->standard_output.spool;
        readers->standard_error = (struct channel){ALLOCATED(spool_open_stream(shared)), shared};
        readers->share_spool = true;
    }
    setvbuf(readers->standard_error.file, NULL, _IONBF, 0);
    return NULL;
}

void readers_deinit(struct readers *readers)
{
    if (readers->share_spool)
        fclose(readers->standard_error.file);
    else
        channel_deinit(&readers->standard_error);
    channel_deinit(&readers->standard_output);
    vector_each (spool, &readers->unread)
        spool_close(*spool);
    vector_deinit(&readers->unread);
    text_deinit(&readers->deferred_messages);
}

void readers_write_message(struct session *session, const struct text *message)
{
    struct readers *readers = &session->readers;
    const char *line = message->exhausted ? "error: out of memory\n" : text_string(message);
    error_destroy(output_flush(&session->output));
    if (session->output.pager.pid) {
        text_append(&readers->deferred_messages, line);
        return;
    }
    fputs(line, readers->standard_error.file);
    channel_flush(&readers->standard_error);
}

struct error *readers_settle(struct session *session)
{
    struct spool *spool = session->output.channel.spool;
    TRY(output_flush(&session->output));
    if (spool)
        spool_await_empty(spool, monotonic_ns() + MOMENT_NS);
    return NULL;
}

// This is one turn of a wait. The deadline begins as UINT64_MAX, and an interrupt brings it near.
static bool keeps_waiting(struct session *session, uint64_t *deadline_ns)
{
    live_obey_suspend(session);
    if (!is_interrupted(session))
        return true;
    if (!session->at_prompt || session->quitting)
        live_let_go(session);
    *deadline_ns = min_u64(*deadline_ns, monotonic_ns() + INTERRUPTED_PATIENCE_NS);
    return monotonic_ns() < *deadline_ns;
}

// A pager takes Ctrl-C for itself, and must not be left to share the terminal with what comes next.
static struct error *await_exit(struct session *session, pid_t pid, int *status)
{
    uint64_t deadline_ns = UINT64_MAX;
    for (uint64_t nap_ns = 100 * NS_PER_US;; nap_ns = min_u64(nap_ns + nap_ns / 4, MOMENT_NS)) {
        pid_t ended = waitpid(pid, status, WNOHANG);
        if (ended != 0)
            return ended < 0 ? error_os(errno, "cannot wait for the shell") : NULL;
        if (!keeps_waiting(session, &deadline_ns) &&
            (!session->output.is_terminal || signals_ask_to_end()))
            return error_interrupted();
        usleep((useconds_t)(nap_ns / NS_PER_US));
    }
}

struct error *readers_await_shell(struct session *session, struct shell *shell)
{
    int status = 0;
    pid_t pid = shell->pid;
    shell->pid = 0;
    live_end_brief_pause(session);
    if (is_interrupted(session) && spool_is_congested(shell->input.spool))
        spool_discard(shell->input.spool);
    channel_deinit(&shell->input);
    TRY(await_exit(session, pid, &status));
    if (WIFEXITED(status) &&
        (WEXITSTATUS(status) == NOT_EXECUTABLE || WEXITSTATUS(status) == NOT_FOUND))
        return error_create(ERROR_NOT_FOUND, "the shell could not run the command after `!`");
    return NULL;
}

struct error *readers_await_pager(struct session *session)
{
    if (!session->output.pager.pid)
        return NULL;
    // The shell has said so itself if it found no pager.
    struct error *error =
        error_ignore(readers_await_shell(session, &session->output.pager), ERROR_NOT_FOUND);
    readers_write_message(session, &session->readers.deferred_messages);
    text_truncate(&session->readers.deferred_messages, 0);
    return error;
}

static struct error *await_spool(struct session *session, struct spool *spool, const char *name,
                                 uint64_t *deadline_ns)
{
    if (!spool)
        return NULL;
    while (!spool_await_empty(spool, monotonic_ns() + MOMENT_NS)) {
        if (keeps_waiting(session, deadline_ns))
            continue;
        spool_discard(spool);
        return error_interrupted();
    }
    int failure = spool_take_failure(spool);
    return failure && name ? error_os(failure, "cannot write to %s", name) : NULL;
}

struct error *readers_await(struct session *session, bool is_end)
{
    struct readers *readers = &session->readers;
    uint64_t deadline_ns = UINT64_MAX;
    live_end_brief_pause(session);
    TRY(readers_await_pager(session));
    // Lua's own writes may still be in the stream's buffer.
    fflush(readers->standard_output.file);
    TRY(await_spool(session, readers->standard_output.spool, "standard output", &deadline_ns));
    TRY(await_spool(session, readers->standard_error.spool, NULL, &deadline_ns));
    while (is_end && readers->unread.count > 0) {
        struct spool *spool = readers->unread.items[--readers->unread.count];
        struct error *error = await_spool(session, spool, "a named pipe", &deadline_ns);
        spool_close(spool);
        TRY(error);
    }
    return NULL;
}
