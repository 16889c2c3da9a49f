#include "core/profile/sampler/profile_socket.h"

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
#include "core/profile/sampler/transfer.h"
#include "core/target/linux/procfs.h"

// A request is one of these bytes.
enum {
    ASK_FOR_SUMMARY = 's',
    ASK_FOR_STACKS = 'd',
    ASK_TO_STOP = 'q',
};

enum {
    LOOK_MS = 100,
    PATIENCE_SECONDS = 5, // The profile waits so long for a client that neither asks nor reads.
    BACKLOG = 16,
};

static struct error *open_folder(struct profile_socket *socket, bool makes)
{
    AUTO_TEXT struct text path = {0};
    struct stat status;
    text_format(&path, "%s/coredig-%u", temporary_folder(), geteuid());
    if (makes && mkdir(text_string(&path), S_IRWXU) != 0 && errno != EEXIST)
        return error_os(errno, "cannot make %s; set TMPDIR to a folder that can be written",
                        text_string(&path));
    socket->folder = open(text_string(&path), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (socket->folder < 0 && errno == ENOENT)
        return error_create(ERROR_NOT_FOUND, "there is no %s", text_string(&path));
    if (socket->folder < 0 || fstat(socket->folder, &status) != 0 || status.st_uid != geteuid() ||
        status.st_mode & (S_IRWXG | S_IRWXO))
        return error_create(ERROR_REFUSED,
                            "%s is not a folder of yours alone; remove it, or set TMPDIR",
                            text_string(&path));
    return NULL;
}

// The name has the process's start in it, since its id may be used again.
static struct error *socket_init(struct profile_socket *result, uint64_t pid, bool makes,
                                 struct sockaddr_un *address)
{
    *result = (struct profile_socket){.folder = -1, .descriptor = -1};
    snprintf(result->name, sizeof(result->name), "profile-%" PRIu64 "-%" PRIu64, pid,
             procfs_read_start_time(pid) / NS_PER_MS);
    TRY(open_folder(result, makes));
    // This path leads to the folder that was checked, and is short enough for any TMPDIR.
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    snprintf(address->sun_path, sizeof(address->sun_path), "/proc/self/fd/%d/%s", result->folder,
             result->name);
    result->descriptor = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    return result->descriptor < 0 ? error_os(errno, "cannot make a socket") : NULL;
}

void profile_socket_remove(const struct profile_socket *socket)
{
    unlinkat(socket->folder, socket->name, 0);
}

void profile_socket_deinit(struct profile_socket *socket)
{
    close_indirect(&socket->descriptor);
    close_indirect(&socket->folder);
}

// A socket that takes no connection was left by a profile that was killed.
static struct error *claim(struct profile_socket *socket, const struct sockaddr_un *address)
{
    if (connect(socket->descriptor, address, sizeof(*address)) == 0)
        return error_create(ERROR_USAGE,
                            "this process has a detached profile already; `profile stop` ends it");
    profile_socket_remove(socket);
    if (bind(socket->descriptor, address, sizeof(*address)) != 0 ||
        fchmodat(socket->folder, socket->name, S_IRUSR | S_IWUSR, 0) != 0 ||
        listen(socket->descriptor, BACKLOG) != 0)
        return error_os(errno, "cannot make a socket in %s", temporary_folder());
    return NULL;
}

struct error *profile_socket_listen(struct profile_socket *socket, uint64_t pid)
{
    struct sockaddr_un address;
    TRY(socket_init(socket, pid, true, &address));
    flock(socket->folder, LOCK_EX);
    struct error *error = claim(socket, &address);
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

static void answer(int connection, struct sampler *sampler, bool wants_stacks)
{
    AUTO_SAMPLING struct sampling sampling = {0};
    AUTO_ERROR struct error *error = sampler_read(sampler, wants_stacks, NULL, &sampling);
    AUTO_TEXT struct text message = {0};
    transfer_append(&message, &sampling, wants_stacks, error);
    ssize_t sent = 1;
    for (size_t done = 0; done < message.length && sent > 0; done += (size_t)sent)
        sent = send(connection, message.data + done, message.length - done, MSG_NOSIGNAL);
}

void profile_socket_serve(const struct profile_socket *socket, struct sampler *sampler, int *asker)
{
    const struct timeval patience = {.tv_sec = PATIENCE_SECONDS};
    char request;
    *asker = -1;
    if (poll(&(struct pollfd){.fd = socket->descriptor, .events = POLLIN}, 1, LOOK_MS) <= 0)
        return;
    AUTO_CLOSE int connection = accept4(socket->descriptor, NULL, NULL, SOCK_CLOEXEC);
    if (connection < 0 || !peer_is_this_user(connection) ||
        setsockopt(connection, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience)) != 0 ||
        setsockopt(connection, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience)) != 0 ||
        recv(connection, &request, sizeof(request), 0) != sizeof(request))
        return;
    if (request == ASK_TO_STOP) {
        *asker = connection;
        connection = -1;
    } else {
        answer(connection, sampler, request == ASK_FOR_STACKS);
    }
}

static struct error *ask(uint64_t pid, char request, struct progress *progress, struct text *reply)
{
    CLEANUP(profile_socket_deinit) struct profile_socket socket;
    struct sockaddr_un address;
    TRY(socket_init(&socket, pid, false, &address));
    if (connect(socket.descriptor, &address, sizeof(address)) != 0 ||
        !peer_is_this_user(socket.descriptor))
        return error_create(ERROR_NOT_FOUND, "the process has no detached profile");
    if (send(socket.descriptor, &request, sizeof(request), MSG_NOSIGNAL) < 0)
        return error_os(errno, "the detached profile has ended");
    for (ssize_t size = 1; size > 0;) {
        char piece[64 * KIB];
        TRY(progress_check(progress));
        if (poll(&(struct pollfd){.fd = socket.descriptor, .events = POLLIN}, 1, LOOK_MS) <= 0)
            continue;
        size = recv(socket.descriptor, piece, sizeof(piece), 0);
        text_append_bytes(reply, piece, size > 0 ? (size_t)size : 0);
    }
    return text_check(reply);
}

struct error *detached_profile_read(uint64_t pid, bool wants_stacks, struct progress *progress,
                                    struct sampling *sampling)
{
    AUTO_TEXT struct text reply = {0};
    TRY(ask(pid, wants_stacks ? ASK_FOR_STACKS : ASK_FOR_SUMMARY, progress, &reply));
    return transfer_read(text_bytes(&reply), sampling);
}

struct error *detached_profile_stop(uint64_t pid, struct progress *progress)
{
    AUTO_TEXT struct text reply = {0};
    return ask(pid, ASK_TO_STOP, progress, &reply);
}
