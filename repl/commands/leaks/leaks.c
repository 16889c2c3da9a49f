// The command `leaks` says where memory accumulates, in figures and in words.

#include "core/diagnosis/leak_summary.h"
#include "core/diagnosis/memory_verdicts.h"
#include "core/heap/analysis/analyses.h"
#include "repl/commands/code_choice.h"
#include "repl/commands/commands.h"
#include "repl/render/renderer.h"

#define LEAKS_COLUMNS(PUBLIC, SECRET, FOR_PEOPLE)                                                  \
    PUBLIC(holder, CELL_TEXT, COLUMN_NAMES_MEMBER)                                                 \
    PUBLIC(path, CELL_TEXT, COLUMN_HIDDEN)                                                         \
    PUBLIC(type, CELL_TEXT, COLUMN_NAMES_TYPE)                                                     \
    PUBLIC(count, CELL_COUNT, 0)                                                                   \
    PUBLIC(retained, CELL_SIZE, 0)                                                                 \
    PUBLIC(address, CELL_ADDRESS, 0)                                                               \
    PUBLIC(callback, CELL_TEXT, COLUMN_OPTIONAL)                                                   \
    PUBLIC(steps, CELL_LINES, COLUMN_NAMES_MEMBER)                                                 \
    PUBLIC(summary, CELL_LINES, 0)                                                                 \
    PUBLIC(share, CELL_REAL, COLUMN_HIDDEN)                                                        \
    PUBLIC(shared, CELL_BOOL, COLUMN_HIDDEN)                                                       \
    PUBLIC(kind, CELL_TEXT, COLUMN_HIDDEN)                                                         \
    PUBLIC(container, CELL_TEXT, COLUMN_HIDDEN)                                                    \
    PUBLIC(type_id, CELL_ADDRESS, COLUMN_HIDDEN)                                                   \
    PUBLIC(on_stacks, CELL_SIZE, COLUMN_HIDDEN)                                                    \
    PUBLIC(root, CELL_TEXT, COLUMN_HIDDEN)                                                         \
    PUBLIC(root_count, CELL_COUNT, COLUMN_HIDDEN)                                                  \
    PUBLIC(instances, CELL_COUNT, COLUMN_HIDDEN)                                                   \
    PUBLIC(loaders, CELL_COUNT, COLUMN_HIDDEN)                                                     \
    PUBLIC(type_data, CELL_SIZE, COLUMN_HIDDEN)
DEFINE_ROW(leaks_row, LEAKS_COLUMNS);

static struct error *emit_leak(struct call *call, const struct leaks *leaks,
                               const struct leak *leak, struct stack_search *search)
{
    const struct suspect *suspect = leak->suspect;
    CLEANUP(leak_summary_deinit) struct leak_summary summary = {0};
    TRY(leak_summary_init(&summary, leaks, leak, search));
    return emit(call, leaks_row, .holder = cell_text(suspect->holder.text),
                .path = cell_text(leak->path), .type = cell_text(summary.type),
                .count = cell_count(leak->items.count), .retained = cell_size(suspect->retained),
                .address = cell_address(summary.container ? leak->container.address : leak->item),
                .callback = cell_text(leak->items.callback), .steps = cell_lines(leak->steps),
                .summary = cell_lines(summary.sentences.data), .share = cell_real(summary.share),
                .shared = cell_bool(suspect->holder.is_shared),
                .kind = cell_text(root_kind_name(leak->root->kind)),
                .container = cell_text(summary.container),
                .type_id = cell_address(leak->items.type->id), .on_stacks = summary.on_stacks,
                .root = cell_text(leak->root_name), .root_count = leak->roots.count,
                .instances =
                    cell_count(suspect->loaders ? suspect->loaders : suspect->claims.count),
                .loaders = cell_if(suspect->loaders, cell_count(suspect->loaders)),
                .type_data = cell_if(suspect->loaders, cell_size(suspect->type_data)));
}

static struct error *emit_leaks(struct call *call, const struct leaks *leaks)
{
    CLEANUP(stack_search_deinit) struct stack_search search = {0};
    vector_each (leak, &leaks->all)
        TRY(emit_leak(call, leaks, leak, &search));
    return NULL;
}

#define FINDING_COLUMNS(PUBLIC, SECRET, FOR_PEOPLE)                                                \
    PUBLIC(finding, CELL_TEXT, 0)                                                                  \
    PUBLIC(bytes, CELL_SIZE, 0)                                                                    \
    PUBLIC(heap_bytes, CELL_SIZE, 0)                                                               \
    PUBLIC(summary, CELL_TEXT, 0)
DEFINE_ROW(finding_row, FINDING_COLUMNS);

static const struct table finding_table = {
    .name = "leaks.finding",
    COLUMNS(FINDING_COLUMNS),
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
    struct finding_row row = {.finding = cell_text(verdict.name),
                              .bytes = cell_size(verdict.part),
                              .heap_bytes = cell_size(verdict.whole),
                              .summary = cell_text(summary.data)};
    return output && output->format == FORMAT_JSON
               ? render_single(output, &finding_table, row.cells)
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
    TRY(emit_leaks(call, leaks));
    TRY(report_verdict(call, footprint_judge_waste(footprint)));
    TRY(report_verdict(call, footprint_judge_outside(footprint)));
    if (leaks->count > MOST_LEAKS)
        session_warn(call->session, "these are the largest %d of %zu suspects", MOST_LEAKS,
                     leaks->count);
    text_append(&call->note, "The heap has ");
    text_append_size(&call->note, footprint->live);
    text_append(&call->note, " of live objects, ");
    text_append_size(&call->note, footprint->dead);
    if (footprint->has_lost_references) {
        text_append(&call->note, " that no reference which could be read leads to.");
        return NULL;
    }
    if (heap_omits_objects(heap)) {
        text_append(&call->note, " that none of the dump's roots leads to.");
        return NULL;
    }
    if (footprint->is_traced) {
        text_append(&call->note, " of garbage and free space, which cannot be told apart.");
        return NULL;
    }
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
        "the static, the local or the library's object. type and count say what accumulates there, "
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
            COLUMNS(LEAKS_COLUMNS),
            .style = STYLE_RECORD,
            .if_empty = "No one place holds a hundredth of the live heap.",
        },
    .pause = PAUSE_AT_REST,
    .concludes = true,
    .also_reads = READS_HEAP_DUMP,
    .run = run_leaks,
};
