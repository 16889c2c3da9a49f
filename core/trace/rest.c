#include "core/trace/rest.h"

#include "core/heap/walk/walk.h"

#define REST_PATIENCE_NS (60 * NS_PER_SECOND)

// Most collections are followed by a gap that polling finds, which costs the process nothing.
#define POLLING_PATIENCE_NS (200 * NS_PER_MS)
#define PROBING_PATIENCE_NS NS_PER_SECOND

enum {
    POLL_MICROSECONDS = 200,
    MOST_ALLOCATION_RETRIES = 50,
    MOST_WALKS = 20,
    RETRIES_WITHOUT_PROBES = 2,
    MOST_DOUBLINGS = 6, // The time that threads get to finish their allocations doubles this often.
};

static struct error *ignore_batch(void *context, const struct object_batch *batch)
{
    (void)context;
    (void)batch;
    return NULL;
}

static bool is_being_filled(void *context, const struct heap_run *run)
{
    (void)context;
    return run->region->takes_allocations;
}

// A thread that is paused while it allocates has made room for an object that has no type yet.
static struct error *check_allocations_whole(struct program *program, unsigned *walks, bool *whole)
{
    struct heap *heap;
    struct partial damage = {0};
    struct heap_walk walk = {
        .label = "checking new objects", .visit = ignore_batch, .wants = is_being_filled};
    struct error *error = program_heap(program, &heap);
    bool is_settled = !error && heap->map.state == HEAP_AT_REST;
    if (is_settled && heap->map.source != OBJECTS_TRACED)
        error = heap_walk(heap, &walk, &damage);
    // Waiting does nothing for a heap that cannot be read at all, or that is really damaged.
    *whole = error ? error->code == ERROR_UNSUPPORTED
                   : is_settled && (damage.bytes_skipped == 0 || ++*walks > MOST_WALKS);
    return error_keep_fatal(error);
}

bool process_is_collecting(struct program *program)
{
    bool collecting = false;
    return !error_consume(program->runtime.live.is_collecting(program->instance, &collecting)) &&
           collecting;
}

struct error *process_check_rest(struct program *program, struct rest_tries *tries)
{
    if (process_is_collecting(program))
        return NULL;
    TRY(check_allocations_whole(program, &tries->walks, &program->is_at_rest));
    program->is_at_rest |= ++tries->retries > MOST_ALLOCATION_RETRIES;
    return NULL;
}

static struct error *poll_for_rest(struct program *program, uint64_t deadline_ns)
{
    process_release(program);
    do {
        TRY(progress_check(program->options.progress));
        usleep(POLL_MICROSECONDS);
    } while (process_is_collecting(program) && monotonic_ns() < deadline_ns);
    return NULL;
}

// The thread that ends a collection stays stopped, which keeps the next one from starting.
static struct error *await_end(struct program *program)
{
    uint64_t deadline_ns = monotonic_ns() + PROBING_PATIENCE_NS;
    while (monotonic_ns() < deadline_ns) {
        struct trace_event event;
        TRY(progress_check(program->options.progress));
        TRY(tracer_wait(program->tracer, deadline_ns, &event));
        if (event.kind == TRACE_NOTHING)
            continue;
        if (event.kind != TRACE_HIT)
            return event.kind == TRACE_EXEC ? process_refresh(program) : NULL;
        if (!process_is_collecting(program))
            return NULL;
        tracer_resume(program->tracer);
    }
    return NULL;
}

// This leaves the process paused and without probes.
static struct error *probe_for_rest(struct program *program, const struct collection_probes *probes)
{
    TRY(process_run_with_probes(program, probes->probes, probes->count, PROBES_SAFE));
    TRY(await_end(program));
    TRY(process_pause(program));
    return tracer_arm(program->tracer, NULL, 0, PROBES_SAFE);
}

static bool has_safe_probes(void)
{
    enum probe_mechanism mechanism;
    return !error_consume(process_choose_mechanism(false, &mechanism)) && mechanism == PROBES_SAFE;
}

// Among many busy threads, one is nearly always in the allocator. A thread that hits a probe waits
// for the tracer, so a probe at the allocator's entry lets threads leave it, and lets none in.
static struct error *drain_allocator(struct program *program, uint64_t entry, useconds_t duration)
{
    TRY(process_run_with_probes(program, &(struct probe){entry, PROBE_EXECUTE, 0}, 1, PROBES_SAFE));
    usleep(duration);
    TRY(process_pause(program));
    return tracer_arm(program->tracer, NULL, 0, PROBES_SAFE);
}

// Every other try lets all threads run, since one in the allocator may be waiting for a collection,
// and that for the threads at the probe. Tries grow longer, as a thread may wait for a processor.
static struct error *let_allocations_finish(struct program *program, unsigned retries)
{
    useconds_t duration = (useconds_t)POLL_MICROSECONDS << min_u64(retries / 2, MOST_DOUBLINGS);
    uint64_t entry = program->heap ? program->heap->map.allocator : 0;
    TRY(progress_check(program->options.progress));
    if (entry && retries > RETRIES_WITHOUT_PROBES && retries % 2 && has_safe_probes()) {
        struct error *error = drain_allocator(program, entry, duration);
        if (!error)
            return NULL;
        process_release(program);
        TRY(error_keep_fatal(error));
    }
    process_release(program);
    usleep(duration);
    return NULL;
}

static bool find_safe_end_probes(struct program *program, struct collection_probes *probes)
{
    return program_offers(program, live.collection_probes) && has_safe_probes() &&
           !error_consume(
               program->runtime.live.collection_probes(program->instance, PROBES_TO_END, probes));
}

static struct error *run_toward_rest(struct program *program, uint64_t began_ns, bool was_paused)
{
    // Whoever stopped the process in a collection wants to see the end of that one, which polling
    // overshoots.
    uint64_t polling_ends_ns = began_ns + (was_paused ? 0 : POLLING_PATIENCE_NS);
    struct collection_probes probes;
    if (monotonic_ns() < polling_ends_ns)
        return poll_for_rest(program, polling_ends_ns);
    if (find_safe_end_probes(program, &probes)) {
        struct error *error = probe_for_rest(program, &probes);
        if (!error)
            return NULL;
        // Another tool may hold the processor's slots.
        process_release(program);
        TRY(error_keep_fatal(error));
    }
    return poll_for_rest(program, began_ns + REST_PATIENCE_NS);
}

struct error *process_pause_at_rest(struct program *program, bool *had_to_run)
{
    *had_to_run = false;
    if (!program_offers(program, live.is_collecting))
        return process_pause(program);
    struct tracer *tracer = program->tracer;
    uint64_t began_ns = monotonic_ns();
    bool was_paused = tracer_is_paused(tracer);
    // Asking once while the process runs also loads what the question needs, which would lengthen
    // the pause.
    if (!was_paused)
        process_is_collecting(program);
    for (struct rest_tries tries = {0}; !program->is_at_rest;) {
        TRY(process_pause(program));
        if (!program_offers(program, live.is_collecting) ||
            monotonic_ns() > began_ns + REST_PATIENCE_NS)
            break;
        // A stuck process would not run on, so it is as near to rest as it can come.
        if (tracer_is_stuck(tracer)) {
            program->is_at_rest = !process_is_collecting(program);
            break;
        }
        bool collecting = process_is_collecting(program);
        TRY(process_check_rest(program, &tries));
        if (program->is_at_rest)
            break;
        *had_to_run = was_paused;
        TRY(collecting ? run_toward_rest(program, began_ns, was_paused)
                       : let_allocations_finish(program, tries.retries));
    }
    return NULL;
}
