#include "repl/commands/profiles/sampling_rows.h"

#include <math.h>

#include "repl/pages/profile_output.h"
#include "repl/render/renderer.h"

#define SUMMARY_COLUMNS(PUBLIC, SECRET, FOR_PEOPLE)                                                \
    PUBLIC(event, CELL_TEXT, 0)                                                                    \
    PUBLIC(seconds, CELL_REAL, 0)                                                                  \
    PUBLIC(samples, CELL_COUNT, 0)                                                                 \
    PUBLIC(lost, CELL_COUNT, 0)                                                                    \
    PUBLIC(broken, CELL_COUNT, 0)                                                                  \
    PUBLIC(unaccounted_percent, CELL_REAL, 0)                                                      \
    PUBLIC(margin, CELL_REAL, 0)
DEFINE_ROW(summary_row, SUMMARY_COLUMNS);

static const struct table summary_table = {
    .name = "profile.summary",
    COLUMNS(SUMMARY_COLUMNS),
};

struct error *sampling_summarise(struct call *call, const struct sampling *sampling)
{
    struct output *output = call_secondary_output(call);
    const struct sampling_summary *summary = &sampling->summary;
    uint64_t whole_ms = summary->elapsed_ns / NS_PER_MS;
    struct summary_row row = {
        .event = cell_text(summary->event),
        .seconds = cell_real((double)whole_ms / 1000),
        .samples = cell_count(summary->tally.samples),
        .lost = cell_if(!summary->has_uncounted_losses, cell_count(summary->tally.lost)),
        .broken = cell_count(summary->tally.broken),
        .unaccounted_percent =
            cell_if(!isnan(summary->unaccounted_percent), cell_real(summary->unaccounted_percent)),
        .margin = cell_if(summary->margin > 0, cell_real(summary->margin))};
    text_append_sampling(&call->note, sampling);
    call->note_warns = summary->tally.lost > 0 || summary->tally.broken > 0;
    return output && output->format == FORMAT_JSON
               ? render_single(output, &summary_table, row.cells)
               : NULL;
}

struct error *sampling_emit(struct call *call, const struct sampling *sampling)
{
    if (sampling->summary.if_empty[0])
        call->table.if_empty = sampling->summary.if_empty;
    TRY(sampling_summarise(call, sampling));
    TRY(profile_use_unit(call, &sampling->profile));
    return profile_each_row(&sampling->profile, NULL, profile_emit_cells, call);
}
