#include "core/target/linux/detached_socket.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "core/files/temporary.h"
#include "core/target/linux/procfs.h"

enum {
    LOOK_MS = 100,
    PATIENCE_SECONDS = 5, // The copy waits so long for a client that neither asks nor reads.
    BACKLOG = 16,
};

static struct error *open_folder(bool makes, int *folder)
{
    struct error *error = private_folder_open(temporary_folder(), makes, folder);
    return error && error->code != ERROR_NOT_FOUND
               ? error_wrap(error, "set TMPDIR to another folder")
               : error;
}

struct error *detached_folder_open(int *folder)
{
    return open_folder(false, folder);
}

// The name has the process's start in it, since its id may be used again.
static struct error *socket_init(struct detached_socket *result, const char *command, uint64_t pid,
                                 bool makes, struct sockaddr_un *address)
{
    *result = (struct detached_socket){.folder = -1, .descriptor = -1};
    snprintf(result->name, sizeof(result->name), "%s-%" PRIu64 "-%" PRIu64, command, pid,
             procfs_read_start_time(pid) / NS_PER_MS);
    TRY(open_folder(makes, &result->folder));
    // This path leads to the folder that was checked, and is short enough for any TMPDIR.
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    snprintf(address->sun_path, sizeof(address->sun_path), "/proc/self/fd/%d/%s", result->folder,
             result->name);
    result->descriptor = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    return result->descriptor < 0 ? error_os(errno, "cannot make a socket") : NULL;
}

void detached_socket_remove(const struct detached_socket *socket)
{
    unlinkat(socket->folder, socket->name, 0);
}

void detached_socket_deinit(struct detached_socket *socket)
{
    close_indirect(&socket->descriptor);
    close_indirect(&socket->folder);
}

// A socket that takes no connection was left by a copy that was killed.
static struct error *claim(struct detached_socket *socket, const char *command,
                           const struct sockaddr_un *address)
{
    if (connect(socket->descriptor, address, sizeof(*address)) == 0)
        return error_create(ERROR_USAGE,
                            "this process has a detached %s already; `%s stop` ends it",
                            string_equal(command, "record") ? "recording" : command, command);
    detached_socket_remove(socket);
    if (bind(socket->descriptor, address, sizeof(*address)) != 0 ||
        fchmodat(socket->folder, socket->name, S_IRUSR | S_IWUSR, 0) != 0 ||
        listen(socket->descriptor, BACKLOG) != 0)
        return error_os(errno, "cannot make a socket in %s", temporary_folder());
    return NULL;
}

struct error *detached_socket_listen(struct detached_socket *socket, const char *command,
                                     uint64_t pid)
{
    struct sockaddr_un address;
    TRY(socket_init(socket, command, pid, true, &address));
    flock(socket->folder, LOCK_EX);
    struct error *error = claim(socket, command, &address);
    flock(socket->folder, LOCK_UN);
    return error;
}

static bool peer_is_this_user(int connection)
{
    struct ucred peer;
    socklen_t size = sizeof(peer);
    return getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
           peer.uid == geteuid();
}

// A request is a byte, which may bring a descriptor along.
struct envelope {
    struct msghdr message;
    struct iovec byte;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
};

static void envelope_init(struct envelope *envelope, char *request)
{
    *envelope = (struct envelope){.byte = {request, 1}};
    envelope->message = (struct msghdr){.msg_iov = &envelope->byte,
                                        .msg_iovlen = 1,
                                        .msg_control = envelope->control,
                                        .msg_controllen = sizeof(envelope->control)};
}

int detached_socket_accept(const struct detached_socket *socket, bool waits,
                           struct detached_request *request)
{
    const struct timeval patience = {.tv_sec = PATIENCE_SECONDS};
    struct envelope envelope;
    *request = (struct detached_request){.file = -1};
    envelope_init(&envelope, &request->kind);
    if (poll(&(struct pollfd){.fd = socket->descriptor, .events = POLLIN}, 1,
             waits ? LOOK_MS : 0) <= 0)
        return -1;
    int connection = accept4(socket->descriptor, NULL, NULL, SOCK_CLOEXEC);
    if (connection < 0 || !peer_is_this_user(connection) ||
        setsockopt(connection, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience)) != 0 ||
        setsockopt(connection, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience)) != 0 ||
        recvmsg(connection, &envelope.message, MSG_CMSG_CLOEXEC) != 1) {
        close_indirect(&connection);
        return -1;
    }
    const struct cmsghdr *attached = CMSG_FIRSTHDR(&envelope.message);
    if (attached && attached->cmsg_type == SCM_RIGHTS)
        memcpy(&request->file, CMSG_DATA(attached), sizeof(int));
    return connection;
}

void detached_socket_answer(int connection, struct bytes answer)
{
    ssize_t sent = 1;
    for (size_t done = 0; done < answer.size && sent > 0; done += (size_t)sent)
        sent = send(connection, answer.data + done, answer.size - done, MSG_NOSIGNAL);
}

static bool send_request(int connection, struct detached_request request)
{
    struct envelope envelope;
    envelope_init(&envelope, &request.kind);
    struct cmsghdr *attached = CMSG_FIRSTHDR(&envelope.message);
    *attached = (struct cmsghdr){CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS};
    memcpy(CMSG_DATA(attached), &request.file, sizeof(int));
    if (request.file < 0)
        envelope.message.msg_controllen = 0;
    return sendmsg(connection, &envelope.message, MSG_NOSIGNAL) == 1;
}

struct error *detached_socket_ask(const char *command, uint64_t pid,
                                  struct detached_request request, struct progress *progress,
                                  struct text *answer)
{
    CLEANUP(detached_socket_deinit) struct detached_socket socket;
    struct sockaddr_un address;
    TRY(socket_init(&socket, command, pid, false, &address));
    if (connect(socket.descriptor, &address, sizeof(address)) != 0 ||
        !peer_is_this_user(socket.descriptor))
        return error_create(ERROR_NOT_FOUND, "no `%s` is detached for the process", command);
    if (!send_request(socket.descriptor, request))
        return error_os(errno, "the detached `%s` has ended", command);
    for (ssize_t size = 1; size > 0;) {
        char piece[64 * KIB];
        TRY(progress_check(progress));
        if (poll(&(struct pollfd){.fd = socket.descriptor, .events = POLLIN}, 1, LOOK_MS) <= 0)
            continue;
        size = recv(socket.descriptor, piece, sizeof(piece), 0);
        text_append_bytes(answer, piece, size > 0 ? (size_t)size : 0);
    }
    return text_check(answer);
}
