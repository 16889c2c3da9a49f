#include "repl/commands/profiles/profile_diff.h"

#include "core/files/new_file.h"
#include "core/profile/formats.h"
#include "core/profile/lasting_names.h"
#include "repl/language/arguments.h"
#include "repl/pages/flame_graph.h"
#include "repl/pages/profile_output.h"

static struct error *read_file(struct call *call, const char *path, struct profile *profile,
                               struct measure *measure)
{
    TRY(profile_read_file(profile, path, measure));
    if (profile_total(profile) == 0)
        partial_add(&call->partial, 0, 0, "%s has no samples, so the changes mean nothing", path);
    return profile_use_lasting_names(profile);
}

static struct error *read_both(struct call *call, struct profile *before, struct profile *after)
{
    struct measure earlier = {0};
    TRY(read_file(call, call_word(call, 1), before, &earlier));
    struct measure later = earlier;
    TRY(read_file(call, call_word(call, 2), after, &later));
    if (*earlier.name && *later.name &&
        (!string_equal(earlier.name, later.name) || !string_equal(earlier.unit, later.unit)))
        return error_create(ERROR_USAGE,
                            "%s measures %s (%s), but %s measures %s (%s); give two profiles of "
                            "the same kind",
                            call_word(call, 1), earlier.name, earlier.unit, call_word(call, 2),
                            later.name, later.unit);
    if (*later.name)
        text_format(&call->note, "The weights are those of %s (%s).", later.name, later.unit);
    return NULL;
}

static struct error *write_difference(struct call *call, const struct profile *before,
                                      const struct profile *after, const char *path)
{
    // The later profile has all the stacks of both, so merging keeps its nodes in their places.
    AUTO_PROFILE struct profile aligned = {0};
    TRY(profile_merge(&aligned, after, 0));
    TRY(profile_merge(&aligned, before, 1));
    AUTO_FREE uint64_t *weights = ALLOCATED(calloc(aligned.nodes.count + 1, sizeof(*weights)));
    for (size_t i = 0; i < aligned.nodes.count; i++)
        weights[i] = aligned.nodes.items[i].self;
    struct flame_graph graph = {
        .title = "The change between two profiles",
        .note = "Each stack is as wide as the larger of its two shares, so what has vanished is "
                "drawn too. Colours are the change in each frame's share.",
        .partial = &call->partial,
        .flames = {.profile = after, .before = weights}};
    return flame_graph_write(&graph, call->session, path);
}

struct error *profile_compare_files(struct call *call)
{
    AUTO_PROFILE struct profile before = {0};
    AUTO_PROFILE struct profile after = {0};
    const char *path = call_option(call, "output");
    if (call->words.count != 3 || (path && !string_ends_with(path, ".html") &&
                                   !flame_graph_is_picture(path) && !path_is_stream(path)))
        return call_misused(call, "diff takes two profiles, and writes only .html or .svg");
    TRY(read_both(call, &before, &after));
    TRY(profile_use_unit(call, &after));
    TRY(profile_merge(&after, &before, 0));
    if (path)
        TRY(write_difference(call, &before, &after, path));
    return profile_each_row(&after, &before, profile_emit_cells, call);
}
