#include "core/files/identity.h"

#include <sys/stat.h>

#include "core/base/map.h"

uint64_t file_identity(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return 0;
    struct {
        uint64_t device, inode;
        int64_t size;
        struct timespec written, changed;
    } facts = {status.st_dev, status.st_ino, status.st_size, status.st_mtim, status.st_ctim};
    return hash_bytes(&facts, sizeof(facts)) | 1;
}
