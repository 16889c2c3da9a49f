#include "core/files/text_file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "core/base/unicode.h"

static bool begins(struct bytes bytes, const char *mark)
{
    return bytes_start_with(bytes, (struct bytes){(const uint8_t *)mark, strlen(mark)});
}

bool text_file_is_utf16(struct bytes start)
{
    return start.size >= 2 && (begins(start, "\xff\xfe") || begins(start, "\xfe\xff") ||
                               !start.data[0] != !start.data[1]);
}

// iconv is of no use here: it loads UTF-16 from a module, which the static build cannot do.
static struct error *convert_utf16(struct bytes original, struct text *text)
{
    size_t count = original.size / sizeof(uint16_t);
    AUTO_FREE uint16_t *units = ALLOCATED(calloc(count + 1, sizeof(*units)));
    if (!original.data[0] || begins(original, "\xfe\xff"))
        swab(original.data, units, (ssize_t)(count * sizeof(*units)));
    else
        memcpy(units, original.data, count * sizeof(*units));
    for (size_t i = 0; i < count;) {
        uint32_t character;
        i += utf16_next(units + i, count - i, &character);
        if (character)
            text_append_utf8(text, character);
        else
            text_append_char(text, '\0');
    }
    return text_check(text);
}

struct error *text_file_decode(struct bytes contents, struct text *text)
{
    static const char mark[] = "\xef\xbb\xbf";
    AUTO_TEXT struct text converted = {0};
    if (text_file_is_utf16(contents)) {
        TRY(convert_utf16(contents, &converted));
        contents = text_bytes(&converted);
    }
    if (begins(contents, mark))
        contents = bytes_slice(contents, strlen(mark), SIZE_MAX);
    while (contents.size > 0) {
        const uint8_t *end = memchr(contents.data, '\r', contents.size);
        size_t length = end ? (size_t)(end - contents.data) : contents.size;
        text_append_bytes(text, contents.data, length);
        contents = bytes_slice(contents, length + 1, SIZE_MAX);
        if (end && !begins(contents, "\n"))
            text_append_char(text, '\n');
    }
    return text_check(text);
}

static struct error *read_all(const char *path, uint64_t limit, struct text *contents)
{
    struct stat status;
    AUTO_CLOSE int file = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (file < 0 || fstat(file, &status) != 0)
        return error_os(errno, "cannot open %s", path);
    while (max_u64((uint64_t)status.st_size, contents->length) <= limit) {
        char block[64 * KIB];
        ssize_t size = read(file, block, sizeof(block));
        if (size <= 0)
            return size < 0 ? error_os(errno, "cannot read %s", path) : text_check(contents);
        text_append_bytes(contents, block, (size_t)size);
        TRY(text_check(contents));
    }
    return error_create(ERROR_USAGE, "%s has more than %u MiB, which is the limit for such a file",
                        path, (unsigned)(limit / MIB));
}

struct error *text_file_read(const char *path, uint64_t limit, struct text *text)
{
    AUTO_TEXT struct text contents = {0};
    TRY(read_all(path, limit, &contents));
    TRY(text_file_decode(text_bytes(&contents), text));
    return strlen(text_string(text)) == text->length
               ? NULL
               : error_create(ERROR_USAGE, "%s is not text; if it is compressed, unpack it", path);
}
