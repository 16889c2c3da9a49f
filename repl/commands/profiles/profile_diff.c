#include "repl/commands/profiles/profile_diff.h"

#include "core/base/limits.h"
#include "core/files/new_file.h"
#include "core/files/text_file.h"
#include "core/profile/formats.h"
#include "core/profile/lasting_names.h"
#include "repl/language/arguments.h"
#include "repl/pages/page.h"
#include "repl/pages/profile_output.h"

static struct error *read_file(struct call *call, const char *path, struct profile *profile)
{
    AUTO_TEXT struct text text = {0};
    TRY(text_file_read(path, LIMIT_SAVED_RESULT, &text));
    TRY(error_wrap(profile_read_folded(profile, text.data), "%s", path));
    if (profile_total(profile) == 0)
        partial_add(&call->partial, 0, 0, "%s has no samples, so the changes mean nothing", path);
    return NULL;
}

static struct error *write_difference(struct call *call, const struct profile *before,
                                      const struct profile *after, const char *path)
{
    // The later profile has all the stacks of both, so merging keeps its nodes in their places.
    AUTO_PROFILE struct profile aligned = {0};
    AUTO_PAGE struct page page = {0};
    TRY(profile_merge(&aligned, after, 0));
    TRY(profile_merge(&aligned, before, 1));
    AUTO_FREE uint64_t *weights = ALLOCATED(calloc(aligned.nodes.count + 1, sizeof(*weights)));
    for (size_t i = 0; i < aligned.nodes.count; i++)
        weights[i] = aligned.nodes.items[i].self;
    page_add_note(
        &page, "",
        "Each stack is as wide as the larger of its two shares, so what has vanished is drawn too. "
        "Colours are the change in each frame's share.");
    page_add_partial(&page, &call->partial);
    page_add_flames(&page, "", (struct flames){.profile = after, .before = weights});
    return page_write(&page, call->session, "The change between two profiles", NULL, path);
}

struct error *profile_compare_files(struct call *call)
{
    AUTO_PROFILE struct profile before = {0};
    AUTO_PROFILE struct profile after = {0};
    const char *path = call_option(call, "output");
    if (call->words.count != 3 ||
        (path && !string_ends_with(path, ".html") && !path_is_stream(path)))
        return call_misused(call, "diff takes two files of folded stacks, and writes only .html");
    TRY(read_file(call, call_word(call, 1), &before));
    TRY(read_file(call, call_word(call, 2), &after));
    TRY(profile_use_lasting_names(&before));
    TRY(profile_use_lasting_names(&after));
    TRY(profile_merge(&after, &before, 0));
    if (path)
        TRY(write_difference(call, &before, &after, path));
    return profile_each_row(&after, &before, profile_emit_cells, call);
}
