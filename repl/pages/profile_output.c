#include "repl/pages/profile_output.h"

#include <inttypes.h>
#include <math.h>

#include "core/base/percent.h"
#include "core/profile/formats.h"
#include "core/profile/survivors/conclusion.h"
#include "repl/pages/flame_graph.h"
#include "repl/session/result_file.h"

void text_append_sampling(struct text *text, const struct sampling *sampling)
{
    const struct sampling_summary *summary = &sampling->summary;
    text_append_grouped(text, summary->tally.samples);
    text_format(text, " samples of %s in %.1f s; ", summary->event,
                (double)summary->elapsed_ns / NS_PER_SECOND);
    if (summary->has_uncounted_losses)
        text_append(text, "perhaps some");
    else
        text_append_decimal(text, summary->tally.lost);
    text_format(text, " lost, %" PRIu64 " with broken stacks", summary->tally.broken);
    if (summary->unaccounted_percent >= 1)
        text_format(text, ", %.0f%% unaccounted for", summary->unaccounted_percent);
    text_format(text, ".%s", summary->remark);
}

struct error *profile_check_path(struct session *session, const char *path)
{
    if (path && !string_ends_with(path, ".html") && !string_ends_with(path, ".folded") &&
        !string_ends_with(path, ".pb.gz") && !flame_graph_is_picture(path) && !path_is_stream(path))
        return error_create(
            ERROR_USAGE,
            "the name of %s must end in .html, .svg, .folded or .pb.gz, to choose its format",
            path);
    return path ? result_file_check(session, path) : NULL;
}

// These are the names that Go's own profiles have for the same things.
static const char *pprof_name(const struct sampling *sampling)
{
    const struct sampling_summary *summary = &sampling->summary;
    if (sampling->profile.unit == WEIGHT_SAMPLES)
        return "samples";
    if (sampling->profile.unit == WEIGHT_BYTES)
        return string_equal(summary->title, SURVIVORS_TITLE) ? "inuse_space" : "alloc_space";
    return string_equal(summary->event, "lock") ? "delay" : summary->event;
}

struct error *profile_write(const struct sampling *sampling, struct call *call, const char *title,
                            const char *path)
{
    static const char *const counted[] = {[WEIGHT_SAMPLES] = "sample", [WEIGHT_EVENTS] = "event"};
    struct session *session = call->session;
    AUTO_TEXT struct text text = {0};
    if (string_ends_with(path, ".html") || flame_graph_is_picture(path)) {
        text_append_sampling(&text, sampling);
        struct flame_graph graph = {
            title,
            text_string(&text),
            &call->partial,
            session->program,
            {.profile = &sampling->profile, .counted = counted[sampling->profile.unit]}};
        return flame_graph_write(&graph, session, path);
    }
    if (string_ends_with(path, ".pb.gz"))
        TRY(profile_append_pprof(&sampling->profile, pprof_name(sampling), &text));
    else
        profile_append_folded(&sampling->profile, &text);
    return result_file_write(session, path, &text);
}

struct error *profile_use_unit(struct call *call, const struct profile *profile)
{
    struct table *table = &call->table;
    struct column *columns =
        ALLOCATED(arena_copy(&call->arena, table->columns, table->column_count, sizeof(*columns)));
    for (size_t i = 0; i < table->column_count; i++) {
        if (profile->unit == WEIGHT_BYTES && columns[i].kind == CELL_COUNT)
            columns[i].kind = CELL_SIZE;
    }
    table->columns = columns;
    return NULL;
}

struct line {
    struct function_total total;
    double change; // This is the change in the function's own share, in percentage points.
};

static int compare_lines(const void *left, const void *right)
{
    const struct line *a = left;
    const struct line *b = right;
    if (fabs(a->change) != fabs(b->change))
        return fabs(a->change) < fabs(b->change) ? 1 : -1;
    if (a->total.self != b->total.self)
        return compare_u64(b->total.self, a->total.self);
    int order = compare_u64(b->total.total, a->total.total);
    return order ? order : strcmp(a->total.frame->name, b->total.frame->name);
}

struct error *profile_each_row(const struct profile *profile, const struct profile *before,
                               cells_visitor *visit, void *context)
{
    static const char *const kinds[] = {
        [FRAME_NATIVE] = "native", [FRAME_MANAGED] = "managed", [FRAME_LIBRARY] = "library",
        [FRAME_KERNEL] = "kernel", [FRAME_TYPE] = "type",       [FRAME_OTHER] = "other",
        [FRAME_THREAD] = "thread", [FRAME_WAIT] = "wait"};
    static const char *const units[] = {[WEIGHT_SAMPLES] = "samples",
                                        [WEIGHT_BYTES] = "bytes",
                                        [WEIGHT_MICROSECONDS] = "microseconds",
                                        [WEIGHT_EVENTS] = "events"};
    AUTO_VECTOR function_totals totals = {0};
    AUTO_VECTOR function_totals earlier = {0};
    AUTO_VECTOR VECTOR(struct line) lines = {0};
    uint64_t whole = profile_total(profile);
    uint64_t whole_before = before ? profile_total(before) : 0;
    TRY(profile_sum_functions(profile, &totals));
    if (before)
        TRY(profile_sum_functions(before, &earlier));
    vector_each (total, &totals) {
        const struct profile_frame *same =
            before ? map_get_name(&before->frames_by_name, total->frame->name) : NULL;
        double then = same && same->index < earlier.count
                          ? percent_of_whole(earlier.items[same->index].self, whole_before)
                          : 0;
        double change = round(10 * (percent_of_whole(total->self, whole) - then)) / 10;
        TRY(vector_push(&lines, (struct line){*total, before ? change : 0}));
    }
    vector_sort(&lines, compare_lines);
    struct cell (*amount)(uint64_t) = profile->unit == WEIGHT_BYTES ? cell_size : cell_count;
    vector_each (line, &lines) {
        const struct function_total *total = &line->total;
        struct profile_row row = {.function = cell_text(total->frame->name),
                                  .self = amount(total->self),
                                  .self_percent = cell_real(percent_of_whole(total->self, whole)),
                                  .total = amount(total->total),
                                  .total_percent = cell_real(percent_of_whole(total->total, whole)),
                                  .self_change = cell_if(before, cell_real(line->change)),
                                  .kind = cell_if(!before, cell_text(kinds[total->frame->kind])),
                                  .estimated = cell_bool(profile->unit != WEIGHT_SAMPLES),
                                  .unit = cell_if(!before, cell_text(units[profile->unit]))};
        TRY(visit(context, row.cells));
    }
    return NULL;
}

struct error *profile_emit_cells(void *context, const struct cell *cells)
{
    return emit_row(context, cells);
}
