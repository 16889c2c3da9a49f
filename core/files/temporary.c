#include "core/files/temporary.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

#include "core/base/text.h"

const char *temporary_folder(void)
{
    const char *given = getenv("TMPDIR");
    if (given && *given)
        return given;
    if (access("/var/tmp", W_OK) == 0)
        return "/var/tmp";
    return access("/tmp", W_OK) == 0 ? "/tmp" : ".";
}

int temporary_file_open(void)
{
    int file = open(temporary_folder(), O_TMPFILE | O_EXCL | O_RDWR | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (file >= 0)
        return file;
    // Not every file system can make a file that never had a name.
    char path[PATH_MAX];
    snprintf(path, sizeof(path), "%s/coredig-XXXXXX", temporary_folder());
    file = mkostemp(path, O_CLOEXEC);
    if (file >= 0)
        unlink(path);
    return file;
}

bool temporary_file_write(int file, uint64_t offset, struct bytes bytes)
{
    struct bytes run;
    for (size_t at = 0; (run = bytes_next_used(bytes, at, SMALLEST_PAGE)).size > 0;) {
        at = (size_t)(run.data - bytes.data);
        ssize_t written = pwrite(file, run.data, run.size, (off_t)(offset + at));
        if (written < 0)
            return false;
        at += (size_t)written;
    }
    return true;
}

struct error *private_folder_open(const char *parent, bool makes, int *folder)
{
    AUTO_TEXT struct text path = {0};
    struct stat status;
    text_format(&path, "%s/coredig-%u", parent, geteuid());
    if (makes && mkdir(text_string(&path), S_IRWXU) != 0 && errno != EEXIST)
        return error_os(errno, "cannot make %s", text_string(&path));
    *folder = open(text_string(&path), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (*folder < 0 && errno == ENOENT)
        return error_create(ERROR_NOT_FOUND, "there is no %s", text_string(&path));
    if (*folder < 0 || fstat(*folder, &status) != 0 || status.st_uid != geteuid() ||
        status.st_mode & (S_IRWXG | S_IRWXO))
        return error_create(ERROR_REFUSED, "%s is not a folder of yours alone", text_string(&path));
    return NULL;
}
