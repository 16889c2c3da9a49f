#include "runtimes/dotnet/recorder/settings.h"

#include <ctype.h>

#include "runtimes/dotnet/eventpipe/providers.h"

#define USUAL_KEYWORDS                                                                             \
    (KEYWORD_GC | KEYWORD_ASSEMBLY_LOADS | KEYWORD_MODULES | KEYWORD_JIT | KEYWORD_CONTENTION |    \
     KEYWORD_EXCEPTIONS)

static const struct preset {
    const char *name;
    uint64_t keywords; // These are beside the usual ones.
    unsigned level;
    bool has_sampler;
} presets[] = {
    {"default", 0, EVENT_LEVEL_INFORMATIONAL, false},
    {"profile", KEYWORD_WAITS | KEYWORD_TYPE_LOADS | KEYWORD_ALLOCATION_SAMPLING,
     EVENT_LEVEL_VERBOSE, true},
    {"survivors", KEYWORD_SURVIVAL | KEYWORD_ALLOCATION_SAMPLING, EVENT_LEVEL_VERBOSE, false},
};

static struct error *add(struct provider_list *providers, struct event_provider added)
{
    for (struct event_provider *known = providers->items;
         known < providers->items + providers->count; known++) {
        if (string_equal_ignoring_case(known->name, added.name)) {
            known->keywords |= added.keywords;
            known->level = (unsigned)max_u64(known->level, added.level);
            known->arguments = added.arguments ?: known->arguments;
            return NULL;
        }
    }
    if (providers->count == MOST_PROVIDERS)
        return error_create(ERROR_USAGE, "--settings takes at most %d providers", MOST_PROVIDERS);
    providers->items[providers->count++] = added;
    return NULL;
}

static struct error *add_preset(struct provider_list *providers, const struct preset *preset)
{
    TRY(add(providers, (struct event_provider){RUNTIME_PROVIDER, USUAL_KEYWORDS | preset->keywords,
                                               preset->level, NULL}));
    TRY(add(providers,
            (struct event_provider){"System.Runtime", 0, 1, "EventCounterIntervalSec=1"}));
    return preset->has_sampler ? add(providers, (struct event_provider){SAMPLER_PROVIDER, 0,
                                                                        EVENT_LEVEL_VERBOSE, NULL})
                               : NULL;
}

// A part that is left out leaves the number as it is.
static bool take_number(char **rest, int base, uint64_t *number)
{
    char *end = strsep(rest, ":");
    if (!end || !*end)
        return true;
    bool is_number = isxdigit((unsigned char)*end);
    *number = strtoull(end, &end, base);
    return is_number && !*end;
}

static struct error *add_word(struct provider_list *providers, const char *word,
                              struct arena *arena)
{
    array_each (preset, presets) {
        if (string_equal_ignoring_case(preset->name, word))
            return add_preset(providers, preset);
    }
    char *rest = ALLOCATED(arena_string(arena, word));
    struct event_provider provider = {strsep(&rest, ":"), .keywords = UINT64_MAX};
    uint64_t level = EVENT_LEVEL_VERBOSE;
    if (!rest || !*provider.name || !take_number(&rest, 16, &provider.keywords) ||
        !take_number(&rest, 10, &level) || level > EVENT_LEVEL_VERBOSE)
        return error_create(ERROR_USAGE,
                            "on .NET, --settings takes default, profile, survivors or "
                            "PROVIDER:[KEYWORDS[:LEVEL[:ARGUMENTS]]], with keywords in hex and a "
                            "level from 0 to 5, not `%s`",
                            word);
    provider.level = (unsigned)level;
    provider.arguments = rest;
    return add(providers, provider);
}

struct error *provider_list_parse(const char *settings, struct arena *arena,
                                  struct provider_list *providers)
{
    bool is_quoted = false;
    const char *start = settings;
    for (const char *at = settings;; at++) {
        if (!isascii(*at))
            return error_create(ERROR_USAGE, "on .NET, --settings takes only ASCII");
        is_quoted ^= *at == '"';
        if (*at && (*at != ',' || is_quoted))
            continue;
        start += strspn(start, " ");
        TRY(add_word(providers, ALLOCATED(arena_substring(arena, start, (size_t)(at - start))),
                     arena));
        if (!*at)
            return NULL;
        start = at + 1;
    }
}
