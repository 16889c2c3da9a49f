// Where memory accumulates, in figures and in words.

#include "core/diagnosis/leak_summary.h"
#include "core/diagnosis/memory_verdicts.h"
#include "core/heap/analysis/analyses.h"
#include "repl/commands/commands.h"
#include "repl/commands/leaks/code_choice.h"
#include "repl/render/renderer.h"

static struct error *emit_leak(struct call *call, const struct leaks *leaks,
                               const struct leak *leak, struct stack_search *search)
{
    const struct suspect *suspect = leak->suspect;
    CLEANUP(leak_summary_deinit) struct leak_summary summary = {0};
    TRY(leak_summary_init(&summary, leaks, leak, search));
    return emit(call, cell_text(suspect->holder.text), cell_text(leak->path),
                cell_text(summary.type), cell_count(leak->items.count),
                cell_size(suspect->retained),
                cell_address(summary.container ? leak->container.address : leak->item),
                cell_text(leak->items.callback), cell_lines(leak->steps),
                cell_lines(summary.sentences.data), cell_real(summary.share),
                cell_bool(suspect->holder.is_shared), cell_text(root_kind_name(leak->root->kind)),
                cell_text(summary.container), cell_address(leak->items.type->id), summary.on_stacks,
                cell_text(leak->root_name), leak->roots.count,
                cell_count(suspect->loaders ? suspect->loaders : suspect->claims.count),
                cell_if(suspect->loaders, cell_count(suspect->loaders)),
                cell_if(suspect->loaders, cell_size(suspect->type_data)));
}

static struct error *emit_leaks(struct call *call, const struct leaks *leaks)
{
    CLEANUP(stack_search_deinit) struct stack_search search = {0};
    vector_each (leak, &leaks->all)
        TRY(emit_leak(call, leaks, leak, &search));
    return NULL;
}

static const struct table finding_table = {
    .name = "leaks.finding",
    COLUMNS({"finding", CELL_TEXT, 0}, {"bytes", CELL_SIZE, 0}, {"heap_bytes", CELL_SIZE, 0},
            {"summary", CELL_TEXT, 0}),
};

static struct error *report_verdict(struct call *call, struct memory_verdict verdict)
{
    if (!verdict.name)
        return NULL;
    AUTO_TEXT struct text summary = {0};
    text_append_verdict(&summary, &verdict);
    TRY(text_check(&summary));
    session_warn(call->session, "%s", summary.data);

    struct output *output = call_secondary_output(call);
    struct cell cells[] = {cell_text(verdict.name), cell_size(verdict.part),
                           cell_size(verdict.whole), cell_text(summary.data)};
    return output && output->format == FORMAT_JSON ? render_single(output, &finding_table, cells)
                                                   : NULL;
}

static struct error *run_leaks(struct call *call)
{
    struct heap *heap;
    TRY(program_heap(call->program, &heap));
    struct code_choice choice = call_code_choice(call);
    const struct leaks *leaks;
    TRY(heap_leaks(heap, &choice, &leaks, &call->partial));
    const struct footprint *footprint = &leaks->footprint;
    TRY(error_ignore(emit_leaks(call, leaks), ERROR_STOP));
    TRY(report_verdict(call, footprint_judge_waste(footprint)));
    TRY(report_verdict(call, footprint_judge_outside(footprint)));
    if (leaks->count > MOST_LEAKS)
        session_warn(call->session, "these are the largest %d of %zu suspects", MOST_LEAKS,
                     leaks->count);
    text_append(&call->note, "The heap has ");
    text_append_size(&call->note, footprint->live);
    text_append(&call->note, " of live objects, ");
    text_append_size(&call->note, footprint->dead);
    text_append(&call->note, " of garbage and ");
    text_append_size(&call->note, footprint->free);
    text_append(&call->note, " of free space.");
    return NULL;
}

const struct command command_leaks = {
    .name = "leaks",
    .options = {CODE_CHOICE_OPTIONS},
    .summary = "The few places where memory accumulates, and the field that holds each",
    .help =
        "It gives up to twenty places that each retain a hundredth of the live heap or more. "
        "holder is the nearest field of the program's own code that dominates the place, or else "
        "the static, the local or the library's object. type and count say what piles up there, "
        "callback is the method of the delegates that do, and instances counts the owners that "
        "were merged. path leads from root to the object at address: the collection, or else one "
        "of the items. steps is the same with types. root_count is how many roots lead there. If "
        "shared is true, something else holds the same objects. loaders counts those that cannot "
        "unload because of it, and type_data is theirs. share is in per cent of the live heap, "
        "and on_stacks is as for `retained`. A warning says when the heap is mostly garbage or "
        "free space, or most memory is outside it. JSON also has it as a leaks.finding row, whose "
        "finding is garbage, free, garbage_and_free or outside, with its bytes beside heap_bytes. "
        "One dump shows what is large; `diff` shows what grows.",
    .example = "leaks",
    .table =
        {
            COLUMNS(
                {"holder", CELL_TEXT, COLUMN_SHRINKS}, {"path", CELL_TEXT, COLUMN_HIDDEN},
                {"type", CELL_TEXT, COLUMN_SHRINKS}, {"count", CELL_COUNT, 0},
                {"retained", CELL_SIZE, 0}, {"address", CELL_ADDRESS, 0},
                {"callback", CELL_TEXT, COLUMN_OPTIONAL}, {"steps", CELL_LINES, 0},
                {"summary", CELL_LINES, 0}, {"share", CELL_REAL, COLUMN_HIDDEN},
                {"shared", CELL_BOOL, COLUMN_HIDDEN}, {"kind", CELL_TEXT, COLUMN_HIDDEN},
                {"container", CELL_TEXT, COLUMN_HIDDEN}, {"type_id", CELL_ADDRESS, COLUMN_HIDDEN},
                {"on_stacks", CELL_SIZE, COLUMN_HIDDEN}, {"root", CELL_TEXT, COLUMN_HIDDEN},
                {"root_count", CELL_COUNT, COLUMN_HIDDEN}, {"instances", CELL_COUNT, COLUMN_HIDDEN},
                {"loaders", CELL_COUNT, COLUMN_HIDDEN}, {"type_data", CELL_SIZE, COLUMN_HIDDEN}),
            .style = STYLE_RECORD,
            .if_empty = "No one place holds a hundredth of the live heap.",
        },
    .pause = PAUSE_AT_REST,
    .run = run_leaks,
};
