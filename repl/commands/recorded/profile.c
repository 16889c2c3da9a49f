// On a recording, `profile` adds up the samples and the waits that the runtime recorded.

#include "core/events/recorded_profile.h"
#include "repl/commands/profiles/sampling_rows.h"
#include "repl/commands/recorded/excerpt_options.h"
#include "repl/pages/profile_output.h"

static struct error *read_topic(const struct call *call, enum recorded_topic *topic)
{
    static const char *const names[] = {[TOPIC_CPU] = "cpu",
                                        [TOPIC_WALL] = "wall",
                                        [TOPIC_LOCKS] = "lock",
                                        [TOPIC_IO] = "io",
                                        [TOPIC_ALLOCATION] = "alloc"};
    const char *word = call_word(call, 0);
    size_t found = 0;
    while (found < ARRAY_SIZE(names) && !string_equal_ignoring_case(names[found], word))
        found++;
    if (found == ARRAY_SIZE(names))
        return error_create(ERROR_USAGE,
                            "on a recording, profile takes cpu, wall, lock, io or alloc, not `%s`",
                            word);
    if (call_word(call, 1))
        return call_misused(call, "`%s` is a word too many", call_word(call, 1));
    if (call_option(call, "live") && found != TOPIC_ALLOCATION)
        return call_misused(call, "--live goes only with alloc");
    *topic = call_option(call, "live") ? TOPIC_SURVIVORS : (enum recorded_topic)found;
    return NULL;
}

static struct error *run(struct call *call)
{
    // Comparing two files needs no target.
    if (string_equal_ignoring_case(call_word(call, 0), "diff"))
        return command_profile.run(call);
    struct sampling *sampling = &call->session->control.sampling;
    const char *path = call_option(call, "output");
    struct recorded_request request = {.by_thread = call_option(call, "threads")};
    struct excerpt excerpt;
    TRY(read_topic(call, &request.topic));
    TRY(profile_check_path(call->session, path));
    TRY(call_excerpt(call, &excerpt));
    sampling_deinit(sampling);
    TRY(recorded_profile_take(&excerpt, &request, sampling));
    partial_merge(&call->partial, &sampling->summary.partial);
    if (path) {
        const char *title =
            ALLOCATED(arena_format(&call->arena, "%s in %s", sampling->summary.title,
                                   path_basename(call->program->target->path)));
        TRY(profile_write(sampling, call, title, path));
    }
    return sampling_emit(call, sampling);
}

const struct recorded_form recorded_profile = {
    .shared_options = {"output", "threads", "thread", "live"},
    .own_options = {"from", "to"},
    .run = run,
};
