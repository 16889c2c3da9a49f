#include "core/base/new_file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "core/base/text.h"

#define OWNER_ONLY (S_IRUSR | S_IWUSR)

static struct error *name_temporary(struct new_file *file)
{
    if (asprintf(&file->temporary, "%s.%d.part", file->path, getpid()) >= 0)
        return NULL;
    file->temporary = NULL;
    return error_no_memory();
}

// A file without a name vanishes even if coredig is killed; not every file system can make one.
static struct error *create(struct new_file *file, int *descriptor)
{
    size_t length = (size_t)(path_basename(file->path) - file->path);
    AUTO_FREE char *folder = ALLOCATED(length ? strndup(file->path, length) : strdup("."));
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
    struct stat status;
    int descriptor;
    if (stat(path, &status) == 0 && (!S_ISREG(status.st_mode) || starts_with(path, "/dev/std")))
        descriptor = open(path, O_WRONLY | O_APPEND | O_CLOEXEC | O_NOCTTY);
    else
        TRY(create(file, &descriptor));
    if (descriptor < 0)
        return error_os(errno, "cannot write %s", path);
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
    if (linkat(AT_FDCWD, link, AT_FDCWD, file->path, AT_SYMLINK_FOLLOW) == 0)
        return NULL;
    TRY(name_temporary(file));
    if (linkat(AT_FDCWD, link, AT_FDCWD, file->temporary, AT_SYMLINK_FOLLOW) != 0)
        return error_os(errno, "cannot write %s", file->path);
    return NULL;
}

struct error *new_file_commit(struct new_file *file)
{
    if (fflush(file->stream) != 0)
        return error_os(errno, "cannot write %s", file->path);
    // A write that failed has left a gap, even if later ones succeeded.
    if (ferror(file->stream))
        return error_create(ERROR_OS, "cannot write all of %s; check the free disk space",
                            file->path);
    if (file->unnamed)
        TRY(give_name(file));
    if (fclose(TAKE(file->stream)) != 0 ||
        (file->temporary && rename(file->temporary, file->path) != 0))
        return error_os(errno, "cannot write %s", file->path);
    free(TAKE(file->temporary));
    return NULL;
}

void new_file_deinit(struct new_file *file)
{
    if (file->stream)
        fclose(file->stream);
    if (file->temporary)
        unlink(file->temporary);
    free(file->temporary);
    *file = (struct new_file){0};
}
