#include "core/modules/pe/symbol_path.h"

#include "core/base/text.h"
#include "core/base/vector.h"
#include "core/files/temporary.h"

struct parser {
    VECTOR(struct symbol_place) places;
    const char *default_cache;
    const char *cache; // "cache*" has named this one for all that follows. It may be NULL.
};

static void parser_deinit(struct parser *parser)
{
    vector_deinit(&parser->places);
}

static bool is_url(const char *location)
{
    return strncasecmp(location, "http://", strlen("http://")) == 0 ||
           strncasecmp(location, "https://", strlen("https://")) == 0;
}

static const char *find_default_cache(struct arena *arena)
{
    const char *caches = getenv("XDG_CACHE_HOME");
    const char *home = getenv("HOME");
    if (caches && *caches)
        return arena_format(arena, "%s/coredig/symbols", caches);
    return arena_format(arena, "%s/.cache/coredig/symbols",
                        home && *home ? home : temporary_folder());
}

static struct error *add_folder(struct parser *parser, const char *folder)
{
    return vector_push(&parser->places, (struct symbol_place){.location = folder});
}

// An element reads "FOLDER", "cache*FOLDER", "srv*FOLDER*URL" or "symsrv*symsrv.dll*FOLDER*URL",
// with any number of folders. One that is empty, or is written as on Windows, is the default cache.
static struct error *parse_element(struct parser *parser, char *rest)
{
    const char *kind = strchr(rest, '*') ? strsep(&rest, "*") : "";
    const char *cache = NULL;
    if (string_equal_ignoring_case(kind, "symsrv"))
        strsep(&rest, "*");
    for (const char *part; (part = strsep(&rest, "*"));) {
        if (!is_url(part)) {
            const char *folder = *part && !strchr(part, '\\') ? part : parser->default_cache;
            cache = cache ? cache : folder;
            TRY(add_folder(parser, folder));
            continue;
        }
        if (!cache && !parser->cache)
            TRY(add_folder(parser, cache = parser->default_cache));
        TRY(vector_push(
            &parser->places,
            (struct symbol_place){.location = part, .cache = cache ? cache : parser->cache}));
    }
    if (string_equal_ignoring_case(kind, "cache"))
        parser->cache = cache;
    return NULL;
}

struct error *symbol_path_parse(const char *text, struct arena *arena, struct symbol_path **result)
{
    CLEANUP(parser_deinit) struct parser parser = {0};
    parser.default_cache = ALLOCATED(find_default_cache(arena));
    char *rest = ALLOCATED(arena_string(arena, text ? text : ""));
    for (char *element; (element = strsep(&rest, ";"));) {
        element += strspn(element, " ");
        if (*element)
            TRY(parse_element(&parser, element));
    }
    *result = ALLOCATED(arena_new(arena, struct symbol_path, 1));
    (*result)->count = parser.places.count;
    if (parser.places.count > 0)
        (*result)->places = ALLOCATED(arena_copy(arena, parser.places.items, parser.places.count,
                                                 sizeof(struct symbol_place)));
    return NULL;
}
