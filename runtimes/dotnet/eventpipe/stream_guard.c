#include "runtimes/dotnet/eventpipe/stream_guard.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

enum {
    LOOK_MS = 500,
    TOLERATED_LOOKS = 2,
};

// The state follows the process's name, which is in brackets.
static bool is_suspended(const char *stat_path)
{
    char line[64] = "";
    AUTO_CLOSE int file = open(stat_path, O_RDONLY | O_CLOEXEC);
    const char *name_end = read(file, line, sizeof(line) - 3) > 0 ? strrchr(line, ')') : NULL;
    return name_end && (name_end[2] == 'T' || name_end[2] == 't');
}

// This runs in the child of a threaded process, so it allocates nothing. In a session of its own,
// it does not get the terminal's Ctrl-Z.
__attribute__((noreturn)) static void watch(const char *stat_path, int connection, int leash)
{
    setsid();
    dup2(connection, STDIN_FILENO);
    dup2(leash, STDOUT_FILENO);
    syscall(SYS_close_range, STDERR_FILENO, ~0U, 0);
    unsigned looks = 0;
    while (looks <= TOLERATED_LOOKS &&
           poll(&(struct pollfd){.fd = STDOUT_FILENO, .events = POLLIN}, 1, LOOK_MS) <= 0) {
        int waiting = 0;
        ioctl(STDIN_FILENO, FIONREAD, &waiting);
        looks = waiting && is_suspended(stat_path) ? looks + 1 : 0;
    }
    shutdown(STDIN_FILENO, SHUT_RDWR);
    _exit(0);
}

struct error *stream_guard_init(struct stream_guard *guard, int connection)
{
    char stat_path[32];
    int ends[2];
    snprintf(stat_path, sizeof(stat_path), "/proc/%d/stat", getpid());
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return error_os(errno, "cannot make a socket");
    pid_t pid = fork();
    if (pid == 0) {
        close(ends[1]);
        watch(stat_path, connection, ends[0]);
    }
    int failure = errno;
    close(ends[0]);
    if (pid < 0) {
        close(ends[1]);
        return error_os(failure, "cannot start a process");
    }
    *guard = (struct stream_guard){pid, ends[1]};
    return NULL;
}

// Another child of coredig's may have the leash too, so closing it would not be enough.
void stream_guard_deinit(struct stream_guard *guard)
{
    if (!guard->pid)
        return;
    shutdown(guard->leash, SHUT_RDWR);
    close(guard->leash);
    waitpid(guard->pid, NULL, 0);
    guard->pid = 0;
}
