// On a recording, `exceptions` lists those that were thrown.

#include <inttypes.h>

#include "core/events/instants.h"
#include "core/events/thrown.h"
#include "core/events/trends.h"
#include "repl/commands/recorded/excerpt_options.h"
#include "repl/commands/threads/exceptions_row.h"

// A recorder may keep only some exceptions, while its runtime counts all.
static struct error *account(struct call *call, const struct excerpt *excerpt, uint64_t recorded)
{
    enum {
        SLACK = 20 // A runtime also counts the few that it makes for itself.
    };
    CLEANUP(trend_set_deinit) struct trend_set counters = {0};
    TRY(trend_set_read(&counters, excerpt));
    uint64_t counted = amount_as_whole(trend_rise(trend_named(&counters, RECORDED_EXCEPTIONS),
                                                  excerpt_start(excerpt), excerpt_end(excerpt))
                                           .amount);
    if (counted > recorded + recorded / SLACK + SLACK)
        partial_add(&call->partial, 0, 0,
                    "the runtime counted at least %" PRIu64 " exceptions, but recorded %" PRIu64,
                    counted, recorded);
    return NULL;
}

static struct error *run(struct call *call)
{
    CLEANUP(thrown_census_deinit) struct thrown_census census = {0};
    struct excerpt excerpt;
    struct observation_coverage coverage;
    TRY(call_excerpt(call, &excerpt));
    TRY(excerpt_require(&excerpt, OBSERVED_EXCEPTION, &coverage));
    TRY(thrown_census_take(&excerpt, call_option(call, "type"), &census));
    if (!excerpt.thread_glob)
        TRY(account(call, &excerpt, census.count));
    text_append_coverage(&call->note, OBSERVED_EXCEPTION, &coverage);
    call->table.lists_objects = false;
    call->table.if_empty = "No such exception was recorded.";
    TRY(call_add_column(call, (struct column){"time", CELL_TEXT, COLUMN_PUBLIC | COLUMN_HIDDEN}));
    vector_each (each, &census.groups) {
        const struct thrown_group *group = *each;
        struct timestamp time;
        timestamp_from_epoch(group->first_ns, &time);
        TRY(emit(call, exceptions_row, .count = cell_count(group->count),
                 .type = cell_text(group->type), .message = cell_text(group->message),
                 .function = cell_text(group->thrower.function),
                 .file = cell_text(group->thrower.file),
                 .line = cell_if(group->thrower.line, cell_unsigned(group->thrower.line)),
                 .own_frame = cell_text(group->own_frame), .added = {cell_text(time.full)}));
    }
    return NULL;
}

const struct recorded_form recorded_exceptions = {
    .shared_options = {"type"},
    .own_options = {"from", "to", "thread"},
    .run = run,
};
