#include "core/hangs/pools.h"

#include "core/hangs/object_names.h"

struct blocker {
    const struct any_thread *first;
    const struct stack_group *stack;
    uint64_t count;
};

typedef VECTOR(struct blocker) blockers;

void pools_deinit(struct pools *pools)
{
    vector_deinit(&pools->all);
    waits_deinit(&pools->waits);
}

static const struct frame *innermost_managed(const struct stack_group *stack)
{
    vector_each (frame, &stack->trace.frames) {
        if (frame->is_managed && frame->function)
            return frame;
    }
    return NULL;
}

static struct error *count_blocker(blockers *all, const struct any_thread *worker)
{
    vector_each (blocker, all) {
        if (stacks_share_own_place(blocker->stack, worker->stack)) {
            blocker->count++;
            return NULL;
        }
    }
    return vector_push(all, (struct blocker){worker, worker->stack, 1});
}

static struct error *judge_worker(const struct waits *waits, const struct any_thread *worker,
                                  struct pool *pool, uint64_t *busy, blockers *all)
{
    const struct thread_pool *counts = &pool->counts;
    if (!worker || (counts->busy_in && !stack_group_has(worker->stack, counts->busy_in)) ||
        (counts->idle_in && stack_group_has(worker->stack, counts->idle_in)))
        return NULL;
    ++*busy;
    if (worker->partner && !worker->is_virtual)
        worker = worker->partner;
    // A pause that is about to begin stops all workers, whatever their work.
    if (thread_activity(waits, worker) == ACTIVITY_RUNNING ||
        (worker->awaited && worker->awaited->kind == LOCK_SAFEPOINT))
        return NULL;
    pool->blocked++;
    return count_blocker(all, worker);
}

static struct cell judge_starvation(const struct pool *pool)
{
    const struct thread_pool *counts = &pool->counts;
    uint64_t busy = counts->busy.bits;
    uint64_t may_start = max_u64(counts->goal.bits, busy) - busy;
    bool is_blocked = busy > 0 && 3 * pool->blocked >= 2 * busy;
    if (is_blocked && counts->goal.kind == CELL_UNKNOWN && counts->queued.bits > 0)
        return cell_unknown();
    if (is_blocked && may_start == 0 &&
        (counts->queued.kind == CELL_UNKNOWN || counts->is_scheduled))
        return cell_unknown();
    return cell_bool(is_blocked && !counts->is_scheduled && counts->queued.bits > may_start);
}

static struct error *keep_pool(void *context, const struct thread_pool *counts)
{
    struct pools *pools = context;
    struct waits *waits = &pools->waits;
    struct pool pool = {.counts = *counts};
    AUTO_VECTOR blockers all = {0};
    uint64_t busy = 0;
    size_t count = counts->threads ? counts->thread_count : waits->census.all.count;
    for (size_t i = 0; i < count; i++) {
        const struct any_thread *worker = counts->threads
                                              ? census_find(&waits->census, counts->threads[i])
                                              : waits->census.all.items[i];
        TRY(judge_worker(waits, worker, &pool, &busy, &all));
    }
    vector_each (blocker, &all) {
        if (blocker->count <= pool.blocked_alike)
            continue;
        pool.blocked_alike = blocker->count;
        pool.blocked_worker = blocker->first;
        pool.blocked_in = blocker->stack->own;
        pool.blocked_by =
            blocker->stack->own ? blocker->stack->call : innermost_managed(blocker->stack);
    }
    if (counts->busy.kind == CELL_UNKNOWN)
        pool.counts.busy = cell_count(busy);
    pool.counts.threads = NULL;
    pool.counts.name = ALLOCATED(arena_string(&waits->census.arena, counts->name));
    pool.is_starved = judge_starvation(&pool);
    return vector_push(&pools->all, pool);
}

static int compare_pools(const void *left, const void *right)
{
    const struct pool *a = left;
    const struct pool *b = right;
    if (a->is_starved.bits != b->is_starved.bits)
        return compare_u64(b->is_starved.bits, a->is_starved.bits);
    return a->counts.queued.bits != b->counts.queued.bits
               ? compare_u64(b->counts.queued.bits, a->counts.queued.bits)
               : compare_u64(a->counts.object, b->counts.object);
}

struct error *heap_find_pools(struct heap *heap, struct pools *pools, struct partial *partial)
{
    struct program *program = heap->program;
    struct wait_omissions omissions = {0};
    if (!program_offers(program, hangs.thread_pools))
        return NULL;
    TRY(waits_init(&pools->waits, program, false, &omissions));
    TRY(program->runtime.hangs.thread_pools(program->instance, heap, keep_pool, pools, partial));
    // Blocked workers are told by their stacks.
    if (pools->all.count > 0)
        partial_merge(partial, &omissions.threads);
    vector_sort(&pools->all, compare_pools);
    AUTO_VECTOR wanted_names wanted = {0};
    vector_each (pool, &pools->all) {
        if (pool->counts.object && (pool->is_starved.bits || !pools->names_only_starved))
            TRY(vector_push(&wanted, (struct wanted_name){pool->counts.object, &pool->field}));
    }
    return heap_name_objects(heap, &pools->waits.census, &wanted);
}
