#include "core/heap/walk/verify.h"

#include <inttypes.h>

#include "core/heap/walk/index.h"
#include "core/heap/walk/references.h"
#include "core/heap/walk/unfinished.h"

// Nobody could read more problems than this one by one.
enum {
    MOST_PROBLEMS = 100000
};

struct finding {
    struct heap_problem problem;
    uint64_t bad_target; // This is a bad reference's target, or 0 for other problems.
};

typedef VECTOR(struct finding) findings;
typedef VECTOR(struct address_range) ranges;

// Each worker has a checker of its own.
struct checker {
    struct heap *heap;
    const struct heap_object *object;
    const struct heap_run *last_run; // A reference tends to point near the one before.
    struct window spare;
    findings found;
    struct arena messages;
    struct verify_totals totals;
    uint64_t unchecked; // So many references lead to where a collection was at work.
    struct partial omissions;
} __attribute__((aligned(128)));

static struct error *record(struct checker *checker, struct finding finding)
{
    if (checker->found.count < MOST_PROBLEMS)
        return vector_push(&checker->found, finding);
    partial_add(&checker->omissions, finding.problem.address, 0,
                "there are too many problems to list");
    return NULL;
}

static struct error *record_bad_reference(struct checker *checker, struct reference reference,
                                          bool in_heap)
{
    if (heap_omits_objects(checker->heap)) {
        checker->totals.omitted++;
        return NULL;
    }
    if (heap_explains_dangling(checker->heap, reference.target)) {
        checker->unchecked++;
        return NULL;
    }
    struct finding finding = {.problem.address = checker->object->address,
                              .bad_target = reference.target};
    if (checker->found.count < MOST_PROBLEMS)
        finding.problem.problem = ALLOCATED(
            arena_format(&checker->messages, "bad reference at +0x%" PRIx64 ": 0x%" PRIx64 " is %s",
                         reference.offset, reference.target,
                         in_heap ? "not the start of an object" : "outside the heap"));
    return record(checker, finding);
}

static inline struct error *check_reference(void *context, struct reference reference)
{
    struct checker *checker = context;
    const struct heap_run *run = checker->last_run;
    if (reference.target < run->start || reference.target >= run->end)
        run = vector_find_range(&checker->heap->runs, reference.target);
    checker->totals.references++;
    // A collector frees what is dead before it clears the last weak reference to that.
    if (!run || !run_starts_object(checker->heap, run, reference.target))
        return checker->heap->is_traced && reference.kind == EDGE_WEAK
                   ? NULL
                   : record_bad_reference(checker, reference, run != NULL);
    checker->last_run = run;
    return NULL;
}

static struct error *check_batch(void *context, const struct object_batch *batch)
{
    struct checker *checker = (struct checker *)context + batch->worker;
    checker->last_run = batch->run;
    for (size_t i = 0; i < batch->count; i++) {
        const struct heap_object *object = checker->object = &batch->objects[i];
        checker->totals.objects += !object->type->is_free;
        if (!type_has_references(object->type))
            continue;
        const uint8_t *bytes;
        AUTO_ERROR struct error *error =
            object_bytes(checker->heap, object, batch->window, &checker->spare, &bytes);
        if (error_is_fatal(error))
            return TAKE(error);
        if (error)
            partial_add(&checker->omissions, object->address, object->size, "%s", error->message);
        else
            TRY(object_each_reference(checker->heap, object, bytes, check_reference, checker));
    }
    return NULL;
}

static struct error *record_damage(void *context, unsigned worker, const struct heap_damage *damage)
{
    struct checker *checker = (struct checker *)context + worker;
    const char *message = ALLOCATED(arena_string(&checker->messages, damage->problem));
    struct heap_problem problem = {damage->address, message, damage->previous,
                                   damage->bytes_skipped};
    return record(checker, (struct finding){.problem = problem});
}

static int compare_findings(const void *left, const void *right)
{
    const struct finding *a = left;
    const struct finding *b = right;
    int by_address = compare_u64(a->problem.address, b->problem.address);
    return by_address ? by_address : strcmp(a->problem.problem, b->problem.problem);
}

static bool is_referred_to(const findings *all, uint64_t target, struct address_range but_not_from)
{
    vector_each (finding, all) {
        uint64_t from = finding->problem.address;
        if (finding->bad_target == target &&
            (from < but_not_from.start || from >= but_not_from.end))
            return true;
    }
    return false;
}

// Space that a thread has just taken is known to that thread alone, whereas other objects refer to
// one that has been damaged.
static struct error *find_taken_spaces(const struct heap *heap, const findings *all, ranges *taken)
{
    AUTO_VECTOR thread_words words = {0};
    if (all->count > 0)
        TRY(heap_list_thread_words(heap, &words));
    vector_each (finding, all) {
        uint64_t address = finding->problem.address;
        if (finding->bad_target || vector_find_range(taken, address))
            continue;
        struct address_range space = heap_find_taken_space(heap, &words, address);
        if (space.end && !is_referred_to(all, address, space))
            TRY(vector_push(taken, space));
    }
    return NULL;
}

// A walk that an unfinished object has misled may also pass over the targets of sound references,
// unless the object is in a buffer, whose end stops that walk.
static bool may_be_misled(const struct heap *heap)
{
    vector_each (allocating, &heap->map.allocating) {
        if (allocating->frames.start < allocating->frames.end)
            return true;
    }
    return heap->map.state == HEAP_UNSETTLED;
}

// A reference into skipped or missing bytes is not known to be wrong, and would bury the cause.
static struct error *report(struct heap *heap, findings *all, problem_visitor *visit, void *context,
                            struct partial *partial)
{
    vector_sort(all, compare_findings);
    AUTO_VECTOR ranges taken = {0};
    TRY(find_taken_spaces(heap, all, &taken));
    vector_each (space, &taken)
        partial_add(partial, space->start, space->end - space->start,
                    "a thread may have been making an object there");
    bool is_misled = may_be_misled(heap);
    AUTO_VECTOR ranges skipped = {0};
    vector_each (finding, all) {
        const struct heap_problem *problem = &finding->problem;
        if (problem->bytes_skipped)
            TRY(vector_push(&skipped,
                            (struct address_range){problem->address,
                                                   problem->address + problem->bytes_skipped}));
    }
    vector_each (finding, all) {
        uint64_t target = finding->bad_target;
        uint8_t byte;
        bool missing = heap_region_at(heap, target) &&
                       !target_read_some(heap->program->target, target, 1, &byte);
        if (target && (missing || vector_find_range(&skipped, target)))
            continue;
        if (vector_find_range(&taken, finding->problem.address) ||
            vector_find_range(&taken, target))
            continue;
        if (!heap_is_unfinished(heap, finding->problem.address) &&
            !(is_misled && heap_is_unfinished(heap, target)))
            TRY(visit(context, &finding->problem));
        else if (!target)
            partial_add(partial, finding->problem.address, finding->problem.bytes_skipped,
                        "an object was being made there");
    }
    return NULL;
}

static struct error *check(struct heap *heap, struct checker *checkers, findings *all,
                           struct verify_totals *totals, struct partial *partial)
{
    struct partial seen_again_below = {0};
    TRY(heap_index(heap, &seen_again_below));
    struct heap_walk walk = {
        .label = "checking references",
        .visit = check_batch,
        .visit_damage = record_damage,
        .context = checkers,
    };
    TRY(heap_walk(heap, &walk, partial));
    for (struct checker *checker = checkers; checker < checkers + heap_workers(heap); checker++) {
        totals->objects += checker->totals.objects;
        totals->references += checker->totals.references;
        totals->omitted += checker->totals.omitted;
        totals->references -= checker->unchecked;
        partial_merge(partial, &checker->omissions);
        if (checker->unchecked > 0 && !is_partial(partial))
            partial_add(partial, 0, 0,
                        "a collection was freeing dead objects, so the references that lead to no "
                        "object may be those of other dead ones");
        vector_each (finding, &checker->found)
            TRY(vector_push(all, *finding));
    }
    return NULL;
}

struct error *heap_verify(struct heap *heap, problem_visitor *visit, void *context,
                          struct verify_totals *totals, struct partial *partial)
{
    unsigned workers = heap_workers(heap);
    AUTO_FREE struct checker *checkers =
        ALLOCATED(aligned_alloc(_Alignof(struct checker), workers * sizeof(*checkers)));
    for (unsigned i = 0; i < workers; i++)
        checkers[i] = (struct checker){.heap = heap};

    *totals = (struct verify_totals){0};
    AUTO_VECTOR findings all = {0};
    struct error *error = check(heap, checkers, &all, totals, partial);
    if (!error)
        error = report(heap, &all, visit, context, partial);
    for (unsigned i = 0; i < workers; i++) {
        window_deinit(&checkers[i].spare);
        vector_deinit(&checkers[i].found);
        arena_deinit(&checkers[i].messages);
    }
    return error;
}
