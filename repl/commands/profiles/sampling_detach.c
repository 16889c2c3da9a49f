// This file leaves a copy of coredig behind, which samples and answers later commands.

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>

#include "core/files/new_file.h"
#include "core/profile/sampler/profile_socket.h"
#include "core/target/linux/procfs.h"
#include "repl/commands/live/open_ended.h"
#include "repl/commands/profiles/sampling_start.h"
#include "repl/language/arguments.h"

// The copy reports this byte once it samples, or else the message of its failure.
#define HAS_STARTED "\1"

// Whoever reads this coredig's output, or holds its terminal, must not wait for the copy.
static void leave_descriptors(const struct profile_socket *socket, int report)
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

static void serve(struct call *call, const struct profile_socket *socket, struct sampler *sampler,
                  const sigset_t *endings)
{
    struct limits limits;
    int asker = -1;
    error_destroy(limits_read(call, &limits));
    while (asker < 0 && !sampler_has_ended(sampler) && monotonic_ns() < limits.deadline_ns &&
           sigtimedwait(endings, NULL, &(struct timespec){0}) < 0)
        profile_socket_serve(socket, sampler, &asker);
    profile_socket_remove(socket);
    AUTO_SAMPLING struct sampling sampling = {0};
    if (call_option(call, "output") && !error_consume(sampler_read(sampler, true, NULL, &sampling)))
        error_destroy(sampling_deliver(call, &sampling));
    sampler_destroy(sampler);
}

// The session's old program is left as it is, since its descriptors have been closed.
static _Noreturn void run_copy(struct call *call, const struct sampling_request *request,
                               const struct profile_socket *socket, int report)
{
    struct session *session = call->session;
    struct sampler *sampler = NULL;
    sigset_t endings;
    sigemptyset(&endings);
    sigaddset(&endings, SIGTERM);
    sigaddset(&endings, SIGINT);
    sigprocmask(SIG_BLOCK, &endings, NULL);
    leave_descriptors(socket, report);
    session->progress.show = NULL;
    struct error *error =
        process_open(session->program->target->pid, &session->options, &session->program);
    if (!error)
        error = sampling_start(session, request, &sampler);
    const char *outcome = error ? error->message : HAS_STARTED;
    if (write(report, outcome, strlen(outcome)) < 0 || error) {
        profile_socket_remove(socket);
        _exit(EXIT_COMMAND_FAILED);
    }
    close(report);
    serve(call, socket, sampler, &endings);
    _exit(EXIT_WELL);
}

static struct error *await_start(int report)
{
    char outcome[1024] = "";
    if (read(report, outcome, sizeof(outcome) - 1) <= 0)
        return error_create(ERROR_REFUSED, "the detached profile ended as it began");
    return string_equal(outcome, HAS_STARTED) ? NULL : error_create(ERROR_REFUSED, "%s", outcome);
}

struct error *sampling_detach(struct call *call, const struct sampling_request *request)
{
    const char *path = call_option(call, "output");
    CLEANUP(profile_socket_deinit) struct profile_socket socket = {.folder = -1, .descriptor = -1};
    int ends[2];
    if (path && path_is_stream(path))
        return call_misused(call, "with --detach, --output takes a regular file");
    if (!path && call_option(call, "duration"))
        return call_misused(call, "a detached profile that ends by itself needs an --output");
    TRY(limits_read(call, &(struct limits){0}));
    TRY(profile_socket_listen(&socket, call->program->target->pid));
    live_let_go(call->session);
    if (pipe2(ends, O_CLOEXEC) != 0)
        return error_os(errno, "cannot make a pipe");
    AUTO_CLOSE int report = ends[0];
    pid_t child = fork();
    if (child == 0) {
        if (setsid() >= 0 && fork() == 0)
            run_copy(call, request, &socket, ends[1]);
        _exit(EXIT_WELL);
    }
    close(ends[1]);
    if (child < 0)
        return error_os(errno, "cannot start a process");
    waitpid(child, NULL, 0);
    return await_start(report);
}
