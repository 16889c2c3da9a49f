// This rule finds an owner outside the heap that is large beside the heap, or has grown more.
#include "core/diagnosis/rules/room.h"
#include "core/diagnosis/rules/rules.h"

// A runtime's own needs, as for its compiler, come to some tens of megabytes.
enum {
    LEAST_NOTED = 64 * MIB,
    LEAST_GROWTH_NOTED = 8 * MIB,
    LEAST_GROWTH_WARNED = 32 * MIB,
};

static const char *const remedies[OWNER_COUNT] = {
    [OWNER_TYPES] = "`loaders` shows whose types those are.",
    [OWNER_CODE] = "That is executable memory without a file.",
    [OWNER_STACKS] = "`stack --all --group` shows where the threads are.",
    [OWNER_DIRECT_BUFFERS] =
        "Each is freed when its object is collected; `path` on one shows what keeps it.",
    [OWNER_MALLOC_USED] = "Native code has allocated it, and has not freed it.",
    [OWNER_MALLOC_FREE] = "malloc's arenas keep what was freed; try MALLOC_ARENA_MAX=2.",
    [OWNER_UNEXPLAINED] = "It may be another allocator's; `rss --parts` lists the mappings.",
};

static struct error *add_owner(struct facts *facts, struct findings *findings,
                               enum memory_owner owner, enum severity severity,
                               struct finding **result)
{
    TRY(findings_add(findings, "native_memory", severity, "rss", result));
    (*result)->weight = facts->totals.resident[owner];
    partial_merge(&facts->partial, &facts->totals.owner_omissions);
    text_format(&(*result)->summary, "The native memory called \"%s\" comes to %s",
                memory_owner_name(owner), spell_size(facts->totals.resident[owner]).text);
    text_format(&(*result)->evidence, "%s\n", remedies[owner]);
    return NULL;
}

static uint64_t growth_of(uint64_t before, uint64_t now)
{
    return now - min_u64(before, now);
}

static struct error *find_growth(struct facts *facts, struct findings *findings, bool *has_grown)
{
    const struct totals *before = &facts->earlier->totals;
    const struct totals *now = &facts->totals;
    enum memory_owner fastest = OWNER_MALLOC_USED;
    uint64_t most = 0;
    for (enum memory_owner owner = 0; owner < OWNER_COUNT; owner++) {
        uint64_t growth = growth_of(before->resident[owner], now->resident[owner]);
        if (owner_is_native(owner) && growth > most) {
            fastest = owner;
            most = growth;
        }
    }
    *has_grown = most >= LEAST_GROWTH_NOTED;
    if (!*has_grown)
        return NULL;

    struct finding *finding;
    bool is_fast = most >= LEAST_GROWTH_WARNED && most >= before->resident[fastest] / 4 &&
                   fastest != OWNER_MALLOC_FREE;
    TRY(add_owner(facts, findings, fastest, is_fast ? SEVERITY_WARNING : SEVERITY_NOTE, &finding));
    finding->weight = now->live + most;
    partial_merge(&facts->partial, &before->owner_omissions);
    text_format(&finding->summary, " and has grown by %s", spell_size(most).text);
    if (facts->earlier->has_holders)
        text_format(&finding->summary, ", while the live heap went from %s to %s",
                    spell_size(before->live).text, spell_size(now->live).text);
    text_append_char(&finding->summary, '.');
    text_format(&finding->next, " --diff %s", facts->earlier->word);
    return NULL;
}

struct error *find_native_memory(struct facts *facts, struct findings *findings)
{
    bool has_grown = false;
    if (facts->totals.has_owners && facts->earlier && facts->earlier->totals.has_owners)
        TRY(find_growth(facts, findings, &has_grown));
    enum memory_owner owner = largest_native_owner(facts);
    uint64_t bytes = facts->totals.resident[owner];
    uint64_t live = facts->totals.live;
    if (has_grown || bytes < LEAST_NOTED || bytes <= live)
        return NULL;

    bool is_short =
        judge_container_room(facts) != SEVERITY_NOTE && bytes >= facts->container.used / 3;
    struct finding *finding;
    TRY(add_owner(facts, findings, owner, is_short ? SEVERITY_WARNING : SEVERITY_NOTE, &finding));
    if (facts->leaks)
        text_format(&finding->summary, ", while the heap's live objects have only %s",
                    spell_size(live).text);
    text_append_char(&finding->summary, '.');
    return NULL;
}
