#include "runtimes/hotspot/attach/listener.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "runtimes/common/process_socket.h"
#include "runtimes/hotspot/vm/flags.h"

#define SOCKET_REMEDY "delete that file, or restart the JVM with a /tmp of its own"
#define LISTENER_REMEDY "restart it with -XX:+StartAttachListener"

enum {
    START_SECONDS = 10,
    LOOK_MS = 10,
    LONGEST_COMMAND = 1024,
    LONGEST_REPLY = 1 << 20,
};

struct flag_search {
    const char *name;
    struct cell *value;
};

static struct error *note_flag(void *context, const struct named_cell *flag)
{
    const struct flag_search *search = context;
    if (flag->cell.kind == CELL_BOOL && string_equal(flag->name, search->name))
        *search->value = flag->cell;
    return NULL;
}

struct error *listener_read_flag(struct hotspot *jvm, const char *name, struct cell *value)
{
    *value = cell_unknown();
    return jvm->layout.rows
               ? error_keep_fatal(flags_each(jvm, note_flag, &(struct flag_search){name, value}))
               : NULL;
}

// This is the last of the ids that the process has in nested namespaces.
static uint64_t own_pid(uint64_t pid)
{
    AUTO_TEXT struct text ids = {0};
    process_read_status(pid, "NSpid", &ids);
    for (const char *id = text_string(&ids); *id; id = process_field_at(id, 1))
        pid = strtoull(id, NULL, 10);
    return pid;
}

static struct error *require_running(uint64_t pid)
{
    AUTO_TEXT struct text state = {0};
    if (!process_read_status(pid, "State", &state) || text_string(&state)[0] == 'Z')
        return error_create(ERROR_REFUSED, "process %" PRIu64 " has ended", pid);
    if (toupper((unsigned char)text_string(&state)[0]) == 'T')
        return error_create(ERROR_REFUSED,
                            "process %" PRIu64 " is stopped, so it cannot answer; let it run first",
                            pid);
    return NULL;
}

static bool catches_quit(uint64_t pid)
{
    AUTO_TEXT struct text mask = {0};
    return process_read_status(pid, "SigCgt", &mask) &&
           strtoull(text_string(&mask), NULL, 16) >> (SIGQUIT - 1) & 1;
}

// A program that has a JVM inside it may have put its own handler in place of the JVM's, and
// nothing outside the process can see whose it is.
static struct error *require_heeds_quit(struct hotspot *jvm)
{
    struct cell leaves_signals;
    struct module *launcher;
    TRY(listener_read_flag(jvm, "ReduceSignalUsage", &leaves_signals));
    if (leaves_signals.bits)
        return error_create(ERROR_REFUSED,
                            "the JVM has no attach socket, and with -Xrs the SIGQUIT that asks for "
                            "one would kill it; if the socket was deleted, restart the JVM");
    if (error_consume(modules_find(program_modules(jvm->program), "libjli", &launcher)))
        return error_create(ERROR_REFUSED,
                            "the JVM has no attach socket, and is inside a program that may die of "
                            "the SIGQUIT that asks for one; " LISTENER_REMEDY);
    return NULL;
}

// Without this file, the JVM answers SIGQUIT by printing its threads.
struct trigger {
    const struct jvm_user *user; // It is NULL unless coredig has made the file.
    struct text name;
};

static struct error *trigger_init(struct trigger *trigger, const struct jvm_user *user)
{
    AUTO_GUISE struct guise guise = {0};
    struct stat status;
    text_format(&trigger->name, ".attach_pid%" PRIu64, own_pid(user->pid));
    TRY(text_check(&trigger->name));
    TRY(guise_assume(&guise, user));
    const char *name = text_string(&trigger->name);
    AUTO_CLOSE int file =
        openat(user->temporary, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (file >= 0) {
        trigger->user = user;
        return NULL;
    }
    if (errno != EEXIST)
        return error_os(errno, "the JVM needs a /tmp that it can write to, for its attach socket");
    if (fstatat(user->temporary, name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
        S_ISREG(status.st_mode) && status.st_uid == user->uid)
        return NULL;
    return error_create(ERROR_REFUSED, "/tmp/%s is not a file of the JVM's user; delete it", name);
}

static void trigger_deinit(struct trigger *trigger)
{
    AUTO_GUISE struct guise guise = {0};
    if (trigger->user && !error_consume(guise_assume(&guise, trigger->user)))
        unlinkat(trigger->user->temporary, text_string(&trigger->name), 0);
    text_deinit(&trigger->name);
}

// This leaves the socket at -1 if it is not there.
static struct error *open_socket(struct listener *listener)
{
    AUTO_TEXT struct text path = {0};
    uint64_t pid = listener->user.pid;
    text_format(&path, "/tmp/.java_pid%" PRIu64, own_pid(pid));
    return error_ignore(
        process_socket_open(pid, text_string(&path), SOCKET_REMEDY, &listener->socket),
        ERROR_NOT_FOUND);
}

// A JVM that is starting first does not catch the signal, and then for a while drops it. So it is
// sent only once it is caught, and again after half of the time.
static struct error *start_listener(struct listener *listener)
{
    uint64_t pid = listener->user.pid;
    CLEANUP(trigger_deinit) struct trigger trigger = {0};
    TRY(require_heeds_quit(listener->jvm));
    TRY(trigger_init(&trigger, &listener->user));
    uint64_t deadline_ns = monotonic_ns() + START_SECONDS * NS_PER_SECOND;
    uint64_t next_signal_ns = 0;
    while (listener->socket < 0 && monotonic_ns() < deadline_ns) {
        TRY(program_check_interrupt(listener->jvm->program));
        TRY(require_running(pid));
        if (monotonic_ns() >= next_signal_ns && catches_quit(pid)) {
            if (kill((pid_t)pid, SIGQUIT) != 0)
                return error_os(errno, "cannot ask process %" PRIu64 " for its attach socket", pid);
            next_signal_ns = monotonic_ns() + START_SECONDS * NS_PER_SECOND / 2;
        }
        sleep_ns(LOOK_MS * NS_PER_MS);
        TRY(open_socket(listener));
    }
    if (listener->socket >= 0)
        return NULL;
    if (!next_signal_ns)
        return error_create(ERROR_REFUSED,
                            "the JVM has no attach socket, and would die of the SIGQUIT that asks "
                            "for one; if it is starting, try again, and else " LISTENER_REMEDY);
    return error_create(ERROR_REFUSED,
                        "the JVM did not open its attach socket in %d s; it may be stuck, which "
                        "`diagnose` would show, or its socket was deleted and it needs a restart",
                        START_SECONDS);
}

struct error *listener_init(struct listener *listener, struct hotspot *jvm)
{
    *listener = (struct listener){.jvm = jvm, .socket = -1};
    TRY(jvm_user_init(&listener->user, target_pid(jvm->target)));
    TRY(require_running(listener->user.pid));
    // Such a JVM does not clear away a socket that an earlier process of its id has left.
    struct cell is_disabled;
    TRY(listener_read_flag(jvm, "DisableAttachMechanism", &is_disabled));
    if (is_disabled.bits)
        return error_create(ERROR_UNSUPPORTED,
                            "the JVM takes no commands; restart it without "
                            "-XX:+DisableAttachMechanism, or with -XX:StartFlightRecording");
    TRY(open_socket(listener));
    return listener->socket >= 0 ? NULL : start_listener(listener);
}

void listener_deinit(struct listener *listener)
{
    close_indirect(&listener->socket);
    jvm_user_deinit(&listener->user);
}

static struct error *no_answer(const char *command)
{
    return error_create(ERROR_REFUSED,
                        "the JVM did not answer %.*s in time, and may yet carry it out; it may be "
                        "stuck, which `diagnose` would show, or busy with another tool",
                        (int)strcspn(command, " "), command);
}

// A request is the protocol's version, an operation and three arguments, each ended by a NUL.
static struct error *send_command(const struct listener *listener, const char *command,
                                  int *connection)
{
    AUTO_TEXT struct text request = {0};
    AUTO_GUISE struct guise guise = {0};
    if (strlen(command) > LONGEST_COMMAND)
        return error_create(ERROR_USAGE,
                            "a command for the JVM may have %d bytes at most; put the settings in "
                            "a .jfc file",
                            LONGEST_COMMAND);
    text_format(&request, "1%cjcmd%c%s%c%c%c", 0, 0, command, 0, 0, 0);
    TRY(text_check(&request));
    TRY(guise_assume(&guise, &listener->user));
    AUTO_ERROR struct error *error =
        process_socket_connect(listener->user.pid, listener->socket, SOCKET_REMEDY, connection);
    if (error && error->os_error == ECONNREFUSED)
        return error_create(ERROR_REFUSED,
                            "nothing listens at the JVM's /tmp/.java_pid%" PRIu64 ", which an "
                            "earlier process has left; delete that file",
                            own_pid(listener->user.pid));
    if (error)
        return error->os_error == EAGAIN ? no_answer(command) : TAKE(error);
    // A new connection has room for the longest request.
    if (send(*connection, request.data, request.length, MSG_NOSIGNAL) != (ssize_t)request.length)
        return error_os(errno, "cannot write to the JVM's attach socket");
    return NULL;
}

static struct error *receive(const struct listener *listener, const char *command, int connection,
                             uint64_t deadline_ns, struct text *answer)
{
    for (;;) {
        char buffer[4 * KIB];
        TRY(program_check_interrupt(listener->jvm->program));
        poll(&(struct pollfd){.fd = connection, .events = POLLIN}, 1, LOOK_MS);
        ssize_t got = read(connection, buffer, sizeof(buffer));
        if (got > 0)
            text_append_bytes(answer, buffer, (size_t)got);
        else if (got == 0 || (errno != EAGAIN && errno != EINTR))
            return text_check(answer);
        if (answer->length > LONGEST_REPLY)
            return error_create(ERROR_CORRUPT, "the answer at the attach socket is not a JVM's");
        if (monotonic_ns() > deadline_ns)
            return no_answer(command);
    }
}

// An answer is a status on a line of its own, and then the text.
struct error *listener_call(const struct listener *listener, const char *command,
                            unsigned patience_seconds, struct text *reply)
{
    AUTO_CLOSE int connection = -1;
    AUTO_TEXT struct text answer = {0};
    TRY(send_command(listener, command, &connection));
    TRY(receive(listener, command, connection, monotonic_ns() + patience_seconds * NS_PER_SECOND,
                &answer));
    while (answer.length > 0 && isspace((unsigned char)answer.data[answer.length - 1]))
        text_truncate(&answer, answer.length - 1);
    char *text;
    long status = strtol(text_string(&answer), &text, 10);
    if (text == text_string(&answer))
        return error_create(ERROR_REFUSED, "the JVM closed its attach socket without an answer; it "
                                           "may be ending");
    text += strspn(text, "\n");
    if (status != 0)
        return error_create(ERROR_UNSUPPORTED, "the JVM refused %.*s: %.*s",
                            (int)strcspn(command, " "), command, (int)strcspn(text, "\n"), text);
    text_append(reply, text);
    return text_check(reply);
}
