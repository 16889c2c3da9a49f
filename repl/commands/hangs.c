// What waits for what: locks and their deadlocks, async methods, and the thread pool.

#include <inttypes.h>

#include "core/hangs/locks.h"
#include "core/hangs/tasks.h"
#include "core/heap/walk.h"
#include "core/stack/runtime_threads.h"
#include "repl/commands/commands.h"
#include "repl/render/renderer.h"

static struct error *name_object(struct heap *heap, uint64_t address, const char **type,
                                 struct cell *type_id)
{
    struct heap_object object;
    TRY(heap_read_object(heap, address, &object));
    *type_id = cell_address(object.type->id);
    return heap_type_name(heap, object.type, type);
}

static const struct table deadlock_table = {
    .name = "locks.deadlock",
    COLUMNS({"deadlock", CELL_UNSIGNED, COLUMN_HIDDEN}, {"threads", CELL_TEXT, COLUMN_HIDDEN},
            {"summary", CELL_LINES, 0}),
    .style = STYLE_BARE,
};

static struct error *emit_deadlock(struct call *call, struct heap *heap, const struct lock *first)
{
    struct output *output = call_secondary_output(call);
    AUTO_TEXT struct text threads = {0};
    AUTO_TEXT struct text summary = {0};
    text_format(&summary, "Deadlock %u:\n", first->deadlock);
    const struct lock *lock = first;
    do {
        const struct lock *next = lock->owner_awaits;
        const char *type;
        struct cell type_id;
        TRY(name_object(heap, next->object, &type, &type_id));
        text_format(&threads, "%s%" PRIu64, lock == first ? "" : " ", lock->owner);
        text_format(&summary,
                    "  thread %" PRIu64 " waits for the %s at 0x%" PRIx64 ", which thread %" PRIu64
                    " holds\n",
                    lock->owner, type, next->object, next->owner);
        lock = next;
    } while (lock != first);
    struct cell cells[] = {cell_unsigned(first->deadlock), cell_text(threads.data),
                           cell_lines(summary.data)};
    return output ? render_single(output, &deadlock_table, cells) : NULL;
}

static struct error *emit_lock(struct call *call, struct heap *heap, const struct lock *lock)
{
    const char *type;
    struct cell type_id;
    AUTO_TEXT struct text waiters = {0};
    TRY(name_object(heap, lock->object, &type, &type_id));
    for (size_t i = 0; i < lock->waiter_count; i++)
        text_format(&waiters, "%s%" PRIu64, i > 0 ? " " : "", lock->waiters[i]);
    return emit(call, cell_address(lock->object), cell_text(type), type_id, cell_text(lock->kind),
                cell_if(lock->owner, cell_unsigned(lock->owner)), lock->entries,
                cell_if(lock->deadlock, cell_unsigned(lock->deadlock)),
                cell_count(lock->waiter_count), cell_text(waiters.data));
}

static struct error *run_locks(struct call *call)
{
    struct heap *heap;
    CLEANUP(locks_deinit) struct locks locks = {0};
    TRY(program_heap(call->program, &heap));
    TRY(heap_find_locks(heap, &locks, &call->partial));
    unsigned shown = 0;
    vector_each (lock, &locks.all) {
        if ((*lock)->deadlock > shown)
            TRY(emit_deadlock(call, heap, *lock));
        shown = (unsigned)max_u64(shown, (*lock)->deadlock);
    }
    vector_each (lock, &locks.all)
        TRY(emit_lock(call, heap, *lock));
    return NULL;
}

const struct command command_locks = {
    .name = "locks",
    .summary = "Who holds each lock and who waits for it, deadlocks first",
    .help = "These are monitors, System.Threading.Lock, and the locks of java.util.concurrent. "
            "thread is the holder, and entries how many times it has entered. The table "
            "locks.deadlock spells out each cycle.",
    .example = "locks | where waiting > 0",
    .table =
        {
            COLUMNS({"address", CELL_ADDRESS, 0}, {"type", CELL_TEXT, COLUMN_SHRINKS},
                    {"type_id", CELL_ADDRESS, COLUMN_HIDDEN}, {"kind", CELL_TEXT, 0},
                    {"thread", CELL_UNSIGNED, 0}, {"entries", CELL_COUNT, COLUMN_OPTIONAL},
                    {"deadlock", CELL_UNSIGNED, COLUMN_OPTIONAL}, {"waiting", CELL_COUNT, 0},
                    {"waiters", CELL_TEXT, COLUMN_OPTIONAL | COLUMN_SHRINKS}),
            .lists_objects = true,
            .if_empty = "No lock is held or waited for.",
        },
    .pause = PAUSE_AT_REST,
    .run = run_locks,
};

static const struct table pool_table = {
    .name = "tasks.pool",
    COLUMNS({"workers", CELL_COUNT, COLUMN_HIDDEN}, {"busy", CELL_COUNT, COLUMN_HIDDEN},
            {"blocked", CELL_COUNT, COLUMN_HIDDEN}, {"goal", CELL_COUNT, COLUMN_HIDDEN},
            {"min_workers", CELL_COUNT, COLUMN_HIDDEN}, {"max_workers", CELL_COUNT, COLUMN_HIDDEN},
            {"queued", CELL_COUNT, COLUMN_HIDDEN}, {"starved", CELL_BOOL, COLUMN_HIDDEN},
            {"summary", CELL_LINES, 0}),
    .style = STYLE_BARE,
};

static struct error *emit_pool(struct call *call, struct heap *heap)
{
    struct output *output = call_secondary_output(call);
    struct thread_pool pool = {0};
    if (!output || !program_offers(call->program, thread_pool))
        return NULL;
    TRY(call->program->runtime.thread_pool(call->program->instance, heap, &pool));
    // Blocked workers are told by their stacks.
    bool are_matched;
    if (pool.exists)
        TRY(runtime_threads_check(call->program, &call->partial, &are_matched));
    AUTO_TEXT struct text summary = {0};
    text_format(&summary,
                "The thread pool has %" PRIu64 " workers: %" PRIu64 " busy, %" PRIu64
                " of them blocked. Queued items: %" PRIu64 ".\n",
                pool.workers.bits, pool.busy.bits, pool.blocked.bits, pool.queued.bits);
    bool is_starved = thread_pool_is_starved(&pool);
    if (is_starved)
        text_append(&summary, "It is starved; `stack --group` shows what blocks its workers.\n");
    struct cell cells[] = {pool.workers,
                           pool.busy,
                           pool.blocked,
                           pool.goal,
                           pool.least,
                           pool.most,
                           pool.queued,
                           cell_bool(is_starved),
                           cell_lines(summary.data)};
    return pool.exists ? render_single(output, &pool_table, cells) : NULL;
}

static struct error *emit_chain(struct call *call, struct heap *heap, size_t number,
                                const struct task_chain *chain)
{
    AUTO_TEXT struct text heading = {0};
    text_append_grouped(&heading, chain->count);
    text_format(&heading, " %s like chain %zu", chain->count == 1 ? "chain" : "chains", number);
    for (size_t i = 0; i < chain->length; i++) {
        const struct pending_task *task = &chain->tasks[i];
        const char *type;
        struct cell type_id;
        TRY(name_object(heap, task->object, &type, &type_id));
        TRY(emit(call, cell_unsigned(number), cell_count(chain->count), cell_unsigned(i),
                 cell_address(task->object), task->state, cell_text(task->name),
                 cell_bool(task->is_method), cell_text(type), type_id, cell_text(heading.data)));
    }
    return NULL;
}

static struct error *run_tasks(struct call *call)
{
    struct heap *heap;
    CLEANUP(task_chains_deinit) struct task_chains chains = {0};
    TRY(program_require(call->program, program_offers(call->program, tasks), "tasks"));
    TRY(program_heap(call->program, &heap));
    TRY(heap_find_task_chains(heap, &chains, &call->partial));
    TRY(partial_go_on_without(&call->partial, "figures of the thread pool", emit_pool(call, heap)));
    for (size_t i = 0; i < chains.all.count; i++)
        TRY(emit_chain(call, heap, i + 1, chains.all.items[i]));
    if (chains.methods > 0)
        text_format(&call->note, "Pending async methods: %" PRIu64 ".", chains.methods);
    return NULL;
}

const struct command command_tasks = {
    .name = "tasks",
    .summary = "Pending async methods, chained by who awaits whom, and the thread pool",
    .help = "A chain reads like a stack: what is awaited comes first. Equal chains are merged, and "
            "the addresses are those of the first. await counts a method's awaits from 0, and is "
            "-1 while it runs. The table tasks.pool has the pool's workers and queue, and says "
            "whether it is starved.",
    .example = "tasks | where async",
    .table =
        {
            COLUMNS({"chain", CELL_UNSIGNED, COLUMN_HIDDEN}, {"count", CELL_COUNT, COLUMN_HIDDEN},
                    {"frame", CELL_UNSIGNED, 0}, {"address", CELL_ADDRESS, 0},
                    {"await", CELL_INTEGER, COLUMN_OPTIONAL},
                    {"function", CELL_TEXT, COLUMN_SHRINKS}, {"async", CELL_BOOL, COLUMN_HIDDEN},
                    {"type", CELL_TEXT, COLUMN_HIDDEN}, {"type_id", CELL_ADDRESS, COLUMN_HIDDEN},
                    {"heading", CELL_TEXT, COLUMN_FOR_PEOPLE | COLUMN_HEADING}),
            .lists_objects = true,
            .if_empty = "No async method is pending.",
        },
    .pause = PAUSE_AT_REST,
    .run = run_tasks,
};
