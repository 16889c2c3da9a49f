#include "core/heap/walk/walk.h"

#include <inttypes.h>

#include "core/base/workers.h"
#include "core/heap/walk/trace.h"

enum {
    BATCH = 32,
    // A stray word may look like one header, but not like this many in a row, nor like objects that
    // reach a run's exact end.
    OBJECTS_TO_RESUME = 8,
    MISSING_STEP = 4096,
};

// The workers of one walk share this state.
struct walk_state {
    struct heap *heap;
    const struct heap_walk *walk;
    struct progress *progress;
    atomic_size_t next_run;
    atomic_bool abandoned;
    struct partial *omissions; // Each worker has a record of its own.
};

// This is where a lane gets its bytes from, and where it puts its objects.
struct lane_source {
    struct heap_run *run;
    struct window window;
    struct window marks;
    uint64_t previous;
    struct heap_object *objects;
};

struct walker {
    struct walk_state *state;
    unsigned worker;
    struct type_cache types;
    struct scan_lane lanes[MOST_LANES];
    struct lane_source sources[MOST_LANES];
    size_t active;
    struct heap_object objects[MOST_LANES][BATCH];
};

// This makes the header at lane->next readable.
static struct error *load_window(struct heap *heap, struct window *window, struct scan_lane *lane)
{
    struct target *target = heap->program->target;
    unsigned header = heap->map.header_size;
    if (!window_at(window, lane->next, header)) {
        TRY(target_window(target, lane->next, max_u64(lane->end - lane->next, header), window));
        if (window->bytes.size < header)
            TRY(target_span(target, lane->next, header, window));
    }
    lane->bytes = window_at(window, lane->next, header);
    lane->readable = min_u64(lane->end, window->address + window->bytes.size - header + 1);
    return NULL;
}

static struct error *explain_stop(struct heap *heap, struct type_cache *types,
                                  struct scan_lane *lane)
{
    enum scan_stop stop = lane->stop;
    lane->stop = SCAN_GOING;
    if (stop == SCAN_BAD_SIZE)
        return error_create(ERROR_CORRUPT, "the object's length runs past the end of its region");
    return stop == SCAN_UNKNOWN_TYPE ? heap_learn_type(heap, lane->unknown_type, types) : NULL;
}

struct error *heap_scan_with(struct heap *heap, struct type_cache *types, struct window *window,
                             struct scan_lane *lane, size_t wanted)
{
    struct program *program = heap->program;
    while (lane->count < wanted && lane->next < lane->end) {
        TRY(load_window(heap, window, lane));
        program->runtime.scan(program->instance, types, lane, 1, wanted - lane->count);
        TRY(explain_stop(heap, types, lane));
    }
    return NULL;
}

struct error *heap_scan_alone(struct heap *heap, struct window *window, struct scan_lane *lane,
                              size_t wanted)
{
    return heap_scan_with(heap, &heap->cache, window, lane, wanted);
}

struct error *heap_read_object(struct heap *heap, uint64_t address, struct heap_object *object)
{
    const struct heap_region *region = heap_region_at(heap, address);
    if ((!region && !heap->lacks_regions) || address % heap->map.alignment)
        return error_create(ERROR_NOT_FOUND,
                            "0x%" PRIx64 " is not an object on the managed heap; "
                            "`whatis` says what is there",
                            address);
    if (region && region->is_moving)
        return error_create(ERROR_NOT_FOUND,
                            "0x%" PRIx64 " is among the objects that a collection was moving",
                            address);
    return heap_read_object_before(heap, address, region ? region->end : UINT64_MAX, object);
}

struct error *heap_read_object_before(struct heap *heap, uint64_t address, uint64_t end,
                                      struct heap_object *object)
{
    AUTO_WINDOW struct window window = {0};
    TRY(target_span(heap->program->target, address, heap->map.header_size, &window));
    struct scan_lane lane = {.next = address, .end = end, .objects = object};
    struct error *error = heap_scan_with(heap, &heap->cache, &window, &lane, 1);
    return error_wrap(error, "no object is at 0x%" PRIx64, address);
}

static struct error *find_sound_object(struct walker *walker, struct lane_source *source,
                                       uint64_t *address)
{
    struct heap *heap = walker->state->heap;
    uint64_t end = source->run->end;
    size_t first_word = min_u64(heap->map.header_size, sizeof(uint64_t));
    while (*address < end) {
        TRY(progress_check(walker->state->progress));
        struct heap_object objects[OBJECTS_TO_RESUME];
        struct scan_lane trial = {.next = *address, .end = end, .objects = objects};
        AUTO_ERROR struct error *error = load_window(heap, &source->window, &trial);
        if (error && !error_is_fatal(error)) {
            const struct target *target = heap->program->target;
            const struct mapping *mapping = target_find_mapping(target, *address);
            bool rest_is_missing = mapping && *address - mapping->start >= mapping->held;
            *address =
                rest_is_missing ? mapping->end : align_down(*address, MISSING_STEP) + MISSING_STEP;
            continue;
        }
        if (!error && !bytes_are_zeros((struct bytes){trial.bytes, first_word})) {
            error =
                heap_scan_with(heap, &walker->types, &source->window, &trial, OBJECTS_TO_RESUME);
            if (!error)
                return NULL;
        }
        if (error_is_fatal(error))
            return TAKE(error);
        *address += heap->map.alignment;
    }
    *address = end;
    return NULL;
}

// This consumes the cause, reports it, and moves the lane to the next sound object.
static struct error *skip_damage(struct walker *walker, size_t index, struct error *cause)
{
    if (error_is_fatal(cause))
        return cause;
    AUTO_ERROR struct error *owned = cause;
    struct walk_state *state = walker->state;
    struct scan_lane *lane = &walker->lanes[index];
    struct lane_source *source = &walker->sources[index];
    struct heap_damage damage = {
        .address = lane->next, .previous = source->previous, .problem = owned->message};
    lane->next += state->heap->map.alignment;
    lane->readable = 0;
    if (state->heap->is_traced)
        scan_skip_unmarked(lane, state->heap->map.alignment);
    else
        TRY(find_sound_object(walker, source, &lane->next));
    damage.bytes_skipped = lane->next - damage.address;
    if (heap_awaits_header(state->heap, (struct address_range){damage.address, lane->next}))
        return NULL;

    if (state->walk->visit_damage && owned->code != ERROR_FAULT)
        return state->walk->visit_damage(state->walk->context, walker->worker, &damage);
    partial_add(&state->omissions[walker->worker], damage.address, damage.bytes_skipped, "%s",
                damage.problem);
    return NULL;
}

static struct heap_run *claim_run(struct walk_state *state)
{
    const struct heap_walk *walk = state->walk;
    for (size_t i; (i = atomic_fetch_add(&state->next_run, 1)) < state->heap->runs.count;) {
        struct heap_run *run = &state->heap->runs.items[i];
        if (!walk->wants || walk->wants(walk->context, run))
            return run;
    }
    return NULL;
}

// Without its marks a run is still tried, since most dead objects keep their types.
static struct error *load_marks(struct walker *walker, struct lane_source *source,
                                struct scan_lane *lane)
{
    const struct heap *heap = walker->state->heap;
    const struct heap_region *region = source->run->region;
    if (heap->is_traced) {
        lane->marked_until = lane->end;
        lane->marked_from = source->run->start;
        lane->marks = (const uint8_t *)source->run->marks;
        scan_skip_unmarked(lane, heap->map.alignment);
        return NULL;
    }
    uint64_t until = min_u64(region->marked_until, lane->end);
    if (until <= lane->next)
        return NULL;
    uint64_t size = align_up((until - region->start) >> heap->alignment_shift, CHAR_BIT) / CHAR_BIT;
    AUTO_ERROR struct error *error =
        target_span(heap->program->target, region->marks, size, &source->marks);
    if (error_is_fatal(error))
        return TAKE(error);
    if (error) {
        partial_add(&walker->state->omissions[walker->worker], region->start, 0,
                    "dead objects may be miscounted without the collector's marks: %s",
                    error->message);
        return NULL;
    }
    lane->marked_until = until;
    lane->marked_from = region->start;
    lane->marks = window_at(&source->marks, region->marks, size);
    return NULL;
}

// This gives the lane something to scan, or leaves it without a run when nothing is left.
static struct error *prepare_lane(struct walker *walker, size_t index)
{
    struct scan_lane *lane = &walker->lanes[index];
    struct lane_source *source = &walker->sources[index];
    while (lane->next >= lane->readable) {
        if (lane->next < lane->end) {
            struct error *error = load_window(walker->state->heap, &source->window, lane);
            if (error)
                TRY(skip_damage(walker, index, error));
            continue;
        }
        if (source->run)
            TRY(progress_advance(walker->state->progress, source->run->end - source->run->start));
        source->run = claim_run(walker->state);
        source->previous = 0;
        if (!source->run)
            break;
        *lane = (struct scan_lane){
            .next = source->run->start, .end = source->run->end, .objects = source->objects};
        TRY(load_marks(walker, source, lane));
    }
    return NULL;
}

static struct error *prepare_lanes(struct walker *walker)
{
    for (size_t i = 0; i < walker->active;) {
        TRY(prepare_lane(walker, i));
        if (walker->sources[i].run) {
            i++;
            continue;
        }
        size_t last = --walker->active;
        struct lane_source idle = walker->sources[i];
        walker->sources[i] = walker->sources[last];
        walker->sources[last] = idle;
        walker->lanes[i] = walker->lanes[last];
    }
    return NULL;
}

static struct error *drain_lane(struct walker *walker, size_t index)
{
    const struct heap_walk *walk = walker->state->walk;
    struct scan_lane *lane = &walker->lanes[index];
    struct lane_source *source = &walker->sources[index];
    if (lane->count > 0) {
        struct object_batch batch = {source->run, lane->objects, lane->count, &source->window,
                                     walker->worker};
        TRY(walk->visit(walk->context, &batch));
        source->previous = lane->objects[lane->count - 1].address;
        lane->count = 0;
    }
    struct error *error = explain_stop(walker->state->heap, &walker->types, lane);
    return error ? skip_damage(walker, index, error) : NULL;
}

static struct error *walk_lanes(struct walker *walker)
{
    struct walk_state *state = walker->state;
    struct program *program = state->heap->program;
    TRY(type_cache_init(&walker->types));
    while (!atomic_load_explicit(&state->abandoned, memory_order_relaxed)) {
        // A walk in order may feed a pipeline so slow that one run takes minutes.
        TRY(state->walk->in_order ? progress_advance(state->progress, 0)
                                  : progress_check(state->progress));
        TRY(prepare_lanes(walker));
        if (walker->active == 0)
            break;
        if (state->walk->pass_over)
            state->walk->pass_over(state->walk->context, walker->worker, walker->lanes,
                                   walker->active);
        program->runtime.scan(program->instance, &walker->types, walker->lanes, walker->active,
                              BATCH);
        for (size_t i = 0; i < walker->active; i++)
            TRY(drain_lane(walker, i));
    }
    return NULL;
}

static struct error *run_walker(void *context, unsigned worker)
{
    struct walk_state *state = context;
    AUTO_FREE struct walker *walker = ALLOCATED(calloc(1, sizeof(*walker)));
    walker->state = state;
    walker->worker = worker;
    // With few runs, one worker's lanes would take them all and leave the others idle.
    size_t fair_share = max_u64(state->heap->runs.count / heap_workers(state->heap), 1);
    walker->active = state->walk->in_order ? 1 : min_u64(MOST_LANES, fair_share);
    for (size_t i = 0; i < MOST_LANES; i++) {
        walker->sources[i].objects = walker->objects[i];
        walker->sources[i].window.is_streamed = state->walk->pass_over != NULL;
    }

    struct error *error = walk_lanes(walker);
    if (error)
        state->abandoned = true;
    array_each (source, walker->sources) {
        window_deinit(&source->window);
        window_deinit(&source->marks);
    }
    type_cache_deinit(&walker->types);
    return error;
}

struct error *heap_walk(struct heap *heap, const struct heap_walk *walk, struct partial *partial)
{
    TRY(heap_require_walkable(heap, partial));
    if (heap->is_tracing)
        return NULL;
    TRY(heap_trace(heap));
    partial_merge(partial, &heap->trace_omissions);
    unsigned workers = walk->in_order ? 1 : heap_workers(heap);
    AUTO_FREE struct partial *omissions = ALLOCATED(calloc(workers, sizeof(*omissions)));
    AUTO_PROGRESS struct progress *progress =
        progress_begin(heap->program->options.progress, walk->label, heap->size);
    struct walk_state state = {
        .heap = heap, .walk = walk, .progress = progress, .omissions = omissions};
    struct error *error = workers_run(workers, run_walker, &state);
    for (unsigned i = 0; i < workers; i++)
        partial_merge(partial, &omissions[i]);
    return error;
}
