// Where memory accumulates, in figures and in words.

#include "core/heap/leaks.h"

#include "core/heap/object.h"
#include "core/heap/stack_share.h"
#include "repl/commands/commands.h"
#include "repl/percent.h"
#include "repl/render/renderer.h"

// Less than this is no one's problem, whatever share it is.
#define LEAST_NOTABLE_IN_HEAP (4 * MIB)
#define LEAST_NOTABLE_OUTSIDE (64 * MIB)

static void append_sharers(struct text *text, const struct leak *leak)
{
    if (leak->pile.is_scattered)
        text_format(text, "The first is held by %s, and by ", leak->holder->name);
    else
        text_append(text, "It is also held by ");
    if (!leak->others[0])
        text_append(text, "other roots");
    for (size_t i = 0; i < MOST_OTHER_HOLDERS && leak->others[i]; i++)
        text_format(text, "%s%s", i > 0 ? ", " : "", leak->others[i]->name);
    text_append(text, "; all must let go of it.\n");
}

static struct error *append_what(struct heap *heap, const struct leak *leak, const char *type,
                                 const char *container, struct text *text)
{
    text_append_grouped(text, leak->pile.count);
    text_format(text, " %s", type);
    if (container)
        text_format(text, " in one %s", container);
    struct heap_object item;
    struct cell entries = cell_unknown();
    TRY(heap_read_object(heap, leak->item, &item));
    if (leak->pile.count == 1)
        TRY(error_keep_fatal(object_entries(heap, &item, NULL, NULL, &entries)));
    if (entries.kind != CELL_UNKNOWN) {
        text_append(text, " of ");
        text_append_grouped(text, entries.bits);
        text_append(text, " entries");
    } else if (leak->pile.objects > leak->pile.count) {
        text_append(text, ", among ");
        text_append_grouped(text, leak->pile.objects);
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

static struct error *emit_leak(struct call *call, struct heap *heap, struct stack_search *search,
                               const struct leak *leak)
{
    const struct pile *pile = &leak->pile;
    const char *type;
    const char *container = NULL;
    TRY(heap_type_name(heap, pile->type, &type));
    if (leak->container.type)
        TRY(heap_type_name(heap, leak->container.type, &container));
    double share = percent_of_whole(pile->retained, heap->leaks->footprint.live);
    struct cell on_stacks = cell_unknown();
    if (!pile->is_scattered)
        TRY(stack_search_measure(search, heap, pile->position, &on_stacks));

    AUTO_TEXT struct text summary = {0};
    if (pile->is_scattered)
        text_append(&summary, "Objects that each have several holders add up to ");
    else
        text_format(&summary, "%s %s ", leak->holder->name, pile->is_shared ? "shares" : "holds");
    text_append_size(&summary, pile->retained);
    text_format(&summary, ", %g%% of the live heap:\n", share);
    TRY(append_what(heap, leak, type, container, &summary));
    if (pile->is_shared)
        append_sharers(&summary, leak);
    append_stack_share(&summary, on_stacks, pile->retained);
    if (leak->holder->kind == ROOT_FINALIZER)
        text_append(&summary, "A finalizer may be blocked; `stack --all` shows where.\n");
    TRY(text_check(&summary));
    return emit(call, cell_text(leak->holder->name), cell_text(leak->path), cell_text(type),
                cell_count(pile->count), cell_size(pile->retained),
                cell_address(container ? leak->container.address : leak->item),
                cell_lines(summary.data), cell_real(share), cell_bool(pile->is_shared),
                cell_text(root_kind_name(leak->holder->kind)), cell_text(container),
                cell_address(pile->type->id), on_stacks);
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
                                       "of", size, "`generations` shows where it is fragmented"});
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
    TRY(heap_find_leaks(heap, &call->partial));
    const struct footprint *footprint = &heap->leaks->footprint;
    TRY(error_ignore(emit_leaks(call, heap), ERROR_STOP));
    TRY(report_waste(call, footprint));
    TRY(report_outside(call, footprint));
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
    .summary = "The few places where memory accumulates, and what holds each",
    .help =
        "It gives up to ten places that each retain a hundredth of the live heap or more. path "
        "leads from the holder to the object at address: the collection, or else one of the items. "
        "type and count say what piles up there, and share is in per cent of the live heap. If "
        "shared is true, other roots hold the same objects. on_stacks is as for `retained`. A "
        "warning says when the heap is mostly "
        "garbage or free space, or most memory is outside it. JSON also has it as a leaks.finding "
        "row, whose finding is garbage, free, garbage_and_free or outside, with its bytes beside "
        "heap_bytes. One dump shows what is large; `diff` shows what grows.",
    .example = "leaks",
    .table =
        {
            COLUMNS({"holder", CELL_TEXT, COLUMN_SHRINKS}, {"path", CELL_TEXT, COLUMN_SHRINKS},
                    {"type", CELL_TEXT, COLUMN_SHRINKS}, {"count", CELL_COUNT, 0},
                    {"retained", CELL_SIZE, 0}, {"address", CELL_ADDRESS, 0},
                    {"summary", CELL_LINES, 0}, {"share", CELL_REAL, COLUMN_HIDDEN},
                    {"shared", CELL_BOOL, COLUMN_HIDDEN}, {"kind", CELL_TEXT, COLUMN_HIDDEN},
                    {"container", CELL_TEXT, COLUMN_HIDDEN},
                    {"type_id", CELL_ADDRESS, COLUMN_HIDDEN},
                    {"on_stacks", CELL_SIZE, COLUMN_HIDDEN}),
            .style = STYLE_RECORD,
            .if_empty = "No one place holds a hundredth of the live heap.",
        },
    .pause = PAUSE_AT_REST,
    .run = run_leaks,
};
