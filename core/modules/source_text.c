#include "core/modules/source_text.h"

#include "core/target/system.h"

enum {
    LONGEST_LINE = 400,
    TAB_WIDTH = 4,
};

struct bytes source_find(struct modules *modules, const char *path)
{
    struct bytes source;
    if (!path ||
        error_consume(modules_find_data_file(modules, &(struct mapping){.path = path}, &source)))
        return (struct bytes){0};
    return source;
}

struct bytes source_find_for(struct modules *modules, const char *path, const char *function)
{
    AUTO_TEXT struct text packaged = {0};
    if (!path || !function || strchr(path, '/'))
        return source_find(modules, path);
    // The last two parts of the name are the class and the method.
    for (const char *part = function, *dot; (dot = strchr(part, '.')) && strchr(dot + 1, '.');
         part = dot + 1)
        text_format(&packaged, "%.*s/", (int)(dot - part), part);
    text_append(&packaged, path);
    return source_find(modules, text_string(&packaged));
}

bool source_append_line(struct bytes source, unsigned line, struct text *text)
{
    for (; line > 1 && source.size > 0; line--) {
        const uint8_t *end = memchr(source.data, '\n', source.size);
        source = bytes_slice(source, end ? (size_t)(end - source.data) + 1 : source.size, SIZE_MAX);
    }
    for (size_t i = 0; i < min_u64(source.size, LONGEST_LINE); i++) {
        char next = (char)source.data[i];
        if (next == '\n' || next == '\r' || next == '\0')
            break;
        if (next == '\t')
            text_repeat(text, ' ', TAB_WIDTH);
        else
            text_append_char(text, next);
    }
    return line == 1 && source.size > 0;
}

// Windows takes either kind of slash.
const char *source_base_name(const char *path)
{
    return system_windows.base_name(path);
}
