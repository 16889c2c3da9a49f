#include "core/files/new_file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "core/base/text.h"

#define OWNER_ONLY (S_IRUSR | S_IWUSR)

enum {
    MOST_LINKS = 40 // The kernel follows as many.
};

// The result ends in a slash, so that a name can follow it.
static char *folder_of(const char *path)
{
    size_t length = (size_t)(path_basename(path) - path);
    return length ? strndup(path, length) : strdup("./");
}

// In a folder such as /tmp, another user could point a link at any file that coredig may write.
// This is the rule of the kernel's fs.protected_symlinks.
static bool is_planted(const struct stat *link, const char *folder)
{
    struct stat parent;
    return link->st_uid != geteuid() && stat(folder, &parent) == 0 && (parent.st_mode & S_ISVTX) &&
           (parent.st_mode & S_IWOTH) && parent.st_uid != link->st_uid;
}

// A link in /proc stands for an open descriptor, and is not followed.
static struct error *follow_links(const char *path, char **place, bool *is_descriptor)
{
    *place = ALLOCATED(strdup(path));
    *is_descriptor = false;
    struct stat link;
    for (unsigned count = 0; lstat(*place, &link) == 0 && S_ISLNK(link.st_mode); count++) {
        AUTO_FREE char *folder = ALLOCATED(folder_of(*place));
        struct statfs system;
        *is_descriptor = statfs(folder, &system) == 0 && system.f_type == PROC_SUPER_MAGIC;
        if (*is_descriptor)
            break;
        if (is_planted(&link, folder))
            return error_create(ERROR_REFUSED,
                                "%s is another user's link in a shared folder; name another file",
                                *place);
        char pointee[PATH_MAX] = {0};
        if (count == MOST_LINKS || readlink(*place, pointee, sizeof(pointee) - 1) < 0)
            return error_os(count == MOST_LINKS ? ELOOP : errno, "cannot write %s", path);
        free(TAKE(*place));
        if (asprintf(place, "%s%s", pointee[0] == '/' ? "" : folder, pointee) < 0) {
            *place = NULL;
            return error_no_memory();
        }
    }
    return NULL;
}

bool path_is_stream(const char *path)
{
    AUTO_FREE char *place = NULL;
    bool is_descriptor = false;
    struct stat status;
    if (error_consume(follow_links(path, &place, &is_descriptor)))
        return false;
    return is_descriptor ||
           (stat(place, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode));
}

static struct error *name_temporary(struct new_file *file)
{
    if (asprintf(&file->temporary, "%s.%d.part", file->place, getpid()) >= 0)
        return NULL;
    file->temporary = NULL;
    return error_no_memory();
}

// A file without a name vanishes even if coredig is killed; not every file system can make one.
static struct error *create(struct new_file *file, int *descriptor)
{
    AUTO_FREE char *folder = ALLOCATED(folder_of(file->place));
    *descriptor = access("/proc/self/fd", F_OK) == 0
                      ? open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, OWNER_ONLY)
                      : -1;
    file->unnamed = *descriptor >= 0;
    if (file->unnamed)
        return NULL;
    TRY(name_temporary(file));
    *descriptor = open(file->temporary, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, OWNER_ONLY);
    if (*descriptor >= 0)
        return NULL;
    struct error *error = error_os(errno, "cannot write %s", file->path);
    free(TAKE(file->temporary));
    return error;
}

struct error *new_file_init(struct new_file *file, const char *path)
{
    *file = (struct new_file){.path = path};
    bool is_descriptor;
    struct stat status;
    int descriptor;
    TRY(follow_links(path, &file->place, &is_descriptor));
    if (lstat(file->place, &status) == 0 && !S_ISREG(status.st_mode))
        return error_os(S_ISDIR(status.st_mode) ? EISDIR : EEXIST, "cannot write %s", path);
    TRY(create(file, &descriptor));
    file->stream = fdopen(descriptor, "w");
    if (!file->stream)
        close(descriptor);
    return file->stream ? NULL : error_no_memory();
}

// A link cannot replace a file, so then the finished file has a temporary name for a moment.
static struct error *give_name(struct new_file *file)
{
    char link[64];
    snprintf(link, sizeof(link), "/proc/self/fd/%d", fileno(file->stream));
    if (linkat(AT_FDCWD, link, AT_FDCWD, file->place, AT_SYMLINK_FOLLOW) == 0)
        return NULL;
    TRY(name_temporary(file));
    if (linkat(AT_FDCWD, link, AT_FDCWD, file->temporary, AT_SYMLINK_FOLLOW) != 0)
        return error_os(errno, "cannot write %s", file->path);
    return NULL;
}

struct error *new_file_sync(struct new_file *file)
{
    if (fflush(file->stream) != 0)
        return error_os(errno, "cannot write %s", file->path);
    // A write that failed has left a gap, even if later ones succeeded.
    if (ferror(file->stream))
        return error_create(ERROR_OS, "cannot write all of %s; check the free disk space",
                            file->path);
    // EINVAL is the answer of a file system that has nothing to sync to.
    if (fsync(fileno(file->stream)) != 0 && errno != EINVAL)
        return error_os(errno, "cannot write %s", file->path);
    return NULL;
}

// The file is whole either way, so a folder that cannot be read or synced is no failure.
static void sync_folder(const struct new_file *file)
{
    AUTO_FREE char *path = folder_of(file->place);
    AUTO_CLOSE int folder = path ? open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    if (folder >= 0)
        fsync(folder);
}

struct error *new_file_commit(struct new_file *file)
{
    TRY(new_file_sync(file));
    if (file->unnamed)
        TRY(give_name(file));
    if (fclose(TAKE(file->stream)) != 0 ||
        (file->temporary && rename(file->temporary, file->place) != 0))
        return error_os(errno, "cannot write %s", file->path);
    free(TAKE(file->temporary));
    sync_folder(file);
    return NULL;
}

void new_file_deinit(struct new_file *file)
{
    if (file->stream)
        fclose(file->stream);
    if (file->temporary)
        unlink(file->temporary);
    free(file->temporary);
    free(file->place);
    *file = (struct new_file){0};
}
