#include "runtimes/dotnet/eventpipe/socket_file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>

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

// This gives the field at that position in a line of fields with blanks between them.
static const char *field_at(const char *line, unsigned position)
{
    for (; position > 0; position--) {
        line += strcspn(line, " \t");
        line += strspn(line, " \t");
    }
    return line;
}

static struct error *find_path(uint64_t pid, struct text *path)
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
        const char *bound = field_at(line, PATH);
        if (string_starts_with(path_basename(bound), "dotnet-diagnostic-") &&
            (strtoull(field_at(line, FLAGS), NULL, 16) & ACCEPTS_CONNECTIONS) &&
            has_socket(pid, strtoull(field_at(line, INODE), NULL, 10))) {
            text_append_bytes(path, bound, strcspn(bound, "\n"));
            return text_check(path);
        }
    }
    return error_create(ERROR_UNSUPPORTED,
                        "process %" PRIu64 " has no diagnostic socket; start it without "
                        "DOTNET_EnableDiagnostics=0 or DOTNET_EnableDiagnostics_IPC=0, and with a "
                        "TMPDIR that it can write to",
                        pid);
}

// The last of the four ids is the one that the process's files get.
static bool is_users(uint64_t pid, uid_t owner)
{
    CLEANUP(close_file) FILE *status = open_listing(pid, "status");
    AUTO_FREE char *line = NULL;
    for (size_t capacity = 0; status && getline(&line, &capacity, status) > 0;) {
        if (string_starts_with(line, "Uid:"))
            return strtoull(field_at(line, 4), NULL, 10) == owner;
    }
    return false;
}

// No link leads out of the process's root, where the kernel can see to that.
static int open_as_process(uint64_t pid, const char *path)
{
    AUTO_TEXT struct text base = {0};
    text_format(&base, "/proc/%" PRIu64 "/%s", pid, *path == '/' ? "root" : "cwd");
    AUTO_CLOSE int folder = open(text_string(&base), O_PATH | O_CLOEXEC);
    struct open_how how = {.flags = O_PATH | O_NOFOLLOW | O_CLOEXEC,
                           .resolve = *path == '/' ? RESOLVE_IN_ROOT : RESOLVE_NO_SYMLINKS};
    if (folder < 0)
        return -1;
    int file = (int)syscall(SYS_openat2, folder, path, &how, sizeof(how));
    return file >= 0 || (errno != ENOSYS && errno != EPERM)
               ? file
               : openat(folder, path + strspn(path, "/"), (int)how.flags);
}

struct error *socket_file_open(uint64_t pid, int *file)
{
    AUTO_TEXT struct text path = {0};
    struct stat status;
    TRY(find_path(pid, &path));
    AUTO_CLOSE int found = open_as_process(pid, text_string(&path));
    if (found < 0 && errno == ENOENT)
        return error_create(ERROR_NOT_FOUND,
                            "the diagnostic socket %s has been deleted; only a restart of the "
                            "process makes a new one",
                            text_string(&path));
    if (found < 0 || fstat(found, &status) != 0)
        return error_os(errno, "cannot open the diagnostic socket %s", text_string(&path));
    if (!S_ISSOCK(status.st_mode) || !is_users(pid, status.st_uid))
        return error_create(ERROR_REFUSED,
                            "%s is not a socket that the process's user owns, so coredig does not "
                            "trust it; restart the process with a TMPDIR of its own",
                            text_string(&path));
    *file = found;
    found = -1;
    return NULL;
}
