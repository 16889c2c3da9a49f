#include "core/diagnosis/facts.h"

#include "core/diagnosis/kinship.h"
#include "core/heap/analysis/analyses.h"
#include "core/memory/owners.h"
#include "core/target/linux/headroom.h"

static struct error *sum_owners(struct program *program, struct totals *totals)
{
    AUTO_LEDGER struct ledger ledger = {0};
    TRY(memory_require_residency(program->target));
    TRY(memory_find_owners(program, &ledger, &totals->owner_omissions));
    vector_each (account, &ledger.accounts)
        totals->resident[(*account)->owner] += (*account)->amount.bytes[RESIDENT];
    totals->has_owners = true;
    return NULL;
}

static struct error *add_earlier_holders(struct earlier *earlier, struct program *program,
                                         const struct code_choice *choice, struct partial *partial)
{
    struct heap *heap;
    const struct retention *retention;
    TRY(program_heap(program, &heap));
    TRY(heap_retention(heap, &retention, partial));
    TRY(growth_add_holders(&earlier->growth, EARLIER, heap, choice, partial));
    earlier->totals.live = retained_at(retention, TREE_TOP);
    earlier->has_holders = true;
    return NULL;
}

struct error *earlier_take(struct earlier *earlier, struct program *program, struct program *later,
                           const struct code_choice *choice, struct partial *partial)
{
    if (!string_equal(program->runtime.name, later->runtime.name))
        return error_create(
            ERROR_USAGE, "its runtime is %s, and not %s; give an earlier dump of the same program",
            program->runtime.name, later->runtime.name);
    struct kinship kinship;
    TRY(kinship_judge(program, later, &kinship));
    earlier->doubt = kinship.doubt;
    if (kinship.is_swapped)
        return error_create(ERROR_USAGE, "it was taken later than the target; swap the two");

    earlier->totals.threads = program->target->threads.count;
    if (program->instance)
        TRY(partial_go_on_without(partial, "holders",
                                  add_earlier_holders(earlier, program, choice, partial)));
    // Dumps that are measured in different ways would differ by what only one of them counts.
    if (program->target->knows_residency == later->target->knows_residency)
        return partial_go_on_without(partial, "native memory",
                                     sum_owners(program, &earlier->totals));
    partial_add(partial, 0, 0,
                "native memory is not compared, since only one of the two records which pages were "
                "resident; take both with `snapshot`");
    return NULL;
}

void earlier_deinit(struct earlier *earlier)
{
    growth_deinit(&earlier->growth);
}

void facts_deinit(struct facts *facts)
{
    locks_deinit(&facts->locks);
    pools_deinit(&facts->pools);
    exception_census_deinit(&facts->exceptions);
    text_deinit(&facts->examined);
}

struct error *facts_go_on_without(struct facts *facts, struct findings *findings, const char *what,
                                  struct error *error)
{
    if (!error || error_is_fatal(error))
        return error;
    partial_add(&facts->partial, 0, 0, "%s could not be examined: %s", what, error->message);
    return findings_add_gap(findings, what, error);
}

static struct error *require_threads(struct facts *facts)
{
    return facts->totals.threads > 0 ? NULL
                                     : error_create(ERROR_NOT_FOUND, "the dump records no thread");
}

static struct error *gather_locks(struct facts *facts)
{
    facts->locks.names_only_awaited = true;
    AUTO_ERROR struct error *error =
        program_find_locks(facts->program, &facts->locks, &facts->partial);
    if (!error || error_is_fatal(error))
        return TAKE(error);
    locks_deinit(&facts->locks);
    facts->locks = (struct locks){0};
    TRY(waits_init(&facts->locks.waits, facts->program, false, &(struct wait_omissions){0}));
    return TAKE(error);
}

static struct error *gather_heap(struct facts *facts)
{
    struct heap *heap;
    TRY(program_heap(facts->program, &heap));
    TRY(heap_require_walkable(heap, &facts->partial));
    facts->heap = heap;
    TRY(heap_leaks(heap, &facts->choice, &facts->leaks, &facts->partial));
    facts->totals.live = facts->leaks->footprint.live;
    return NULL;
}

static struct error *gather_growth(struct facts *facts)
{
    facts->earlier->has_holders = false;
    TRY(growth_add_holders(&facts->earlier->growth, LATER, facts->heap, &facts->choice,
                           &facts->partial));
    growth_finish(&facts->earlier->growth);
    facts->earlier->has_holders = true;
    return NULL;
}

static struct error *gather_pools(struct facts *facts)
{
    facts->pools.names_only_starved = true;
    return heap_find_pools(facts->heap, &facts->pools, &facts->partial);
}

static struct error *gather_exceptions(struct facts *facts)
{
    return exception_census_take(facts->heap, (struct object_filter){0}, false, &facts->exceptions,
                                 &facts->partial);
}

static struct error *gather_owners(struct facts *facts)
{
    return sum_owners(facts->program, &facts->totals);
}

// The oldest generation comes last.
static struct error *note_generation(void *context, const struct generation *generation)
{
    struct facts *facts = context;
    if (generation->collections.kind != CELL_UNKNOWN)
        facts->full_collections = generation->collections.bits;
    return NULL;
}

static struct error *gather_limits(struct facts *facts)
{
    struct program *program = facts->program;
    struct machine machine = {0};
    if (program_offers(program, setup.machine))
        TRY(error_keep_fatal(program->runtime.setup.machine(program->instance, &machine)));
    if (program_offers(program, collector.generations))
        TRY(error_keep_fatal(
            program->runtime.collector.generations(program->instance, note_generation, facts)));
    facts->collections = program_count_collections(program);
    facts->heap_limit = machine.memory_limit.bits;

    struct container_memory *container = &facts->container;
    *container = target_read_container(program->target);
    // A runtime may have noted its container's limit. The process's own pages then stand for the
    // use.
    if (container->limit == 0 && facts->totals.has_owners && machine.limited_by.kind == CELL_TEXT &&
        string_equal(machine.limited_by.text, "container")) {
        container->limit = machine.physical_memory.bits;
        for (enum memory_owner owner = 0; owner < OWNER_COUNT; owner++)
            container->used += owner == OWNER_FILES ? 0 : facts->totals.resident[owner];
    }
    if (container->limit == UINT64_MAX)
        *container = (struct container_memory){0};
    return NULL;
}

static struct error *examine(struct facts *facts, struct findings *findings, const char *what,
                             struct error *(*gather)(struct facts *facts))
{
    struct error *error = gather(facts);
    if (!error)
        text_format(&facts->examined, "%s%s", facts->examined.length ? ", " : "", what);
    return facts_go_on_without(facts, findings, what, error);
}

struct error *facts_gather(struct facts *facts, struct findings *findings)
{
    struct program *program = facts->program;
    facts->totals.threads = program->target->threads.count;
    if (program->target->bytes_cut_off)
        TRY(findings_add_gap(findings, "the end of the dump",
                             error_create(ERROR_FAULT, "it lacks its last %s",
                                          spell_size(program->target->bytes_cut_off).text)));
    if (program->heap && is_partial(&program->heap->map.omission))
        TRY(facts_go_on_without(
            facts, findings, "a part of the dump",
            error_create(ERROR_FAULT, "%s", program->heap->map.omission.cause)));
    TRY(examine(facts, findings, "crashes and threads", require_threads));
    // The heap comes first, since its index shortens the walks of the rest.
    if (program->instance || program->runtime_problem)
        TRY(examine(facts, findings, "the heap", gather_heap));
    if (facts->earlier && !facts->leaks)
        facts->earlier->has_holders = false;
    if (facts->earlier && facts->earlier->has_holders)
        TRY(examine(facts, findings, "the heap's growth", gather_growth));
    if (facts->totals.threads > 0)
        TRY(examine(facts, findings, "locks", gather_locks));
    if (facts->heap && program_offers(program, hangs.thread_pools))
        TRY(examine(facts, findings, "thread pools", gather_pools));
    if (facts->heap && program_offers(program, code.exception_chain))
        TRY(examine(facts, findings, "exceptions", gather_exceptions));
    if (!program->runtime.file.format)
        TRY(examine(facts, findings, "native memory", gather_owners));
    TRY(gather_limits(facts));
    return text_check(&facts->examined);
}
