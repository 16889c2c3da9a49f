#include "core/formats/pdb/undecorate.h"

#include <ctype.h>

enum {
    MOST_SCOPES = 32,
    MOST_REMEMBERED = 10,
};

struct part {
    const char *start;
    size_t length;
};

struct decoder {
    const char *rest;
    struct part remembered[MOST_REMEMBERED]; // A digit stands for one of these.
    size_t remembered_count;
};

// The innermost part of a path comes first.
struct path {
    struct part parts[MOST_SCOPES];
    size_t count;
};

static const struct {
    const char *code;
    const char *name;
} special_names[] = {
    {"2", "operator new"},
    {"3", "operator delete"},
    {"4", "operator="},
    {"5", "operator>>"},
    {"6", "operator<<"},
    {"7", "operator!"},
    {"8", "operator=="},
    {"9", "operator!="},
    {"A", "operator[]"},
    {"C", "operator->"},
    {"D", "operator*"},
    {"E", "operator++"},
    {"F", "operator--"},
    {"G", "operator-"},
    {"H", "operator+"},
    {"I", "operator&"},
    {"J", "operator->*"},
    {"K", "operator/"},
    {"L", "operator%"},
    {"M", "operator<"},
    {"N", "operator<="},
    {"O", "operator>"},
    {"P", "operator>="},
    {"Q", "operator,"},
    {"R", "operator()"},
    {"S", "operator~"},
    {"T", "operator^"},
    {"U", "operator|"},
    {"V", "operator&&"},
    {"W", "operator||"},
    {"X", "operator*="},
    {"Y", "operator+="},
    {"Z", "operator-="},
    {"_0", "operator/="},
    {"_1", "operator%="},
    {"_2", "operator>>="},
    {"_3", "operator<<="},
    {"_4", "operator&="},
    {"_5", "operator|="},
    {"_6", "operator^="},
    {"_7", "`vftable'"},
    {"_8", "`vbtable'"},
    {"_D", "`vbase destructor'"},
    {"_E", "`vector deleting destructor'"},
    {"_G", "`scalar deleting destructor'"},
    {"_U", "operator new[]"},
    {"_V", "operator delete[]"},
    {"__M", "operator<=>"},
};

static bool take_prefix(struct decoder *decoder, const char *prefix)
{
    bool has_prefix = string_starts_with(decoder->rest, prefix);
    decoder->rest += has_prefix ? strlen(prefix) : 0;
    return has_prefix;
}

static bool take_part(struct decoder *decoder, struct part *part)
{
    const char *start = decoder->rest;
    if (isdigit((unsigned char)*start)) {
        *part = decoder->remembered[*decoder->rest++ - '0'];
        return part->start;
    }
    *part = (struct part){start, strcspn(start, "@")};
    if (!start[part->length] || (*start == '?' && !string_starts_with(start, "?A0x")))
        return false;
    decoder->rest += part->length + 1;
    if (*start == '?')
        *part = (struct part){"`anonymous namespace'", strlen("`anonymous namespace'")};
    if (decoder->remembered_count < MOST_REMEMBERED)
        decoder->remembered[decoder->remembered_count++] = *part;
    return true;
}

static bool take_path(struct decoder *decoder, struct path *path)
{
    for (path->count = 0; !take_prefix(decoder, "@"); path->count++) {
        if (path->count == MOST_SCOPES || !take_part(decoder, &path->parts[path->count]))
            return false;
    }
    return true;
}

static void append_path(struct text *name, const struct path *path)
{
    for (size_t i = path->count; i-- > 0;) {
        text_append_bytes(name, path->parts[i].start, path->parts[i].length);
        text_append(name, i > 0 ? "::" : "");
    }
}

// A class with several tables names the base that each is for.
static bool append_bases(struct decoder *decoder, struct text *name)
{
    struct path base;
    if (!take_prefix(decoder, "6B") && !take_prefix(decoder, "7B"))
        return false;
    const char *before = "{for `";
    while (take_path(decoder, &base) && base.count > 0) {
        text_append(name, before);
        append_path(name, &base);
        before = "'s `";
    }
    text_append(name, before[0] == '{' ? "" : "'}");
    return !*decoder->rest;
}

static bool append_special(struct decoder *decoder, struct text *name)
{
    struct path scope;
    bool is_destructor = take_prefix(decoder, "1");
    if (is_destructor || take_prefix(decoder, "0")) {
        if (!take_path(decoder, &scope) || scope.count == 0)
            return false;
        append_path(name, &scope);
        text_append(name, is_destructor ? "::~" : "::");
        text_append_bytes(name, scope.parts[0].start, scope.parts[0].length);
        return true;
    }
    array_each (special, special_names) {
        if (!take_prefix(decoder, special->code))
            continue;
        if (!take_path(decoder, &scope))
            return false;
        append_path(name, &scope);
        text_append(name, scope.count > 0 ? "::" : "");
        text_append(name, special->name);
        return !string_ends_with(special->name, "table'") || append_bases(decoder, name);
    }
    return false;
}

bool pdb_undecorate(const char *decorated, struct text *name)
{
    struct decoder decoder = {.rest = decorated};
    struct path path;
    size_t length = name->length;
    if (take_prefix(&decoder, "??")) {
        if (append_special(&decoder, name))
            return true;
        text_truncate(name, length);
        return false;
    }
    if (!take_prefix(&decoder, "?") || !take_path(&decoder, &path) || path.count == 0)
        return false;
    append_path(name, &path);
    return true;
}
