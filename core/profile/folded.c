// This file writes and reads folded stacks, the text that flame graphs are made from.

#include <ctype.h>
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
            text->exhausted |= error_consume(vector_push(&frames, profile->nodes.items[at].frame));
        while (frames.count > 0) {
            append_name(text, profile->frames.items[frames.items[--frames.count]]->name);
            text_append_char(text, frames.count ? ';' : ' ');
        }
        if (weight)
            text_format(text, "%" PRIu64 "\n", weight);
    }
}

#define BLANKS " \t"

static void trim_end(char *string)
{
    for (size_t length = strlen(string); length > 0 && strchr(BLANKS, string[length - 1]);)
        string[--length] = '\0';
}

static struct error *read_line(struct profile *profile, char *line, uint64_t *total)
{
    char *digits = line + strlen(line);
    while (digits > line && isdigit((unsigned char)digits[-1]))
        digits--;
    if (!*digits || digits == line || !strchr(BLANKS, digits[-1]))
        return error_create(
            ERROR_USAGE,
            "it is no stack with a weight; give a file that `profile --output FILE.folded` wrote");
    uint64_t weight = strtoull(digits, NULL, 10);
    if (weight > INT64_MAX - *total)
        return error_create(ERROR_USAGE, "the weights add up to more than 63 bits can hold");
    *total += weight;
    *digits = '\0';
    trim_end(line);
    uint32_t node = PROFILE_TOP;
    for (const char *name; (name = strsep(&line, ";"));)
        TRY(profile_descend(profile, name, FRAME_NATIVE, &node));
    profile->nodes.items[node].self += weight;
    return NULL;
}

struct error *profile_read_folded(struct profile *profile, char *text)
{
    uint64_t total = 0;
    size_t number = 1;
    for (char *line; (line = strsep(&text, "\n")); number++) {
        line += strspn(line, BLANKS);
        trim_end(line);
        if (*line)
            TRY(error_wrap(read_line(profile, line, &total), "line %zu", number));
    }
    return NULL;
}
