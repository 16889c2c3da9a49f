#include "core/events/catalogue.h"

void catalogue_deinit(struct catalogue *catalogue)
{
    vector_each (type, &catalogue->types)
        vector_deinit(&type->versions);
    vector_deinit(&catalogue->types);
    catalogue->matches = 0;
}

bool event_name_matches(const char *glob, const char *name)
{
    for (const char *rest = name; glob && !glob_match(glob, rest); rest++) {
        rest = strpbrk(rest, "./");
        if (!rest)
            return false;
    }
    return true;
}

struct cataloguing {
    struct catalogue *catalogue;
    const char *glob;
    bool counts;
    struct map known; // This has the descriptions that have been met, by their addresses.
    struct error *error;
};

static struct error *add_type(struct cataloguing *cataloguing, const struct event_type *type)
{
    struct catalogue *catalogue = cataloguing->catalogue;
    if (map_get(&cataloguing->known, (uintptr_t)type))
        return NULL;
    TRY(map_put(&cataloguing->known, (uintptr_t)type, catalogue));
    while (catalogue->types.count <= type->index)
        TRY(vector_push(&catalogue->types, (struct catalogued_type){0}));
    struct catalogued_type *listed = &catalogue->types.items[type->index];
    catalogue->matches += !listed->name;
    listed->name = type->name;
    return vector_push(&listed->versions, type);
}

static bool note_type(void *context, const struct event_type *type)
{
    struct cataloguing *cataloguing = context;
    if (cataloguing->error || !event_name_matches(cataloguing->glob, type->name))
        return false;
    cataloguing->error = add_type(cataloguing, type);
    return cataloguing->counts && !cataloguing->error;
}

static struct error *count_event(void *context, const struct event *event)
{
    const struct cataloguing *cataloguing = context;
    cataloguing->catalogue->types.items[event->type->index].count++;
    return NULL;
}

struct error *catalogue_take(const struct excerpt *excerpt, const char *glob, bool counts,
                             struct catalogue *catalogue)
{
    struct cataloguing cataloguing = {.catalogue = catalogue, .glob = glob, .counts = counts};
    struct event_query query = {
        .wants_type = note_type, .visit = count_event, .context = &cataloguing};
    AUTO_ERROR struct error *error = excerpt_each_event(excerpt, &query);
    map_deinit(&cataloguing.known);
    return cataloguing.error ? cataloguing.error : TAKE(error);
}
