// The search takes the same steps in the same order as the first rounds of path_search.c. It has no
// index, so it believes any reference, and checks only the objects of the route that it finds.

#include "core/heap/graph/route.h"

#include "core/heap/digraph/digraph.h"
#include "core/heap/graph/edge_ranks.h"
#include "core/heap/graph/run_hints.h"
#include "core/heap/graph/slot_exceptions.h"
#include "core/heap/objects/links.h"
#include "core/heap/walk/index.h"
#include "core/heap/walk/references.h"

enum {
    MOST_WAITING = 64,
    PREFETCH_DISTANCE = 16,
    KNOWN_TYPE_BITS = 14,
};

struct error *step_append_via(struct heap *heap, const struct roots *roots, uint64_t from,
                              uint64_t to, struct text *text)
{
    const struct root *field = roots_dependent_static(roots, from, to);
    if (field) {
        text_format(text, "(static %s)", field->name);
        return text_check(text);
    }
    struct heap_object object;
    uint64_t offset;
    TRY(heap_read_object(heap, from, &object));
    TRY(object_find_link(heap, &object, to, &offset));
    return object_append_link(heap, &object, offset, text);
}

// A visit is an object that has been reached, or a root. They are numbered in that order.
struct visit {
    uint64_t address;  // For a root this is its index.
    uint32_t previous; // It is NO_NODE for a root.
    uint16_t type;
    bool is_postponed; // It is a thread's object, which is expanded after what the statics hold.
};

struct run_state {
    uint64_t start;
    uint64_t end;
    uint64_t *seen;       // This has a bit for each aligned address.
    const uint8_t *bytes; // This is NULL unless the whole run can be read in place.
};

// A reference waits like this while its target is on its way from memory.
struct waiting_edge {
    uint64_t target;
    const struct run_state *run;
    uint32_t from;
};

// This is what the search needs of a type, by the word that a plain header has for it.
struct known_type {
    uint64_t word;
    uint32_t base_size; // It is 0 in a place that is empty.
    uint16_t index;
    bool has_references;
};

struct search {
    struct heap *heap;
    const struct roots *roots;
    uint64_t wanted;
    uint32_t found;

    struct edge_ranks ranks;
    enum edge_rank allowed;
    struct slot_exceptions exceptions;
    VECTOR(struct run_state) runs;
    struct run_hints *hints;
    struct known_type *known_types; // Each is at the hash of its word, until another replaces it.
    uint64_t *seen;
    struct window of_source;
    struct window of_target;

    struct visit *visits;
    uint32_t most_visits;
    uint32_t head;
    uint32_t tail;
    VECTOR(uint32_t) deferred;

    uint32_t expanded; // This is the visit whose references are being listed.
    struct waiting_edge waiting[MOST_WAITING];
    size_t waiting_count;
};

static void search_deinit(struct search *search)
{
    edge_ranks_deinit(&search->ranks);
    slot_exceptions_deinit(&search->exceptions);
    vector_deinit(&search->runs);
    free(search->hints);
    free(search->known_types);
    vector_deinit(&search->deferred);
    window_deinit(&search->of_source);
    window_deinit(&search->of_target);
    storage_free(search->seen);
    storage_free(search->visits);
}

static struct error *give_up(void)
{
    return error_create(ERROR_NOT_FOUND, "the search needs the graph");
}

static struct error *list_runs(struct search *search)
{
    struct heap *heap = search->heap;
    TRY(storage_new(&heap->storage, heap_index_words(heap), &search->seen));
    uint64_t *seen = search->seen;
    vector_each (run, &heap->runs) {
        AUTO_WINDOW struct window window = {0};
        TRY(target_window(heap->program->target, run->start, run->end - run->start, &window));
        bool is_in_place = window.bytes.size == run->end - run->start && !window.buffer;
        TRY(vector_push(&search->runs, (struct run_state){run->start, run->end, seen,
                                                          is_in_place ? window.bytes.data : NULL}));
        seen += run_index_words(heap, run);
    }
    search->hints = ALLOCATED(calloc(1, sizeof(*search->hints)));
    return NULL;
}

// The visits get room for every object, of which only what is used takes memory.
static struct error *search_init(struct search *search)
{
    struct heap *heap = search->heap;
    uint64_t most = heap->size / max_u64(heap->map.header_size, 2 * sizeof(uint64_t));
    search->most_visits = (uint32_t)min_u64(most + search->roots->all.count, NO_NODE);
    TRY(list_runs(search));
    if (!storage_has_room(&heap->storage, (uint64_t)search->most_visits * sizeof(struct visit)))
        return give_up();
    TRY(storage_new(&heap->storage, search->most_visits, &search->visits));
    search->known_types = ALLOCATED(calloc(1 << KNOWN_TYPE_BITS, sizeof(*search->known_types)));
    TRY(slot_exceptions_init(&search->exceptions, heap, search->roots));
    return edge_ranks_init(&search->ranks, heap);
}

static inline const struct run_state *find_run(struct search *search, uint64_t address)
{
    const struct heap_run *run = run_hints_find(search->hints, search->heap, address);
    return run ? &search->runs.items[run - search->heap->runs.items] : NULL;
}

static inline struct error *read_object(struct search *search, const struct run_state *run,
                                        uint64_t address, struct heap_object *object)
{
    struct heap *heap = search->heap;
    struct scan_lane lane = {.next = address, .end = run->end, .objects = object};
    if (LIKELY(run->bytes && run->end - address >= heap->map.header_size)) {
        lane.bytes = run->bytes + (address - run->start);
        lane.readable = address + 1;
        heap->program->runtime.scan(heap->program->instance, &heap->cache, &lane, 1, 1);
        lane.stop = SCAN_GOING;
    }
    if (UNLIKELY(lane.count == 0))
        TRY(heap_scan_alone(heap, &search->of_target, &lane, 1));
    if (UNLIKELY(lane.count == 0 || object->type_index >= OTHER_NODE_TYPE || object->type->is_free))
        return give_up();
    return LIKELY(object->type_index < search->ranks.type_count) ? NULL
                                                                 : edge_ranks_learn(&search->ranks);
}

static inline struct error *read_type(struct search *search, const struct run_state *run,
                                      uint64_t address, struct known_type *type)
{
    const struct plain_header *header = &search->heap->map.plain_header;
    uint64_t room = run->end - address;
    bool is_plain =
        header->type_mask && run->bytes && room >= header->type_offset + sizeof(uint64_t);
    uint64_t word = is_plain ? load_u64(run->bytes + (address - run->start) + header->type_offset) &
                                   header->type_mask
                             : 0;
    struct known_type *place = &search->known_types[hash_number(word) >> (64 - KNOWN_TYPE_BITS)];
    *type = *place;
    if (LIKELY(is_plain && type->word == word && type->base_size > 0 && type->base_size <= room))
        return NULL;
    struct heap_object object;
    TRY(read_object(search, run, address, &object));
    *type = (struct known_type){word, object.type->base_size, (uint16_t)object.type_index,
                                type_has_references(object.type)};
    if (is_plain && !object.type->is_irregular)
        *place = *type;
    return NULL;
}

static inline struct error *add_visit(struct search *search, struct visit visit)
{
    if (UNLIKELY(search->tail == search->most_visits))
        return give_up();
    search->visits[search->tail++] = visit;
    return NULL;
}

__attribute__((always_inline)) static inline struct error *
follow(struct search *search, struct waiting_edge edge, bool postpones)
{
    uint64_t bit = (edge.target - edge.run->start) >> search->heap->alignment_shift;
    uint64_t *seen = &edge.run->seen[bit / 64];
    struct known_type known;
    if (*seen >> (bit % 64) & 1)
        return NULL;
    TRY(read_type(search, edge.run, edge.target, &known));
    uint16_t type = known.index;
    bool matters = known.has_references || edge.target == search->wanted ||
                   slot_exceptions_may_have(&search->exceptions, edge.target);
    if (matters && !postpones &&
        rank_edge(&search->ranks, search->visits[edge.from].type, type) > search->allowed) {
        bool is_listed = search->deferred.count > 0 && *vector_last(&search->deferred) == edge.from;
        return is_listed ? NULL : vector_push(&search->deferred, edge.from);
    }
    *seen |= UINT64_C(1) << (bit % 64);
    if (!matters)
        return NULL;
    if (postpones)
        TRY(vector_push(&search->deferred, search->tail));
    TRY(add_visit(search, (struct visit){edge.target, edge.from, type, postpones}));
    if (LIKELY(edge.target != search->wanted))
        return NULL;
    search->found = search->tail - 1;
    return error_stop();
}

static struct error *follow_waiting(struct search *search)
{
    for (size_t i = 0; i < search->waiting_count; i++)
        TRY(follow(search, search->waiting[i], false));
    search->waiting_count = 0;
    return NULL;
}

static inline struct error *take_target(void *context, uint64_t target)
{
    struct search *search = context;
    const struct run_state *run = find_run(search, target);
    if (UNLIKELY(!run || (target & (search->heap->map.alignment - 1))))
        return give_up();
    __builtin_prefetch(&run->seen[((target - run->start) >> search->heap->alignment_shift) / 64]);
    if (run->bytes)
        __builtin_prefetch(run->bytes + (target - run->start));
    search->waiting[search->waiting_count++] = (struct waiting_edge){target, run, search->expanded};
    return search->waiting_count == MOST_WAITING ? follow_waiting(search) : NULL;
}

static inline struct error *take_reference(void *context, struct reference reference)
{
    return reference.kind == EDGE_WEAK ? NULL : take_target(context, reference.target);
}

static struct error *expand(struct search *search, uint32_t number)
{
    struct heap *heap = search->heap;
    const struct visit *visit = &search->visits[number];
    search->expanded = number;
    if (UNLIKELY(visit->previous == NO_NODE))
        return take_target(search, search->roots->all.items[visit->address].object);
    const struct run_state *run = find_run(search, visit->address);
    struct heap_object object = {.address = visit->address, .type = heap->types.items[visit->type]};
    if (object.type->elements.count > 0 || !run->bytes)
        TRY(read_object(search, run, visit->address, &object));
    if (!run->bytes)
        TRY(target_span(heap->program->target, object.address, object.size, &search->of_source));
    const uint8_t *bytes =
        run->bytes ? run->bytes + (object.address - run->start) : search->of_source.bytes.data;
    if (UNLIKELY(slot_exceptions_may_have(&search->exceptions, object.address)))
        return slot_exceptions_each_target(&search->exceptions, &object, bytes, take_target,
                                           search);
    return object_each_reference(heap, &object, bytes, take_reference, search);
}

static void prefetch_visit(struct search *search, uint32_t number)
{
    uint64_t address = search->visits[number].address;
    const struct run_state *run = find_run(search, address);
    if (run && run->bytes)
        __builtin_prefetch(run->bytes + (address - run->start));
}

static struct error *run(struct search *search)
{
    while (search->head < search->tail || search->waiting_count > 0) {
        if (search->head == search->tail) {
            TRY(follow_waiting(search));
            continue;
        }
        uint32_t number = search->head++;
        TRY(progress_step(search->heap->program->options.progress, number));
        if (search->tail - number > PREFETCH_DISTANCE)
            prefetch_visit(search, number + PREFETCH_DISTANCE);
        if (!search->visits[number].is_postponed)
            TRY(expand(search, number));
    }
    return NULL;
}

static struct error *allow(struct search *search, enum edge_rank rank)
{
    AUTO_VECTOR __auto_type earlier = search->deferred;
    memset(&search->deferred, 0, sizeof(search->deferred));
    search->allowed = rank;
    vector_each (number, &earlier)
        TRY(expand(search, *number));
    return run(search);
}

static struct error *add_root(struct search *search, const struct root *root, bool is_postponed)
{
    uint64_t index = (uint64_t)(root - search->roots->all.items);
    return add_visit(search, (struct visit){index, NO_NODE, OTHER_NODE_TYPE, is_postponed});
}

static struct error *add_thread(struct search *search, const struct root *root)
{
    const struct run_state *home = find_run(search, root->object);
    if (!home)
        return give_up();
    TRY(add_root(search, root, true));
    return follow(search, (struct waiting_edge){root->object, home, search->tail - 1}, true);
}

// This ends with ERROR_STOP if the object is found.
static struct error *search_all(struct search *search)
{
    TRY(search_init(search));
    vector_each (root, &search->roots->all) {
        if (root_holds(root) && root->kind < ROOT_THREAD_STATIC)
            TRY(add_root(search, root, false));
        else if (root_holds(root) && root_is_thread(root))
            TRY(add_thread(search, root));
    }
    TRY(run(search));
    vector_each (root, &search->roots->all) {
        if (root_holds(root) && root->kind >= ROOT_THREAD_STATIC && root->kind < ROOT_RUNTIME)
            TRY(add_root(search, root, false));
    }
    for (enum edge_rank rank = RANK_PLAIN; rank < RANK_SOFT; rank++)
        TRY(allow(search, rank));
    return NULL;
}

static struct error *trace_back(const struct search *search, struct route *route)
{
    const struct visit *visit = &search->visits[search->found];
    for (; visit->previous != NO_NODE; visit = &search->visits[visit->previous]) {
        struct heap_object object;
        TRY(heap_object_at(search->heap, visit->address, &object, &(struct partial){0}));
        TRY(vector_push(&route->objects, visit->address));
    }
    for (uint64_t *low = route->objects.items, *high = vector_last(&route->objects); low < high;) {
        uint64_t address = *low;
        *low++ = *high;
        *high-- = address;
    }
    route->kind = search->roots->all.items[visit->address].kind;
    route->root_name = search->roots->all.items[visit->address].name;
    return NULL;
}

struct error *route_search(struct heap *heap, const struct roots *roots, uint64_t wanted,
                           struct route *route)
{
    struct heap_object object;
    if (heap->map.source != OBJECTS_WALKED || heap->moving_size > 0 || heap->unfinished.count > 0 ||
        target_is_live(heap->program->target) ||
        error_consume(heap_object_at(heap, wanted, &object, &(struct partial){0})))
        return NULL;
    AUTO_PROGRESS struct progress *progress =
        progress_begin(heap->program->options.progress, "looking for a path", 0);
    CLEANUP(search_deinit)
    struct search search = {.heap = heap, .roots = roots, .wanted = wanted, .found = NO_NODE};
    TRY(error_keep_fatal(search_all(&search)));
    struct error *error = search.found == NO_NODE ? NULL : trace_back(&search, route);
    if (error)
        route->objects.count = 0;
    return error_keep_fatal(error);
}
