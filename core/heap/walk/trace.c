// What is certainly alive is marked first, by all workers. A weak reference or a stray word of a
// stack may lead to a dead object, whose references dangle, so those are tried afterwards, one by
// one.

#include "core/heap/walk/trace.h"

#include "core/base/workers.h"
#include "core/heap/walk/index.h"
#include "core/heap/walk/marker.h"
#include "core/heap/walk/stack_scan.h"
#include "core/heap/walk/walk.h"

enum {
    LEAST_SHARED = 64,
    MOST_SHARED = 1 << 14,
    LEAST_FOR_WORKERS = 1 << 12, // So many batches are read before threads are worth starting.
};

struct dependent {
    uint64_t key;
    uint64_t object;
};

struct trace {
    struct heap *heap;
    struct marker *markers; // The first is also the command's thread's.
    VECTOR(struct dependent) dependents;
    bool is_certain; // All that has been marked so far is alive.

    // A worker that has nothing to do waits for a busy one to put some of its work in the pool.
    pthread_mutex_t lock;
    pthread_cond_t changed;
    address_list pool;
    unsigned busy;
    atomic_bool is_wanted;
    atomic_bool is_abandoned;
};

bool heap_may_have_object(const struct heap *heap, uint64_t address)
{
    if (!heap->is_traced)
        return true;
    const struct heap_run *run = vector_find_range(&heap->runs, address);
    return run && run_has_bit(heap, run, run->marks, address);
}

static struct error *move_last(address_list *from, size_t count, address_list *to)
{
    TRY(vector_reserve(to, to->count + count));
    from->count -= count;
    for (size_t i = 0; i < count; i++)
        to->items[to->count++] = from->items[from->count + i];
    return NULL;
}

static struct error *share_work(struct trace *trace, struct marker *marker)
{
    pthread_mutex_lock(&trace->lock);
    trace->is_wanted = false;
    struct error *error =
        move_last(&marker->pending, min_u64(marker->pending.count / 2, MOST_SHARED), &trace->pool);
    pthread_cond_broadcast(&trace->changed);
    pthread_mutex_unlock(&trace->lock);
    return error;
}

static struct error *work_off(struct trace *trace, struct marker *marker)
{
    while (marker->pending.count > 0 &&
           !atomic_load_explicit(&trace->is_abandoned, memory_order_relaxed)) {
        TRY(marker_advance(marker));
        if (marker->pending.count >= LEAST_SHARED &&
            atomic_load_explicit(&trace->is_wanted, memory_order_relaxed))
            TRY(share_work(trace, marker));
    }
    return NULL;
}

// A worker waits only for those that have begun, as workers_run() requires.
static struct error *run_marker(void *context, unsigned worker)
{
    struct trace *trace = context;
    struct marker *marker = &trace->markers[worker];
    struct error *error = NULL;
    pthread_mutex_lock(&trace->lock);
    while (!trace->is_abandoned && (trace->pool.count > 0 || trace->busy > 0)) {
        if (trace->pool.count == 0) {
            trace->is_wanted = true;
            pthread_cond_wait(&trace->changed, &trace->lock);
            continue;
        }
        error = move_last(&trace->pool, min_u64(trace->pool.count, MOST_SHARED), &marker->pending);
        trace->busy++;
        pthread_mutex_unlock(&trace->lock);
        if (!error)
            error = work_off(trace, marker);
        pthread_mutex_lock(&trace->lock);
        trace->busy--;
        if (error)
            trace->is_abandoned = true;
        pthread_cond_broadcast(&trace->changed);
    }
    pthread_mutex_unlock(&trace->lock);
    return error;
}

static struct error *mark_pending(struct trace *trace)
{
    struct marker *first = trace->markers;
    for (unsigned i = 0; i < LEAST_FOR_WORKERS && first->pending.count > 0; i++)
        TRY(marker_advance(first));
    if (first->pending.count == 0)
        return NULL;
    TRY(move_last(&first->pending, first->pending.count, &trace->pool));
    return workers_run(heap_workers(trace->heap), run_marker, trace);
}

static struct error *take(struct trace *trace, uint64_t address, bool is_certain)
{
    struct marker *first = trace->markers;
    return is_certain && trace->is_certain ? marker_add(first, address)
                                           : vector_push(&first->doubtful, address);
}

static struct error *take_root(void *context, const struct root *root)
{
    struct trace *trace = context;
    if (!root->object)
        return NULL;
    return root->strength == EDGE_DEPENDENT
               ? vector_push(&trace->dependents, (struct dependent){root->key, root->object})
               : take(trace, root->object, root->strength != EDGE_WEAK);
}

static struct error *take_stack(void *context, const struct thread *thread,
                                const stack_candidates *candidates)
{
    (void)thread;
    vector_each (candidate, candidates)
        TRY(take(context, candidate->reference.object, !candidate->reference.is_possible));
    return NULL;
}

static struct error *take_unlisted(void *context, struct reference reference)
{
    return take(context, reference.target, reference.kind != EDGE_WEAK);
}

static struct error *follow_unlisted(struct trace *trace)
{
    struct heap *heap = trace->heap;
    for (unsigned i = 0; i < heap_workers(heap); i++) {
        struct marker *marker = &trace->markers[i];
        vector_each (object, &marker->unlisted)
            TRY(partial_go_on_without(&marker->omissions, "references",
                                      program_call(heap->program, "unlisted references",
                                                   objects.unlisted_references, heap, object,
                                                   take_unlisted, trace)));
        marker->unlisted.count = 0;
    }
    return NULL;
}

static struct error *follow_dependents(struct trace *trace)
{
    size_t kept = 0;
    vector_each (dependent, &trace->dependents) {
        if (heap_may_have_object(trace->heap, dependent->key))
            TRY(take(trace, dependent->object, true));
        else
            trace->dependents.items[kept++] = *dependent;
    }
    trace->dependents.count = kept;
    return NULL;
}

// Trials add to the first marker's list, where they are tried in turn.
static struct error *try_doubtful(struct trace *trace)
{
    for (unsigned i = heap_workers(trace->heap); i-- > 0;) {
        address_list *doubtful = &trace->markers[i].doubtful;
        vector_sort_by_key(doubtful);
        for (uint64_t previous = 0; doubtful->count > 0;) {
            uint64_t address = doubtful->items[--doubtful->count];
            if (address != previous)
                TRY(marker_try(trace->markers, address));
            previous = address;
        }
    }
    return NULL;
}

static struct error *mark_all(struct trace *trace)
{
    struct heap *heap = trace->heap;
    struct marker *first = trace->markers;
    for (unsigned i = 0; i < heap_workers(heap); i++)
        TRY(marker_init(&trace->markers[i], heap));
    TRY(program_call(heap->program, "roots", roots, heap, take_root, trace, &first->omissions));
    TRY(stacks_each_candidates(heap, take_stack, trace, &first->omissions));
    do {
        TRY(mark_pending(trace));
        TRY(follow_unlisted(trace));
        TRY(follow_dependents(trace));
    } while (first->pending.count > 0);
    trace->is_certain = false;
    do {
        TRY(try_doubtful(trace));
        TRY(follow_unlisted(trace));
        TRY(follow_dependents(trace));
    } while (first->doubtful.count > 0);
    return NULL;
}

static struct error *make_marks(struct heap *heap)
{
    storage_free(TAKE(heap->marks));
    TRY(storage_new(&heap->storage, heap_index_words(heap), &heap->marks));
    uint64_t *marks = heap->marks;
    vector_each (run, &heap->runs) {
        run->marks = marks;
        marks += run_index_words(heap, run);
    }
    return NULL;
}

struct error *heap_trace(struct heap *heap)
{
    if (heap->map.source != OBJECTS_TRACED || heap->is_traced || heap->runs.count == 0)
        return NULL;
    TRY(make_marks(heap));
    size_t size = heap_workers(heap) * sizeof(struct marker);
    AUTO_FREE struct marker *markers = ALLOCATED(aligned_alloc(_Alignof(struct marker), size));
    memset(markers, 0, size);
    struct trace trace = {.heap = heap,
                          .markers = markers,
                          .is_certain = true,
                          .lock = PTHREAD_MUTEX_INITIALIZER,
                          .changed = PTHREAD_COND_INITIALIZER};
    AUTO_PROGRESS struct progress *progress =
        progress_begin(heap->program->options.progress, "tracing from the roots", heap->size);
    heap->is_traced = heap->is_tracing = true;
    struct error *error = mark_all(&trace);
    heap->is_tracing = false;
    heap->is_traced = !error;
    heap->trace_omissions = (struct partial){0};
    for (unsigned i = 0; i < heap_workers(heap); i++) {
        partial_merge(&heap->trace_omissions, &markers[i].omissions);
        marker_deinit(&markers[i]);
    }
    vector_deinit(&trace.dependents);
    vector_deinit(&trace.pool);
    return error;
}
