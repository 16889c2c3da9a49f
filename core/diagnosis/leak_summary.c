#include "core/diagnosis/leak_summary.h"

#include "core/base/percent.h"
#include "core/base/unicode.h"

static void append_roots(struct text *text, const struct leak *leak)
{
    const struct root_count *roots = &leak->roots;
    bool is_shared = leak->suspect->holder.is_shared;
    if (!is_shared && roots->count.bits == 1 &&
        string_equal(leak->root_name, leak->suspect->holder.text))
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
    if (leak->containers > 1) {
        text_append(text, " in ");
        text_append_grouped(text, leak->containers);
        text_format(text, " %s", container);
    } else if (leak->containers == 1) {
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
        LEAST_NOTABLE_SHARE = 100 // A share is notable from one part in this many.
    };
    if (on_stacks.kind == CELL_UNKNOWN || on_stacks.bits < retained / LEAST_NOTABLE_SHARE + 1)
        return;
    text_append(text, "Running methods may be using ");
    text_append_size(text, on_stacks.bits);
    text_append(text, " of it, which would stay until they return.\n");
}

// The sum is unknown if any part is.
static struct error *measure_on_stacks(struct stack_search *search,
                                       const struct retention *retention,
                                       const struct suspect *suspect, struct cell *total)
{
    *total = cell_size(0);
    vector_each (claim, &suspect->claims) {
        struct cell part;
        TRY(stack_search_measure(search, retention, *claim, &part));
        *total = cell_if(part.kind != CELL_UNKNOWN,
                         cell_size(min_u64(total->bits + part.bits, suspect->retained)));
        if (part.kind == CELL_UNKNOWN)
            break;
    }
    return NULL;
}

struct error *leak_summary_init(struct leak_summary *summary, const struct leaks *leaks,
                                const struct leak *leak, struct stack_search *search)
{
    struct heap *heap = leaks->suspects.heap;
    const struct suspect *suspect = leak->suspect;
    TRY(heap_type_name(heap, leak->items.type, &summary->type));
    if (leak->container.type)
        TRY(heap_type_name(heap, leak->container.type, &summary->container));
    summary->share = percent_of_whole(suspect->retained, leaks->footprint.live);
    TRY(measure_on_stacks(search, leaks->suspects.retention, suspect, &summary->on_stacks));

    struct text *text = &summary->sentences;
    text_append_inert(text, suspect->holder.text);
    text_append(text, suspect->holder.shares_items ? " shares " : " holds ");
    text_append_size(text, suspect->retained);
    text_format(text, ", %g%% of the live heap:\n", summary->share);
    TRY(append_what(heap, leak, summary->type, summary->container, text));
    append_loaders(text, suspect);
    append_roots(text, leak);
    append_stack_share(text, summary->on_stacks, suspect->retained);
    if (leak->root->kind == ROOT_FINALIZER)
        text_append(text, "A finalizer may be blocked; `stack --all` shows where.\n");
    return text_check(text);
}

void leak_summary_deinit(struct leak_summary *summary)
{
    text_deinit(&summary->sentences);
}
