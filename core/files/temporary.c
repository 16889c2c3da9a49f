#include "core/files/temporary.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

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
