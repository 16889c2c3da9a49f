// Where memory accumulates, in figures and in words.

#include "core/heap/suspects/leaks.h"

#include "core/heap/graph/stack_share.h"
#include "core/heap/objects/object.h"
#include "repl/commands/commands.h"
#include "repl/commands/leaks/code_choice.h"
#include "repl/render/percent.h"
#include "repl/render/renderer.h"

// Less than this is no one's problem, whatever share it is.
#define LEAST_NOTABLE_IN_HEAP (4 * MIB)
#define LEAST_NOTABLE_OUTSIDE (64 * MIB)

static void append_roots(struct text *text, const struct leak *leak)
{
    const struct root_count *roots = &leak->roots;
    bool is_shared = leak->suspect->holder.is_shared;
    if (!is_shared && roots->count.bits == 1 && equal(leak->root_name, leak->suspect->holder.text))
        return;
    text_format(text, "It is kept alive by %s", leak->root_name);
    uint64_t named = 1;
    // Among many roots, the first few say nothing.
    bool names_others = is_shared && roots->count.bits <= UINT64_C(2) * MOST_NAMED_ROOTS;
    for (size_t i = 0; names_others && i < MOST_NAMED_ROOTS && roots->first[i]; i++) {
        if (roots->first[i] != leak->root && named++)
            text_format(text, ", %s", roots->first[i]->name);
    }
    if (roots->count.kind == CELL_UNKNOWN) {
        text_append(text, " and perhaps other roots, which `path --all` lists");
    } else if (roots->count.bits > named) {
        text_append(text, " and ");
        text_append_grouped(text, roots->count.bits - named);
        text_format(text, " more root%s", roots->count.bits - named > 1 ? "s" : "");
    }
    text_append(text, ".\n");
    if (leak->suspect->holder.shares_items)
        text_append(text, "Something else holds the same objects, and must let go of them too; "
                          "`referrers` on one of them shows what.\n");
    else if (is_shared)
        text_append(text, "Something else refers to it too, so empty it: a new value in the field "
                          "would free nothing.\n");
}

static void append_loaders(struct text *text, const struct suspect *suspect)
{
    if (suspect->loaders == 0)
        return;
    text_append(text, "It keeps ");
    text_append_grouped(text, suspect->loaders);
    text_format(text, " loader%s from being unloaded, with ", suspect->loaders > 1 ? "s" : "");
    text_append_size(text, suspect->type_data);
    text_append(text, " of type data outside the heap.\n");
}

static struct error *append_what(struct heap *heap, const struct leak *leak, const char *type,
                                 const char *container, struct text *text)
{
    text_append_grouped(text, leak->items.count);
    text_append_char(text, ' ');
    text_append_inert(text, type);
    if (container && leak->suspect->claims.count > 1) {
        text_append(text, " in ");
        text_append_grouped(text, leak->suspect->claims.count);
        text_format(text, " %s", container);
    } else if (container) {
        text_format(text, " in one %s", container);
    }
    struct heap_object item;
    struct cell entries = cell_unknown();
    TRY(heap_read_object(heap, leak->item, &item));
    if (leak->items.count == 1)
        TRY(error_keep_fatal(object_entries(heap, &item, NULL, NULL, &entries)));
    if (entries.kind != CELL_UNKNOWN) {
        text_append(text, " of ");
        text_append_grouped(text, entries.bits);
        text_append(text, " entries");
    } else if (leak->suspect->objects > leak->items.count) {
        text_append(text, ", among ");
        text_append_grouped(text, leak->suspect->objects);
        text_append(text, " objects");
    }
    text_append(text, ".\n");
    return NULL;
}

// A stale word often points at one item or another, which changes nothing that matters.
static void append_stack_share(struct text *text, struct cell on_stacks, uint64_t retained)
{
    enum {
        LEAST_NOTABLE_SHARE = 100 // one part in this many
    };
    if (on_stacks.kind == CELL_UNKNOWN || on_stacks.bits < retained / LEAST_NOTABLE_SHARE + 1)
        return;
    text_append(text, "Running methods may be using ");
    text_append_size(text, on_stacks.bits);
    text_append(text, " of it, which would stay until they return.\n");
}

// The sum is unknown if any part is.
static struct error *measure_on_stacks(struct stack_search *search, struct heap *heap,
                                       const struct suspect *suspect, struct cell *total)
{
    *total = cell_size(0);
    vector_each (claim, &suspect->claims) {
        struct cell part;
        TRY(stack_search_measure(search, heap, *claim, &part));
        *total = cell_if(part.kind != CELL_UNKNOWN,
                         cell_size(min_u64(total->bits + part.bits, suspect->retained)));
        if (part.kind == CELL_UNKNOWN)
            break;
    }
    return NULL;
}

static struct error *emit_leak(struct call *call, struct heap *heap, struct stack_search *search,
                               const struct leak *leak)
{
    const struct suspect *suspect = leak->suspect;
    const char *type;
    const char *container = NULL;
    TRY(heap_type_name(heap, leak->items.type, &type));
    if (leak->container.type)
        TRY(heap_type_name(heap, leak->container.type, &container));
    double share = percent_of_whole(suspect->retained, heap->leaks->footprint.live);
    struct cell on_stacks;
    TRY(measure_on_stacks(search, heap, suspect, &on_stacks));

    AUTO_TEXT struct text summary = {0};
    text_append_inert(&summary, suspect->holder.text);
    text_append(&summary, suspect->holder.shares_items ? " shares " : " holds ");
    text_append_size(&summary, suspect->retained);
    text_format(&summary, ", %g%% of the live heap:\n", share);
    TRY(append_what(heap, leak, type, container, &summary));
    append_loaders(&summary, suspect);
    append_roots(&summary, leak);
    append_stack_share(&summary, on_stacks, suspect->retained);
    if (leak->root->kind == ROOT_FINALIZER)
        text_append(&summary, "A finalizer may be blocked; `stack --all` shows where.\n");
    TRY(text_check(&summary));
    return emit(call, cell_text(suspect->holder.text), cell_text(leak->path), cell_text(type),
                cell_count(leak->items.count), cell_size(suspect->retained),
                cell_address(container ? leak->container.address : leak->item),
                cell_text(leak->items.callback), cell_lines(leak->steps), cell_lines(summary.data),
                cell_real(share), cell_bool(suspect->holder.is_shared),
                cell_text(root_kind_name(leak->root->kind)), cell_text(container),
                cell_address(leak->items.type->id), on_stacks, cell_text(leak->root_name),
                leak->roots.count,
                cell_count(suspect->loaders ? suspect->loaders : suspect->claims.count),
                cell_if(suspect->loaders, cell_count(suspect->loaders)),
                cell_if(suspect->loaders, cell_size(suspect->type_data)));
}

static struct error *emit_leaks(struct call *call, struct heap *heap)
{
    CLEANUP(stack_search_deinit) struct stack_search search = {0};
    vector_each (leak, &heap->leaks->all)
        TRY(emit_leak(call, heap, &search, leak));
    return NULL;
}

struct finding {
    const char *name; // for programs
    const char *claim;
    uint64_t part;
    const char *beside;
    uint64_t whole;
    const char *advice;
};

static const struct table finding_table = {
    .name = "leaks.finding",
    COLUMNS({"finding", CELL_TEXT, 0}, {"bytes", CELL_SIZE, 0}, {"heap_bytes", CELL_SIZE, 0},
            {"summary", CELL_TEXT, 0}),
};

static struct error *report(struct call *call, struct finding finding)
{
    AUTO_TEXT struct text summary = {0};
    text_format(&summary, "%s: ", finding.claim);
    text_append_size(&summary, finding.part);
    text_format(&summary, " %s ", finding.beside);
    text_append_size(&summary, finding.whole);
    text_format(&summary, "; %s", finding.advice);
    TRY(text_check(&summary));
    session_warn(call->session, "%s", summary.data);

    struct output *output = call_secondary_output(call);
    struct cell cells[] = {cell_text(finding.name), cell_size(finding.part),
                           cell_size(finding.whole), cell_text(summary.data)};
    return output && output->format == FORMAT_JSON ? render_single(output, &finding_table, cells)
                                                   : NULL;
}

static struct error *report_waste(struct call *call, const struct footprint *footprint)
{
    uint64_t waste = footprint->dead + footprint->free;
    uint64_t size = footprint->live + waste;
    if (footprint->dead > size / 2 && footprint->dead >= LEAST_NOTABLE_IN_HEAP)
        return report(
            call,
            (struct finding){"garbage", "the heap is mostly garbage", footprint->dead, "of", size,
                             "a collection would free it, and `histogram --dead` shows it"});
    if (footprint->free > size / 2 && footprint->free >= LEAST_NOTABLE_IN_HEAP)
        return report(call,
                      (struct finding){"free", "the heap is mostly free space", footprint->free,
                                       "of", size, "`holes` shows where it is fragmented"});
    if (waste > size / 2 && waste >= 2 * LEAST_NOTABLE_IN_HEAP)
        return report(call,
                      (struct finding){"garbage_and_free",
                                       "the heap is mostly garbage and free space", waste, "of",
                                       size, "`histogram --dead` and `generations` show them"});
    return NULL;
}

static struct error *report_outside(struct call *call, const struct footprint *footprint)
{
    if (footprint->outside <= footprint->committed || footprint->outside < LEAST_NOTABLE_OUTSIDE)
        return NULL;
    return report(call, (struct finding){"outside",
                                         "most of the process's memory is outside the managed heap",
                                         footprint->outside, "beside the heap's",
                                         footprint->committed, "`rss` says what has it"});
}

static struct error *run_leaks(struct call *call)
{
    struct heap *heap;
    TRY(program_heap(call->program, &heap));
    struct code_choice choice = call_code_choice(call);
    TRY(heap_find_leaks(heap, &choice, &call->partial));
    const struct footprint *footprint = &heap->leaks->footprint;
    TRY(error_ignore(emit_leaks(call, heap), ERROR_STOP));
    TRY(report_waste(call, footprint));
    TRY(report_outside(call, footprint));
    if (heap->leaks->count > MOST_LEAKS)
        session_warn(call->session, "these are the largest %d of %zu suspects", MOST_LEAKS,
                     heap->leaks->count);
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
