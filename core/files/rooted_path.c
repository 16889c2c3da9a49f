#include "core/files/rooted_path.h"

#include <limits.h>

enum {
    MOST_LINKS = 40 // as for the kernel
};

void text_append_rooted(struct text *text, const char *root, const char *path)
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
        if (length == strlen("..") && starts_with(name, "..")) {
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
