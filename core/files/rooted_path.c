#include "core/files/rooted_path.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>

#include "core/files/mapped_file.h"

enum {
    MOST_LINKS = 40 // The kernel follows as many.
};

void rooted_path_resolve(struct text *text, const char *root, const char *path)
{
    size_t start = text->length;
    text_append(text, root);
    size_t top = text->length;
    AUTO_TEXT struct text left = {0};
    text_append(&left, path);
    unsigned links = 0;
    for (size_t at = 0; at < left.length && !text->exhausted && !left.exhausted;) {
        const char *name = left.data + at;
        size_t length = strcspn(name, "/");
        size_t folder = text->length;
        at += length + (name[length] == '/');
        if (length == strlen("..") && string_starts_with(name, "..")) {
            const char *slash = memrchr(text_string(text) + top, '/', folder - top);
            text_truncate(text, slash ? (size_t)(slash - text->data) : top);
        }
        if (length <= strlen("..") && strspn(name, ".") >= length)
            continue;
        text_format(text, "/%.*s", (int)length, name);
        char link[PATH_MAX] = {0};
        if (readlink(text_string(text) + start, link, sizeof(link) - 1) <= 0)
            continue;
        // The root itself is a folder, which nobody can open as a file.
        links++;
        text_truncate(text, link[0] == '/' || links > MOST_LINKS ? top : folder);
        if (links > MOST_LINKS)
            return;
        AUTO_TEXT struct text before = left;
        left = (struct text){0};
        text_format(&left, "%s/%s", link, before.data + at);
        at = 0;
    }
    text->exhausted |= left.exhausted;
}

// Linux has had openat2 since 5.6, but the headers of the oldest systems that can build coredig
// lack it.
static int open_in_root(int root, const char *path, int flags)
{
    enum {
        OPENAT2 = 437,
        IN_ROOT = 0x10,
    };
    struct {
        uint64_t flags;
        uint64_t mode;
        uint64_t resolve;
    } how = {.flags = (unsigned)(flags | O_CLOEXEC), .resolve = IN_ROOT};
    return (int)syscall(OPENAT2, root, path, &how, sizeof(how));
}

struct error *rooted_path_open(const char *root, const char *path, int *descriptor)
{
    if (!root || !*root)
        return file_open_regular(path, descriptor);
    AUTO_CLOSE int folder = open(root, O_PATH | O_DIRECTORY | O_CLOEXEC);
    AUTO_CLOSE int found = folder < 0 ? -1 : open_in_root(folder, path, O_PATH);
    // A container's filter may forbid the call, and a rename anywhere may make it give up.
    if (found < 0 && (errno == ENOSYS || errno == EPERM || errno == EAGAIN)) {
        AUTO_TEXT struct text resolved = {0};
        rooted_path_resolve(&resolved, root, path);
        TRY(text_check(&resolved));
        return file_open_regular(resolved.data, descriptor);
    }
    if (found < 0)
        return error_os(errno, "cannot open %s%s", root, path);
    struct stat status;
    if (fstat(found, &status) != 0 || !S_ISREG(status.st_mode))
        return error_create(ERROR_USAGE, "%s%s is not a regular file", root, path);
    *descriptor = open_in_root(folder, path, O_RDONLY | O_NONBLOCK | O_NOCTTY);
    return *descriptor < 0 ? error_os(errno, "cannot open %s%s", root, path) : NULL;
}
