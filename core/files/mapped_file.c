#include "core/files/mapped_file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

static struct error *require_regular(const struct stat *status, const char *path)
{
    if (S_ISREG(status->st_mode))
        return NULL;
    const char *kind = S_ISDIR(status->st_mode) ? "a folder" : "a pipe or a device";
    return error_create(ERROR_USAGE, "%s is %s; give a regular file", path, kind);
}

struct error *file_open_regular(const char *path, int *result)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return error_os(errno, "cannot open %s", path);
    TRY(require_regular(&status, path));
    *result = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    return *result < 0 ? error_os(errno, "cannot open %s", path) : NULL;
}

struct error *mapped_file_init(struct mapped_file *file, const char *path)
{
    *file = (struct mapped_file){0};
    AUTO_CLOSE int descriptor = -1;
    TRY(file_open_regular(path, &descriptor));
    return mapped_file_init_from(file, descriptor, path);
}

struct error *mapped_file_init_from(struct mapped_file *file, int descriptor, const char *path)
{
    *file = (struct mapped_file){0};
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return error_os(errno, "cannot open %s", path);
    if (status.st_size == 0)
        return NULL;

    size_t size = (size_t)status.st_size;
    void *data = mmap(NULL, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (data == MAP_FAILED)
        return error_os(errno, "cannot map %s", path);
    file->bytes = (struct bytes){data, size};
    return NULL;
}

void mapped_file_deinit(struct mapped_file *file)
{
    if (file->bytes.data)
        munmap((void *)file->bytes.data, file->bytes.size);
    *file = (struct mapped_file){0};
}
