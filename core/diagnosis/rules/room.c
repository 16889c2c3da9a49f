#include "core/diagnosis/rules/room.h"

#include "core/diagnosis/leak_summary.h"
#include "core/stack/thread_label.h"

enum {
    WARNING_PERCENT = 80,
    CRITICAL_PERCENT = 90,
    LEAST_BLAMED_SHARE = 5, // A suspect has filled the heap if it has one part in so many.
};

static enum severity judge_room(uint64_t used, uint64_t limit)
{
    if (limit == 0 || used < limit / 100 * WARNING_PERCENT)
        return SEVERITY_NOTE;
    return used < limit / 100 * CRITICAL_PERCENT ? SEVERITY_WARNING : SEVERITY_CRITICAL;
}

uint64_t firm_live_bytes(const struct facts *facts)
{
    return facts->leaks ? facts->leaks->footprint.live - facts->leaks->footprint.soft : 0;
}

enum severity judge_heap_room(const struct facts *facts)
{
    return judge_room(firm_live_bytes(facts), facts->heap_limit);
}

enum severity judge_container_room(const struct facts *facts)
{
    const struct container_memory *container = &facts->container;
    const uint64_t *resident = facts->totals.resident;
    uint64_t in_heap = resident[OWNER_OBJECTS] + resident[OWNER_HEAP_FREE];
    uint64_t outside = container->used - min_u64(in_heap, container->used);
    // A heap takes all the room that it was given. That is as it should be if it fits in the
    // container at its largest, and is far from full of live objects.
    if (facts->leaks && facts->heap_limit && outside + facts->heap_limit < container->limit &&
        firm_live_bytes(facts) < facts->heap_limit / 2 && outside < in_heap)
        return SEVERITY_NOTE;
    return judge_room(container->used, container->limit);
}

bool owner_is_native(enum memory_owner owner)
{
    return owner > OWNER_COLLECTOR && owner != OWNER_FILES;
}

enum memory_owner largest_native_owner(const struct facts *facts)
{
    enum memory_owner largest = OWNER_MALLOC_USED;
    for (enum memory_owner owner = 0; owner < OWNER_COUNT; owner++) {
        if (owner_is_native(owner) &&
            facts->totals.resident[owner] > facts->totals.resident[largest])
            largest = owner;
    }
    return largest;
}

struct error *finding_name_holder(struct findings *findings, struct finding *finding,
                                  const char *holder)
{
    bool is_in_words = holder[strspn(holder, "abcdefghijklmnopqrstuvwxyz")] == ' ';
    if (is_in_words)
        text_append(&finding->summary, finding->summary.length ? "the " : "The ");
    text_append_without_thread_names(&finding->summary, holder);
    finding->holder = ALLOCATED(arena_string(&findings->arena, holder));
    return NULL;
}

void finding_count_loaders(struct finding *finding, const struct suspect *suspect)
{
    text_format(&finding->summary, "%s %s", spell_count(suspect->loaders).text,
                plural(suspect->loaders, "loader", "loaders"));
    // A heap dump does not say how large a loader's type data is.
    if (suspect->type_data > 0)
        text_format(&finding->summary, " with %s of type data",
                    spell_size(suspect->type_data).text);
    text_append(&finding->summary, " cannot unload");
}

void finding_show_path(struct finding *finding, const struct leak *leak)
{
    size_t start = finding->evidence.length;
    text_format(&finding->evidence, "Path: %s", leak->path);
    text_end_line(&finding->evidence, start);
}

struct error *finding_blame_leak(struct findings *findings, struct finding *finding,
                                 const struct facts *facts, const struct leak *leak)
{
    const struct suspect *suspect = leak->suspect;
    CLEANUP(stack_search_deinit) struct stack_search search = {0};
    CLEANUP(leak_summary_deinit) struct leak_summary summary = {0};
    TRY(leak_summary_init(&summary, facts->leaks, leak, &search));
    TRY(finding_name_holder(findings, finding, suspect->holder.text));
    text_format(&finding->summary, " %s %s, %g%% of the live heap, in %s %s",
                suspect->holder.shares_items ? "and other holders share" : "holds",
                spell_size(suspect->retained).text, summary.share,
                spell_count(leak->items.count).text, summary.type);

    // The first two lines of the suspect's own summary say what the sentence has said.
    const char *rest = text_string(&summary.sentences);
    for (int line = 0; line < 2 && strchr(rest, '\n'); line++)
        rest = strchr(rest, '\n') + 1;
    finding_show_path(finding, leak);
    text_append(&finding->evidence, rest);
    text_truncate(&finding->next, 0);
    text_format(&finding->next, "leaks%s | head %td", facts->choice_words,
                leak - facts->leaks->all.items + 1);
    return NULL;
}

struct error *finding_explain_heap(struct findings *findings, struct finding *finding,
                                   const struct facts *facts)
{
    const struct leak *largest =
        facts->leaks && facts->leaks->all.count ? facts->leaks->all.items : NULL;
    if (largest && largest->suspect->retained >= facts->totals.live / LEAST_BLAMED_SHARE) {
        text_append(&finding->summary, ": ");
        TRY(finding_blame_leak(findings, finding, facts, largest));
    } else if (facts->leaks) {
        text_append(&finding->summary, ", and no one holder has a fifth of the live heap");
        text_truncate(&finding->next, 0);
        text_append(&finding->next, "histogram --live");
    }
    text_append_char(&finding->summary, '.');
    return NULL;
}

void finding_explain_native(struct finding *finding, const struct facts *facts)
{
    enum memory_owner owner = largest_native_owner(facts);
    if (facts->totals.has_owners) {
        text_format(&finding->summary, ": the largest owner outside the heap is \"%s\", with %s",
                    memory_owner_name(owner), spell_size(facts->totals.resident[owner]).text);
        text_truncate(&finding->next, 0);
        text_append(&finding->next, "rss");
        if (is_partial(&facts->totals.owner_omissions))
            text_format(&finding->evidence, "The owners are known only in part: %s\n",
                        facts->totals.owner_omissions.cause);
    }
    text_append_char(&finding->summary, '.');
}
