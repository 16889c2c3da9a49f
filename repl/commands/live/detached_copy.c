#include "repl/commands/live/detached_copy.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>

#include "core/target/linux/procfs.h"

// The copy reports this byte once it has started, or else the message of its failure.
#define HAS_STARTED "\1"

// Whoever reads this coredig's output, or holds its terminal, must not wait for the copy.
static void leave_descriptors(const struct detached_socket *socket, int report)
{
    int nothing = open("/dev/null", O_RDWR);
    for (int standard = STDIN_FILENO; standard <= STDERR_FILENO; standard++)
        dup2(nothing, standard);
    AUTO_VECTOR descriptor_numbers open_ones = {0};
    error_destroy(procfs_list_own_descriptors(&open_ones));
    vector_each (number, &open_ones) {
        int descriptor = (int)*number;
        if (descriptor > STDERR_FILENO && descriptor != report && descriptor != socket->folder &&
            descriptor != socket->descriptor)
            close(descriptor);
    }
}

static sigset_t endings(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    return signals;
}

bool detached_copy_is_told_to_end(void)
{
    sigset_t signals = endings();
    return sigtimedwait(&signals, NULL, &(struct timespec){0}) >= 0;
}

// The session's old program is left as it is, since its descriptors have been closed.
static _Noreturn void run_copy(struct call *call, const struct detached_work *work,
                               const struct detached_socket *socket, int report)
{
    struct session *session = call->session;
    sigset_t signals = endings();
    sigprocmask(SIG_BLOCK, &signals, NULL);
    leave_descriptors(socket, report);
    session->progress.show = NULL;
    struct error *error =
        process_open(session->program->target->pid, &session->options, &session->program);
    if (!error)
        error = work->start(call, socket, work->context);
    const char *outcome = error ? error->message : HAS_STARTED;
    if (error)
        detached_socket_remove(socket);
    bool is_heard = write(report, outcome, strlen(outcome)) >= 0;
    if (error)
        _exit(EXIT_COMMAND_FAILED);
    close(report);
    // Nobody knows of the copy, so it ends at once, and in good order.
    if (!is_heard)
        raise(SIGTERM);
    work->serve(call, socket, work->context);
    _exit(EXIT_WELL);
}

static struct error *await_start(const struct call *call, int report)
{
    char outcome[1024] = "";
    if (read(report, outcome, sizeof(outcome) - 1) <= 0)
        return error_create(ERROR_REFUSED, "the detached %s ended as it began",
                            call->command->name);
    return string_equal(outcome, HAS_STARTED) ? NULL : error_create(ERROR_REFUSED, "%s", outcome);
}

struct error *detached_copy_leave(struct call *call, const struct detached_work *work)
{
    CLEANUP(detached_socket_deinit)
    struct detached_socket socket = {.folder = -1, .descriptor = -1};
    int ends[2];
    TRY(detached_socket_listen(&socket, call->command->name, call->program->target->pid));
    live_let_go(call->session);
    if (pipe2(ends, O_CLOEXEC) != 0)
        return error_os(errno, "cannot make a pipe");
    AUTO_CLOSE int report = ends[0];
    pid_t child = fork();
    if (child == 0) {
        if (setsid() >= 0 && fork() == 0)
            run_copy(call, work, &socket, ends[1]);
        _exit(EXIT_WELL);
    }
    close(ends[1]);
    if (child < 0)
        return error_os(errno, "cannot start a process");
    waitpid(child, NULL, 0);
    return await_start(call, report);
}
