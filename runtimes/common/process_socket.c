#include "runtimes/common/process_socket.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>

enum {
    ACCEPTS_CONNECTIONS = 1 << 16, // This is a flag in net/unix.
};

static void close_file(FILE **file)
{
    if (*file)
        fclose(*file);
}

static FILE *open_listing(uint64_t pid, const char *name)
{
    AUTO_TEXT struct text path = {0};
    text_format(&path, "/proc/%" PRIu64 "/%s", pid, name);
    return fopen(text_string(&path), "re");
}

static bool has_socket(uint64_t pid, uint64_t inode)
{
    AUTO_TEXT struct text path = {0};
    text_format(&path, "/proc/%" PRIu64 "/fd", pid);
    DIR *folder = opendir(text_string(&path));
    bool is_found = false;
    char wanted[32];
    snprintf(wanted, sizeof(wanted), "socket:[%" PRIu64 "]", inode);
    for (const struct dirent *entry; folder && !is_found && (entry = readdir(folder));) {
        char link[sizeof(wanted)] = "";
        is_found = readlinkat(dirfd(folder), entry->d_name, link, sizeof(link) - 1) > 0 &&
                   string_equal(link, wanted);
    }
    if (folder)
        closedir(folder);
    return is_found;
}

const char *process_field_at(const char *line, unsigned position)
{
    for (; position > 0; position--) {
        line += strcspn(line, " \t");
        line += strspn(line, " \t");
    }
    return line;
}

struct error *process_find_listener(uint64_t pid, const char *pattern, struct text *path)
{
    enum {
        FLAGS = 3,
        INODE = 6,
        PATH = 7,
    };
    CLEANUP(close_file) FILE *sockets = open_listing(pid, "net/unix");
    AUTO_FREE char *line = NULL;
    if (!sockets)
        return error_os(errno, "cannot list the sockets of process %" PRIu64, pid);
    for (size_t capacity = 0; getline(&line, &capacity, sockets) > 0;) {
        line[strcspn(line, "\n")] = '\0';
        const char *bound = process_field_at(line, PATH);
        if (glob_match(pattern, path_basename(bound)) &&
            (strtoull(process_field_at(line, FLAGS), NULL, 16) & ACCEPTS_CONNECTIONS) &&
            has_socket(pid, strtoull(process_field_at(line, INODE), NULL, 10))) {
            text_append(path, bound);
            return text_check(path);
        }
    }
    return NULL;
}

bool process_read_status(uint64_t pid, const char *name, struct text *value)
{
    CLEANUP(close_file) FILE *status = open_listing(pid, "status");
    AUTO_FREE char *line = NULL;
    for (size_t capacity = 0; status && getline(&line, &capacity, status) > 0;) {
        if (string_starts_with(line, name) && line[strlen(name)] == ':') {
            const char *start = process_field_at(line, 1);
            text_append_bytes(value, start, strcspn(start, "\n"));
            return !value->exhausted;
        }
    }
    return false;
}

// The last of the four ids is the one that the process's files get.
static bool is_users(uint64_t pid, uid_t owner)
{
    AUTO_TEXT struct text ids = {0};
    return process_read_status(pid, "Uid", &ids) &&
           strtoull(process_field_at(text_string(&ids), 3), NULL, 10) == owner;
}

// No link leads out of the process's root, where the kernel can see to that.
int process_open_path(uint64_t pid, const char *path, int flags)
{
    AUTO_TEXT struct text base = {0};
    text_format(&base, "/proc/%" PRIu64 "/%s", pid, *path == '/' ? "root" : "cwd");
    AUTO_CLOSE int folder = open(text_string(&base), O_PATH | O_CLOEXEC);
    struct open_how how = {.flags = (unsigned)(O_PATH | O_CLOEXEC | flags),
                           .resolve = *path == '/' ? RESOLVE_IN_ROOT : RESOLVE_NO_SYMLINKS};
    if (folder < 0)
        return -1;
    int file = (int)syscall(SYS_openat2, folder, path, &how, sizeof(how));
    return file >= 0 || (errno != ENOSYS && errno != EPERM)
               ? file
               : openat(folder, path + strspn(path, "/"), (int)how.flags);
}

struct error *process_socket_open(uint64_t pid, const char *path, const char *remedy, int *file)
{
    struct stat status;
    AUTO_CLOSE int found = process_open_path(pid, path, O_NOFOLLOW);
    if (found < 0 && errno == ENOENT)
        return error_create(ERROR_NOT_FOUND, "the socket %s is not there", path);
    if (found < 0 || fstat(found, &status) != 0)
        return error_os(errno, "cannot open the socket %s", path);
    if (!S_ISSOCK(status.st_mode) || !is_users(pid, status.st_uid))
        return error_create(ERROR_REFUSED,
                            "%s is not a socket that the process's user owns, so coredig does not "
                            "trust it; %s",
                            path, remedy);
    *file = found;
    found = -1;
    return NULL;
}

// The path through the descriptor is short, and cannot be changed between the check and its use.
struct error *process_socket_connect(uint64_t pid, int file, const char *remedy, int *connection)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    struct ucred peer;
    snprintf(address.sun_path, sizeof(address.sun_path), "/proc/self/fd/%d", file);
    AUTO_CLOSE int opened = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (opened < 0 || connect(opened, (struct sockaddr *)&address, sizeof(address)) != 0)
        return error_os(errno, "cannot connect to the process's socket");
    if (getsockopt(opened, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof(peer)}) != 0 ||
        (uint64_t)peer.pid != pid)
        return error_create(ERROR_REFUSED,
                            "another process listens at the process's socket, so coredig does not "
                            "trust it; %s",
                            remedy);
    *connection = opened;
    opened = -1;
    return NULL;
}
