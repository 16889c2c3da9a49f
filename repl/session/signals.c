#include "repl/session/signals.h"

#include <errno.h>
#include <signal.h>

#include "repl/session/live.h"

// A handler takes no context.
static struct session *the_session;
static atomic_int ending_signal;

static bool holds_threads(void)
{
    return the_session && live_is_traced(the_session);
}

static void die_by(int number)
{
    signal(number, SIG_DFL);
    raise(number);
}

// SIGPIPE and SIGXFSZ become errors of the write. They are handled and not ignored, so that the
// programs which coredig starts get them back.
static void on_request(int number)
{
    if (!the_session || number == SIGPIPE || number == SIGXFSZ)
        return;
    if (number == SIGTSTP) {
        if (holds_threads() || the_session->is_editing)
            the_session->control.suspend_requested = true;
        else
            live_suspend(the_session);
        return;
    }
    the_session->progress.cancelled = true;
    if (number == SIGINT)
        return;
    ending_signal = number;
    the_session->quitting = true;
    bool has_unsent = atomic_exchange(&the_session->control.has_unsent, false);
    if (!holds_threads() && !the_session->is_editing && !has_unsent)
        die_by(number);
}

// Nothing here is safe in a crash, but leaving unsafe breakpoints behind would kill the process.
static void on_crash(int number, siginfo_t *details, void *context)
{
    static const char shrunk[] =
        "error: a file was cut short, or could not be read, while coredig had it open; let it be "
        "written or copied to its end, and try again\n";
    (void)context;
    // libdw leaves some of its allocations unchecked, and checks others by assertion.
    bool follows_null = number == SIGSEGV && (uintptr_t)details->si_addr < MIB;
    bool lacks_memory = errno == ENOMEM && (follows_null || number == SIGABRT);
    const char *message = lacks_memory ? "error: out of memory\n" : shrunk;
    if (holds_threads())
        tracer_release(
            the_session->program->tracer); // NOLINT(bugprone-signal-handler,cert-sig30-c)
    if ((lacks_memory || (number == SIGBUS && details->si_code == BUS_ADRERR)) &&
        write(STDERR_FILENO, message, strlen(message)) >= 0)
        _exit(EXIT_COMMAND_FAILED);
    die_by(number);
}

void signals_break_reads(bool breaking)
{
    static const int requests[] = {SIGINT,  SIGTSTP, SIGTERM, SIGHUP,  SIGQUIT, SIGUSR1,
                                   SIGUSR2, SIGALRM, SIGXCPU, SIGPIPE, SIGXFSZ};
    struct sigaction action = {.sa_handler = on_request, .sa_flags = breaking ? 0 : SA_RESTART};
    array_each (number, requests) {
        // Under nohup, or in the background of a script, some are meant to be ignored.
        struct sigaction before;
        if (sigaction(*number, NULL, &before) == 0 &&
            (before.sa_handler != SIG_IGN || *number == SIGINT))
            sigaction(*number, &action, NULL);
    }
}

void signals_install(struct session *session)
{
    static const int crashes[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT};
    the_session = session;
    signals_break_reads(false);
    // A parent that ignores SIGCHLD would have tracees' stops go unannounced.
    signal(SIGCHLD, SIG_DFL);
    struct sigaction action = {.sa_sigaction = on_crash, .sa_flags = SA_SIGINFO};
    array_each (number, crashes) {
        struct sigaction before;
        if (sigaction(*number, NULL, &before) == 0 && before.sa_handler == SIG_DFL)
            sigaction(*number, &action, NULL);
    }
}

bool signals_ask_to_end(void)
{
    return ending_signal != 0;
}

void signals_finish(void)
{
    the_session = NULL;
    if (ending_signal)
        die_by(ending_signal);
}
