#include "core/trace/ptrace/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "core/base/text.h"

enum {
    CANNOT_EXEC = 127
};

static bool is_runnable(const char *path)
{
    struct stat status;
    return access(path, X_OK) == 0 && stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

static struct error *find_program(const char *name, struct text *path)
{
    if (strchr(name, '/')) {
        text_append(path, name);
        errno = EACCES;
        return is_runnable(name) ? text_check(path) : error_os(errno, "cannot run %s", name);
    }
    const char *folders = getenv("PATH");
    for (const char *folder = folders ? folders : ""; *folder; folder += *folder == ':') {
        size_t length = strcspn(folder, ":");
        text_truncate(path, 0);
        text_format(path, "%.*s/%s", (int)length, folder, name);
        if (is_runnable(text_string(path)))
            return text_check(path);
        folder += length;
    }
    return error_create(ERROR_NOT_FOUND,
                        "%s is not in PATH; for a program in this folder, write ./%s", name, name);
}

// In a group of its own, the program does not get the terminal's Ctrl-C and Ctrl-Z.
__attribute__((noreturn)) static void
become_program(const char *path, const struct launch_options *options, const int gate[2])
{
    setpgid(0, 0);
    close(gate[1]);
    if (options->without_input)
        dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    if (options->output_to_errors)
        dup2(STDERR_FILENO, STDOUT_FILENO);
    char nothing;
    while (read(gate[0], &nothing, sizeof(nothing)) < 0 && errno == EINTR)
        continue;
    setrlimit(RLIMIT_NOFILE, &options->descriptor_limit);
    execv(path, options->arguments);
    _exit(CANNOT_EXEC);
}

struct error *launch_start(const struct launch_options *options, struct launch *launch)
{
    AUTO_TEXT struct text path = {0};
    TRY(find_program(options->arguments[0], &path));
    int gate[2];
    if (pipe2(gate, O_CLOEXEC) != 0)
        return error_os(errno, "cannot make a pipe");
    pid_t pid = fork();
    if (pid == 0)
        become_program(text_string(&path), options, gate);
    int failure = errno;
    close(gate[0]);
    *launch = (struct launch){(uint64_t)pid, gate[1]};
    if (pid > 0)
        return NULL;
    launch_open_gate(launch);
    return error_os(failure, "cannot start %s", options->arguments[0]);
}

void launch_open_gate(struct launch *launch)
{
    close_indirect(&launch->gate);
    launch->gate = -1;
}
