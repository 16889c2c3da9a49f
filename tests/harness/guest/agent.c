// Runs commands in the guest for the host, which sends frames over a serial port. frames.py says
// what they mean. Usage: agent PORT TEMPORARY_FOLDER
#include <err.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/pidfd.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum kind {
    READY,
    START,
    STARTED,
    INPUT,
    OUTPUT,
    ERRORS,
    SIGNAL,
    ENDED,
    HANG_UP,
};

enum {
    CHUNK = 1 << 16,
    INPUT_ROOM = 1 << 20,
    COPY_CHUNK = 1 << 20,
    MOST_FILES = 1 << 16,
    CANNOT_RUN = 127,
    TO_MAIN_THREAD = 0x80,
};

struct header {
    uint32_t command;
    uint32_t kind;
    uint32_t size;
};

// The main thread owns the input and the list. The command's own thread reads the rest.
struct command {
    uint32_t id;
    pid_t pid;
    int process;
    int input;
    struct pollfd outputs[2];
    char *folder;
    uid_t user;
    struct command *next;
};

static int port;
static int host;
static const char *temporary;
static struct command *commands;
static pthread_mutex_t sending = PTHREAD_MUTEX_INITIALIZER;

static int write_all(int file, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = write(file, (const char *)bytes + done, size - done);
        if (count < 0)
            return -1;
        done += (size_t)count;
    }
    return 0;
}

static void receive(void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = read(port, (char *)bytes + done, size - done);
        if (count <= 0)
            err(1, "reading from the host");
        done += (size_t)count;
    }
}

static void send_frame(uint32_t command, enum kind kind, const void *bytes, size_t size)
{
    struct header header = {command, kind, (uint32_t)size};
    // What a command has written to a file is on the host before what it says next.
    syncfs(host);
    pthread_mutex_lock(&sending);
    if (write_all(port, &header, sizeof(header)) || write_all(port, bytes, size))
        err(1, "writing to the host");
    pthread_mutex_unlock(&sending);
}

// The kernel writes a core a page at a time, which takes far longer on a shared folder than this
// copy does. Holes stay holes.
static void move_core(const struct command *command)
{
    char from[PATH_MAX], to[PATH_MAX];
    snprintf(from, sizeof(from), "/cores/%d", command->pid);
    snprintf(to, sizeof(to), "%s/core", command->folder);
    int source = open(from, O_RDONLY | O_CLOEXEC);
    int copy = open(to, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    char *chunk = malloc(COPY_CHUNK);
    off_t at = 0;
    while ((at = lseek(source, at, SEEK_DATA)) >= 0) {
        off_t left = lseek(source, at, SEEK_HOLE) - at;
        ssize_t count = pread(source, chunk, left < COPY_CHUNK ? (size_t)left : COPY_CHUNK, at);
        if (count <= 0 || lseek(copy, at, SEEK_SET) < 0 || write_all(copy, chunk, (size_t)count))
            break;
        at += count;
    }
    if (at >= 0 || ftruncate(copy, lseek(source, 0, SEEK_END))) {
        warn("copying %s", to);
        unlink(to);
    }
    free(chunk);
    close(copy);
    close(source);
    unlink(from);
}

// Returns whether there was anything to pass on, or an end.
static int pass_output(struct command *command, struct pollfd *output, enum kind kind)
{
    char chunk[CHUNK];
    if (!output->revents)
        return 0;
    ssize_t count = read(output->fd, chunk, sizeof(chunk));
    if (count > 0) {
        send_frame(command->id, kind, chunk, (size_t)count);
    } else {
        close(output->fd);
        output->fd = -1;
    }
    return 1;
}

// A command has ended when its process has, though a child of that may hold its outputs open.
static void *attend(void *argument)
{
    struct command *command = argument;
    struct pollfd files[] = {
        command->outputs[0], command->outputs[1], {command->process, POLLIN, 0}};
    for (int busy = 1; busy || !files[2].revents;) {
        poll(files, 3, -1);
        busy = pass_output(command, &files[0], OUTPUT) + pass_output(command, &files[1], ERRORS);
    }
    int status;
    waitpid(command->pid, &status, 0);
    if (WIFSIGNALED(status) && WCOREDUMP(status))
        move_core(command);
    close(files[0].fd);
    close(files[1].fd);
    send_frame(command->id, ENDED, &status, sizeof(status));
    return NULL;
}

// Takes the next list of a START frame: a count, and that many strings.
static char **take_list(char **text)
{
    size_t count = strtoul(*text, NULL, 10);
    char **list = calloc(count + 1, sizeof(*list));
    *text += strlen(*text) + 1;
    for (size_t i = 0; i < count; i++) {
        list[i] = *text;
        *text += strlen(*text) + 1;
    }
    return list;
}

static void share(const char *name)
{
    char from[PATH_MAX], to[PATH_MAX];
    snprintf(from, sizeof(from), "/host/%s", name);
    snprintf(to, sizeof(to), "%s/%s", temporary, name);
    if (mkdir(to, 0755) == 0 && mount(from, to, NULL, MS_BIND, NULL))
        warn("sharing %s", to);
}

static void become(const struct command *command, char **words, char **environment)
{
    signal(SIGPIPE, SIG_DFL);
    setsid();
    setrlimit(RLIMIT_CORE, &(struct rlimit){RLIM_INFINITY, RLIM_INFINITY});
    environ = environment;
    if (setuid(command->user) == 0 && chdir(command->folder) == 0)
        execvp(words[0], words);
    warn("running %s in %s", words[0], command->folder);
    _exit(CANNOT_RUN);
}

static void start(uint32_t id, char *text)
{
    char **place = take_list(&text), **shared = take_list(&text);
    char **environment = take_list(&text), **words = take_list(&text);
    for (char **name = shared; *name; name++)
        share(*name);
    struct command *command = malloc(sizeof(*command));
    *command = (struct command){.id = id, .folder = strdup(place[0]), .next = commands};
    command->user = (uid_t)strtoul(place[1], NULL, 10);
    int input[2], output[2], errors[2];
    if (pipe2(input, O_CLOEXEC) || pipe2(output, O_CLOEXEC) || pipe2(errors, O_CLOEXEC))
        err(1, "pipe");
    fcntl(input[1], F_SETPIPE_SZ, INPUT_ROOM);
    command->pid = fork();
    if (command->pid == 0) {
        dup2(input[0], STDIN_FILENO);
        dup2(output[1], STDOUT_FILENO);
        dup2(errors[1], STDERR_FILENO);
        become(command, words, environment);
    }
    close(input[0]);
    close(output[1]);
    close(errors[1]);
    command->process = pidfd_open(command->pid, 0);
    command->input = input[1];
    command->outputs[0] = (struct pollfd){output[0], POLLIN, 0};
    command->outputs[1] = (struct pollfd){errors[0], POLLIN, 0};
    commands = command;
    send_frame(id, STARTED, &command->pid, sizeof(command->pid));
    pthread_t thread;
    if (command->process < 0 || pthread_create(&thread, NULL, attend, command))
        err(1, "starting %s", words[0]);
    pthread_detach(thread);
    free(place);
    free(shared);
    free(environment);
    free(words);
}

static void close_input(struct command *command)
{
    close(command->input);
    command->input = -1;
}

// A command's record is kept, since its thread may still use it; a run has few enough.
static void obey(const struct header *header, const char *bytes)
{
    struct command *command = commands;
    while (command && command->id != header->command)
        command = command->next;
    if (!command)
        return;
    if (header->kind == SIGNAL && bytes[0] & TO_MAIN_THREAD)
        tgkill(command->pid, command->pid, bytes[0] & ~TO_MAIN_THREAD);
    else if (header->kind == SIGNAL)
        pidfd_send_signal(command->process, bytes[0], NULL, 0);
    if (header->kind == HANG_UP)
        pidfd_send_signal(command->process, SIGKILL, NULL, 0);
    if (header->kind == INPUT && header->size > 0)
        write_all(command->input, bytes, header->size);
    else if (header->kind != SIGNAL)
        close_input(command);
}

int main(int count, char **arguments)
{
    if (count != 3 || (port = open(arguments[1], O_RDWR | O_CLOEXEC)) < 0)
        err(1, "opening the port");
    temporary = arguments[2];
    host = open("/host", O_RDONLY | O_CLOEXEC);
    signal(SIGPIPE, SIG_IGN);
    // Each command keeps a descriptor of its process.
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){MOST_FILES, MOST_FILES});
    send_frame(0, READY, NULL, 0);
    for (;;) {
        struct header header;
        receive(&header, sizeof(header));
        char *bytes = malloc(header.size + 1);
        receive(bytes, header.size);
        if (header.kind == START)
            start(header.command, bytes);
        else
            obey(&header, bytes);
        free(bytes);
    }
}
