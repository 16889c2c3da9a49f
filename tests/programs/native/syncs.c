// A library to preload, which tells on standard error when a program syncs or names a file.
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

int fsync(int descriptor)
{
    struct stat status;
    fstat(descriptor, &status);
    dprintf(STDERR_FILENO, "fsync %s\n", S_ISDIR(status.st_mode) ? "folder" : "file");
    return (int)syscall(SYS_fsync, descriptor);
}

int linkat(int old_folder, const char *old_name, int new_folder, const char *new_name, int flags)
{
    dprintf(STDERR_FILENO, "linkat\n");
    return (int)syscall(SYS_linkat, old_folder, old_name, new_folder, new_name, flags);
}
