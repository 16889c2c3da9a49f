#include "core/heap/graph/stack_roots.h"

#include "core/heap/walk/index.h"
#include "core/heap/walk/stack_scan.h"

// One of the two visitors is set.
struct stack_search {
    struct heap *heap;
    root_visitor *visit_root;
    stack_reference_visitor *visit_reference;
    void *context;
    VECTOR(struct stack_reference) sightings; // These are of the thread in hand.
};

static void stack_search_deinit(struct stack_search *search)
{
    vector_deinit(&search->sightings);
}

static struct error *find_sightings(struct stack_search *search, const stack_candidates *candidates)
{
    search->sightings.count = 0;
    vector_each (candidate, candidates) {
        struct stack_reference sighting = candidate->reference;
        struct heap_object object;
        struct partial reported = {0};
        TRY(heap_locate(search->heap, sighting.object, &object, &reported));
        if (!object.type || (!candidate->may_be_inside && object.address != sighting.object))
            continue;
        sighting.object = object.address;
        sighting.order = search->sightings.count;
        TRY(vector_push(&search->sightings, sighting));
    }
    return NULL;
}

// Of an object's sightings, a certain one comes first, and among equals the outermost.
static int compare_sightings(const void *left, const void *right)
{
    const struct stack_reference *a = left;
    const struct stack_reference *b = right;
    if (a->object != b->object)
        return compare_u64(a->object, b->object);
    return a->is_possible != b->is_possible ? compare_u64(a->is_possible, b->is_possible)
                                            : compare_u64(b->order, a->order);
}

// The sightings of one object are adjacent, and `first` must be the first of them.
static bool is_pinned(const struct stack_search *search, const struct stack_reference *first)
{
    for (const struct stack_reference *each = first;
         each <= vector_last(&search->sightings) && each->object == first->object; each++) {
        if (each->is_pinning)
            return true;
    }
    return false;
}

static struct error *visit_sightings(void *context, const struct thread *thread,
                                     const stack_candidates *candidates)
{
    struct stack_search *search = context;
    TRY(find_sightings(search, candidates));
    vector_sort(&search->sightings, compare_sightings);
    uint64_t previous = 0;
    AUTO_TEXT struct text label = {0};
    TRY(thread_append_label(search->heap->program, thread->id, &label));
    vector_each (sighting, &search->sightings) {
        if (sighting->object == previous)
            continue;
        previous = sighting->object;
        struct place place = {.name = sighting->method};
        if (!place.name && sighting->code)
            TRY(error_keep_fatal(program_place(search->heap->program, sighting->code, &place)));
        AUTO_TEXT struct text name = {0};
        if (sighting->is_possible)
            text_format(&name, "possible root: %s", sighting->slot ? "stack" : "register");
        else
            text_append(&name, "local");
        text_format(&name, " of %s", text_string(&label));
        if (place.name)
            text_format(&name, " in %s", place.name);
        TRY(text_check(&name));
        struct root root = {.kind = ROOT_STACK,
                            .name = name.data,
                            .slot = sighting->slot,
                            .object = sighting->object,
                            .thread = thread->id,
                            .is_possible = sighting->is_possible,
                            .is_pinning = is_pinned(search, sighting)};
        TRY(search->visit_root(search->context, &root));
    }
    return NULL;
}

struct error *stack_each_root(struct heap *heap, root_visitor *visit, void *context,
                              struct partial *partial)
{
    CLEANUP(stack_search_deinit)
    struct stack_search search = {.heap = heap, .visit_root = visit, .context = context};
    return stacks_each_candidates(heap, visit_sightings, &search, partial);
}

static struct error *visit_first_sightings(void *context, const struct thread *thread,
                                           const stack_candidates *candidates)
{
    (void)thread;
    struct stack_search *search = context;
    TRY(find_sightings(search, candidates));
    AUTO_MAP struct map chosen = {0};
    vector_each (sighting, &search->sightings) {
        const struct stack_reference *earlier = map_get(&chosen, sighting->object);
        if (!earlier || (earlier->is_possible && !sighting->is_possible))
            TRY(map_put(&chosen, sighting->object, sighting));
    }
    vector_each (sighting, &search->sightings) {
        if (map_get(&chosen, sighting->object) == sighting)
            TRY(search->visit_reference(search->context, sighting));
    }
    return NULL;
}

struct error *thread_each_reference(struct heap *heap, const struct thread *thread,
                                    stack_reference_visitor *visit, void *context,
                                    struct partial *partial)
{
    CLEANUP(stack_search_deinit)
    struct stack_search search = {.heap = heap, .visit_reference = visit, .context = context};
    return thread_visit_candidates(heap, thread, visit_first_sightings, &search, partial);
}
