// Writes and reads folded stacks, the text that flame graphs are made from.

#include <inttypes.h>

#include "core/base/unicode.h"
#include "core/profile/formats.h"

static void append_name(struct text *text, const char *name)
{
    size_t start = text->length;
    text_append_escaped_string(text, name, 0);
    for (char *at = text->data + start; text->data && (at = strchr(at, ';'));)
        *at = ':';
}

void profile_append_folded(const struct profile *profile, struct text *text)
{
    AUTO_VECTOR VECTOR(uint32_t) frames = {0};
    for (uint32_t leaf = 0; leaf < profile->nodes.count; leaf++) {
        uint64_t weight = profile->nodes.items[leaf].self;
        for (uint32_t at = leaf; weight && at != PROFILE_TOP; at = profile->nodes.items[at].parent)
            text->exhausted |= failed(vector_push(&frames, profile->nodes.items[at].frame));
        while (frames.count > 0) {
            append_name(text, profile->frames.items[frames.items[--frames.count]]->name);
            text_append_char(text, frames.count ? ';' : ' ');
        }
        if (weight)
            text_format(text, "%" PRIu64 "\n", weight);
    }
}

static struct error *read_line(struct profile *profile, char *line)
{
    char *digits = strrchr(line, ' ');
    char *end = NULL;
    uint64_t weight = digits && digits[1] != '-' ? strtoull(digits + 1, &end, 10) : 0;
    if (!end || end == digits + 1 || end[strspn(end, "\r")])
        return error_create(
            ERROR_USAGE,
            "it is no stack with a weight; give a file that `profile --output FILE.folded` wrote");
    *digits = '\0';
    uint32_t node = PROFILE_TOP;
    for (const char *name; (name = strsep(&line, ";"));)
        TRY(profile_descend(profile, name, FRAME_NATIVE, &node));
    profile->nodes.items[node].self += weight;
    return NULL;
}

struct error *profile_read_folded(struct profile *profile, struct bytes contents)
{
    AUTO_TEXT struct text copy = {0};
    text_append_bytes(&copy, contents.data, contents.size);
    TRY(text_check(&copy));
    char *rest = copy.data;
    size_t number = 1;
    for (char *line; (line = strsep(&rest, "\n")); number++) {
        if (line[strspn(line, "\r")])
            TRY(error_wrap(read_line(profile, line), "line %zu", number));
    }
    return NULL;
}
