// This rule names the holders that are large, and those that have grown. One dump cannot tell a
// leak from a cache, so a large holder is only a note while there is room to spare.
#include "core/diagnosis/rules/room.h"
#include "core/diagnosis/rules/rules.h"
#include "core/types/lasting_name.h"

// Each share is one part in so many of the live heap.
enum {
    MOST_NAMED = 3,
    LEAST_NOTED = MIB,
    LEAST_NOTED_SHARE = 20,
    LEAST_WARNED_SHARE = 5,

    LEAST_GROWTH_NOTED = 128 * KIB,
    LEAST_GROWTH_NOTED_SHARE = 100,
    LEAST_GROWTH_WARNED = MIB,
    LEAST_GROWTH_WARNED_SHARE = 20,

    LEAST_LOADERS_WARNED = 5,
};

static bool is_named(const struct findings *findings, const char *holder)
{
    vector_each (finding, &findings->all) {
        if ((*finding)->holder && string_equal((*finding)->holder, holder))
            return true;
    }
    return false;
}

static struct error *find_leak(const struct facts *facts, const char *lasting_name,
                               const struct leak **result)
{
    *result = NULL;
    vector_each (leak, &facts->leaks->all) {
        AUTO_TEXT struct text name = {0};
        text_append_lasting_name(&name, leak->suspect->holder.text);
        TRY(text_check(&name));
        if (!*result && string_equal(text_string(&name), lasting_name))
            *result = leak;
    }
    return NULL;
}

static bool has_stale_loaders(const struct leak *leak)
{
    return leak->suspect->loaders > 0 && !leak->is_soft;
}

static struct error *add_loaders(struct facts *facts, struct findings *findings,
                                 const struct leak *leak)
{
    const struct suspect *suspect = leak->suspect;
    struct finding *finding;
    TRY(findings_add(findings, "loader_leak",
                     suspect->loaders >= LEAST_LOADERS_WARNED ? SEVERITY_WARNING : SEVERITY_NOTE,
                     "", &finding));
    finding->weight = suspect_weight(suspect);
    finding_count_loaders(finding, suspect);
    text_append(&finding->summary, ": ");
    TRY(finding_blame_leak(findings, finding, facts, leak));
    text_append_char(&finding->summary, '.');
    return NULL;
}

// Objects may only have passed from one holder to another, so the whole heap must have grown too.
static bool grows_fast(const struct facts *facts, uint64_t growth)
{
    uint64_t before = facts->earlier->totals.live;
    uint64_t of_heap = facts->totals.live - min_u64(before, facts->totals.live);
    return min_u64(growth, of_heap) >=
           max_u64(LEAST_GROWTH_WARNED, before / LEAST_GROWTH_WARNED_SHARE);
}

static struct error *add_growth(struct facts *facts, struct findings *findings,
                                const struct change *change, const struct leak *leak,
                                struct finding **result)
{
    uint64_t growth = (uint64_t)bytes_delta(change);
    bool is_fast = grows_fast(facts, growth) && !(leak && leak->is_soft);
    TRY(findings_add(findings, "leak", is_fast ? SEVERITY_WARNING : SEVERITY_NOTE, "", result));
    struct finding *finding = *result;
    // What has grown comes before what is only large.
    finding->weight = facts->totals.live + growth;
    TRY(finding_name_holder(findings, finding, leak ? leak->suspect->holder.text : change->holder));
    text_format(&finding->summary, " has grown by %s, to %s, in objects such as %s.",
                spell_size(growth).text, spell_size(change->amounts[LATER].bytes).text,
                change->type);
    if (facts->earlier->doubt)
        text_format(&finding->summary, " The earlier dump %s.", facts->earlier->doubt);
    if (leak)
        finding_show_path(finding, leak);
    text_format(&finding->evidence, "The live heap went from %s to %s.\n",
                spell_size(facts->earlier->totals.live).text, spell_size(facts->totals.live).text);
    text_format(&finding->next, "diff %s --by holder%s", facts->earlier->word, facts->choice_words);
    return NULL;
}

static struct error *find_growth(struct facts *facts, struct findings *findings)
{
    uint64_t least =
        max_u64(LEAST_GROWTH_NOTED, facts->earlier->totals.live / LEAST_GROWTH_NOTED_SHARE);
    struct finding *last = NULL;
    size_t count = 0;
    vector_each (change, &facts->earlier->growth.changes) {
        const struct leak *leak;
        if (bytes_delta(*change) < (int64_t)least)
            break;
        TRY(find_leak(facts, (*change)->holder, &leak));
        if ((!leak || !has_stale_loaders(leak)) && count++ < MOST_NAMED)
            TRY(add_growth(facts, findings, *change, leak, &last));
    }
    if (last && count > MOST_NAMED)
        text_format(&last->evidence, "Holders that have grown by less: %zu.\n", count - MOST_NAMED);
    return NULL;
}

static struct error *add_large(struct facts *facts, struct findings *findings,
                               const struct leak *leak, struct finding **result)
{
    uint64_t retained = leak->suspect->retained;
    bool is_short = judge_heap_room(facts) != SEVERITY_NOTE ||
                    (judge_container_room(facts) != SEVERITY_NOTE &&
                     retained >= facts->container.used / LEAST_WARNED_SHARE);
    bool is_warning =
        is_short && !leak->is_soft && retained >= facts->totals.live / LEAST_WARNED_SHARE;
    TRY(findings_add(findings, "leak", is_warning ? SEVERITY_WARNING : SEVERITY_NOTE, "", result));
    (*result)->weight = retained;
    TRY(finding_blame_leak(findings, *result, facts, leak));
    text_append_char(&(*result)->summary, '.');
    return NULL;
}

struct error *find_leaks(struct facts *facts, struct findings *findings)
{
    if (!facts->leaks)
        return NULL;
    if (facts->earlier && facts->earlier->has_holders)
        TRY(find_growth(facts, findings));
    struct finding *last = NULL;
    size_t count = 0;
    vector_each (leak, &facts->leaks->all) {
        const struct suspect *suspect = leak->suspect;
        if (is_named(findings, suspect->holder.text))
            continue;
        if (has_stale_loaders(leak))
            TRY(add_loaders(facts, findings, leak));
        else if (suspect->retained >=
                     max_u64(LEAST_NOTED, facts->totals.live / LEAST_NOTED_SHARE) &&
                 count++ < MOST_NAMED)
            TRY(add_large(facts, findings, leak, &last));
    }
    if (last && count > MOST_NAMED)
        text_format(&last->evidence, "Smaller holders that `leaks` lists: %zu.\n",
                    count - MOST_NAMED);
    return NULL;
}
