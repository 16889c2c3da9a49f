#include "repl/render/prose.h"

#include "core/base/unicode.h"
#include "repl/render/cell_text.h"

// A word that is longer than a line is broken after one of these, if it has any.
#define JOINTS "./<,:;"

enum {
    // However deep an indent is, a line has room for this many columns.
    NARROWEST_LINE = 20
};

static const char *find_line_end(const char *line, size_t width)
{
    const char *space = NULL;
    const char *joint = NULL;
    const char *first_word = line + strspn(line, " ");
    const char *next = line;
    for (size_t used = 0; *next;) {
        const char *here = next;
        if (*here == ' ' && here > first_word && here[-1] != ' ')
            space = here;
        used += step_over_character(&next);
        if (used > width && here > line)
            return space ? space : joint ? joint : here;
        if (strchr(JOINTS, *here) && used > width / 2)
            joint = next;
    }
    return next;
}

void text_append_line_of(struct text *text, const char **rest, size_t width)
{
    const char *end = find_line_end(*rest, width);
    text_append_bytes(text, *rest, (size_t)(end - *rest));
    *rest = end + strspn(end, " ");
}

void text_append_wrapped(struct text *text, const char *prose, size_t start, size_t indent,
                         size_t width)
{
    if (width == 0) {
        text_append_inert(text, prose);
        return;
    }
    AUTO_TEXT struct text inert = {0};
    text_append_inert(&inert, prose);
    text->exhausted |= inert.exhausted;
    const char *rest = text_string(&inert);
    for (size_t column = start;; column = indent) {
        text_append_line_of(text, &rest, max_u64(width, column + NARROWEST_LINE) - column);
        if (!*rest)
            return;
        text_append_char(text, '\n');
        text_repeat(text, ' ', indent);
    }
}
