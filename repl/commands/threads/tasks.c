// The command `tasks` lists pending async methods and futures, and the pools that run them.

#include <inttypes.h>

#include "core/hangs/sentences.h"
#include "core/hangs/tasks.h"
#include "repl/commands/commands.h"
#include "repl/render/renderer.h"

#define POOL_COLUMNS(PUBLIC, SECRET, FOR_PEOPLE)                                                   \
    PUBLIC(workers, CELL_COUNT, COLUMN_HIDDEN)                                                     \
    PUBLIC(busy, CELL_COUNT, COLUMN_HIDDEN)                                                        \
    PUBLIC(blocked, CELL_COUNT, COLUMN_HIDDEN)                                                     \
    PUBLIC(goal, CELL_COUNT, COLUMN_HIDDEN)                                                        \
    PUBLIC(min_workers, CELL_COUNT, COLUMN_HIDDEN)                                                 \
    PUBLIC(max_workers, CELL_COUNT, COLUMN_HIDDEN)                                                 \
    PUBLIC(queued, CELL_COUNT, COLUMN_HIDDEN)                                                      \
    PUBLIC(starved, CELL_BOOL, COLUMN_HIDDEN)                                                      \
    PUBLIC(summary, CELL_LINES, 0)                                                                 \
    PUBLIC(name, CELL_TEXT, COLUMN_HIDDEN)                                                         \
    PUBLIC(type, CELL_TEXT, COLUMN_HIDDEN)                                                         \
    PUBLIC(address, CELL_ADDRESS, COLUMN_HIDDEN)                                                   \
    PUBLIC(function, CELL_TEXT, COLUMN_HIDDEN)                                                     \
    PUBLIC(call, CELL_TEXT, COLUMN_HIDDEN)
DEFINE_ROW(pool_row, POOL_COLUMNS);

static const struct table pool_table = {
    .name = "tasks.pool",
    COLUMNS(POOL_COLUMNS),
    .style = STYLE_BARE,
};

static void append_pool(const struct pool *pool, struct text *summary)
{
    const struct thread_pool *counts = &pool->counts;
    pool_append_name(pool, summary);
    if (counts->workers.kind == CELL_UNKNOWN)
        text_append(summary, " has an unknown number of workers");
    else
        text_format(summary, " has %" PRIu64 " %s", counts->workers.bits,
                    counts->workers.bits == 1 ? "worker" : "workers");
    text_format(summary, ": %" PRIu64 " busy, %" PRIu64 " of them blocked.", counts->busy.bits,
                pool->blocked);
    if (counts->queued.kind != CELL_UNKNOWN)
        text_format(summary, " %s items: %" PRIu64 ".",
                    counts->is_scheduled ? "Scheduled" : "Queued", counts->queued.bits);
    text_append_char(summary, '\n');
    if (pool->is_starved.kind != CELL_UNKNOWN && !pool->is_starved.bits)
        return;
    text_append(summary, pool->is_starved.bits ? "It is starved: " : "It may be starved: ");
    pool_append_blocker(pool, summary);
    text_append(summary, ".\n");
}

static struct error *emit_pool(struct output *output, const struct pool *pool)
{
    const struct thread_pool *counts = &pool->counts;
    AUTO_TEXT struct text summary = {0};
    append_pool(pool, &summary);
    struct pool_row row = {.workers = counts->workers,
                           .busy = counts->busy,
                           .blocked = cell_count(pool->blocked),
                           .goal = counts->goal,
                           .min_workers = counts->least,
                           .max_workers = counts->most,
                           .queued = counts->queued,
                           .starved = pool->is_starved,
                           .summary = cell_lines(summary.data),
                           .name = cell_text(pool->field),
                           .type = cell_if(counts->object, cell_text(counts->name)),
                           .address = cell_if(counts->object, cell_address(counts->object)),
                           .function =
                               cell_text(pool->blocked_in ? pool->blocked_in->function : NULL),
                           .call = cell_text(pool->blocked_by ? pool->blocked_by->function : NULL)};
    return render_single(output, &pool_table, row.cells);
}

static struct error *emit_pools(struct call *call, struct heap *heap)
{
    struct output *output = call_secondary_output(call);
    CLEANUP(pools_deinit) struct pools pools = {0};
    if (!output)
        return NULL;
    TRY(heap_find_pools(heap, &pools, &call->partial));
    vector_each (pool, &pools.all)
        TRY(emit_pool(output, pool));
    return NULL;
}

// One chain of tasks is shown for all that are equal, unless --chain asks for each member.
struct shown_chain {
    size_t number;
    const struct task_chain *chain;
    // These are the addresses of one member's tasks. They are NULL when the first member is shown,
    // and stands for all.
    const uint64_t *members;
    uint64_t member;
};

#define TASKS_COLUMNS(PUBLIC, SECRET, FOR_PEOPLE)                                                  \
    PUBLIC(chain, CELL_UNSIGNED, COLUMN_HIDDEN)                                                    \
    PUBLIC(count, CELL_COUNT, COLUMN_HIDDEN)                                                       \
    PUBLIC(frame, CELL_UNSIGNED, COLUMN_OPTIONAL)                                                  \
    PUBLIC(address, CELL_ADDRESS, 0)                                                               \
    PUBLIC(await, CELL_INTEGER, COLUMN_OPTIONAL)                                                   \
    PUBLIC(function, CELL_TEXT, COLUMN_NAMES_MEMBER)                                               \
    PUBLIC(async, CELL_BOOL, COLUMN_HIDDEN)                                                        \
    PUBLIC(type, CELL_TEXT, COLUMN_HIDDEN)                                                         \
    PUBLIC(type_id, CELL_ADDRESS, COLUMN_HIDDEN)                                                   \
    FOR_PEOPLE(shown_heading, "heading", CELL_TEXT, COLUMN_HEADING)                                \
    PUBLIC(idle, CELL_BOOL, COLUMN_HIDDEN)                                                         \
    PUBLIC(member, CELL_UNSIGNED, COLUMN_HIDDEN)
DEFINE_ROW(tasks_row, TASKS_COLUMNS);

static struct error *emit_chain(struct call *call, struct heap *heap, struct shown_chain shown)
{
    const struct task_chain *chain = shown.chain;
    uint64_t count = shown.members ? 1 : chain->count;
    AUTO_TEXT struct text heading = {0};
    if (shown.members) {
        text_format(&heading, "member %" PRIu64 " of chain %zu", shown.member, shown.number);
    } else {
        text_append_grouped(&heading, count);
        text_format(&heading, " %s like chain %zu%s", count == 1 ? "chain" : "chains", shown.number,
                    chain->is_idle ? ", in libraries only" : "");
    }
    for (size_t i = 0; i < chain->length; i++) {
        const struct pending_task *task = &chain->tasks[i];
        struct heap_object object;
        const char *type;
        TRY(heap_read_object(heap, shown.members ? shown.members[i] : task->object, &object));
        TRY(heap_type_name(heap, object.type, &type));
        TRY(emit(call, tasks_row, .chain = cell_unsigned(shown.number), .count = cell_count(count),
                 .frame = cell_unsigned(i), .address = cell_address(object.address),
                 .await = task->state, .function = cell_text(task->name),
                 .async = cell_bool(task->is_method), .type = cell_text(type),
                 .type_id = cell_address(object.type->id), .shown_heading = cell_text(heading.data),
                 .idle = cell_bool(chain->is_idle),
                 .member = cell_if(shown.members, cell_unsigned(shown.member))));
    }
    return NULL;
}

static struct error *emit_members(struct call *call, struct heap *heap,
                                  const struct task_chains *chains)
{
    uint64_t number = 0;
    TRY(call_option_number(call, "chain", &number));
    if (number == 0 || number > chains->all.count)
        return error_create(ERROR_NOT_FOUND, "there is no chain %" PRIu64 "; `tasks` lists them",
                            number);
    const struct task_chain *chain = chains->all.items[number - 1];
    for (uint64_t i = 0; i < chain->count; i++)
        TRY(emit_chain(
            call, heap,
            (struct shown_chain){number, chain, chain->members.items + i * chain->length, i + 1}));
    return NULL;
}

static struct error *emit_methods(struct call *call, struct heap *heap,
                                  const struct task_chains *chains)
{
    vector_each (task, &chains->each_method) {
        struct heap_object object;
        const char *type;
        TRY(heap_read_object(heap, task->object, &object));
        TRY(heap_type_name(heap, object.type, &type));
        TRY(emit(call, tasks_row, .count = cell_count(1), .address = cell_address(object.address),
                 .await = task->state, .function = cell_text(task->name), .async = cell_bool(true),
                 .type = cell_text(type), .type_id = cell_address(object.type->id),
                 .shown_heading = cell_text("pending async methods")));
    }
    return NULL;
}

static struct error *run_tasks(struct call *call)
{
    struct heap *heap;
    CLEANUP(task_chains_deinit)
    struct task_chains chains = {.keeps_members = call_option(call, "chain"),
                                 .keeps_methods = call_option(call, "methods")};
    if (chains.keeps_members && chains.keeps_methods)
        return call_misused(call, "give --chain or --methods, not both");
    TRY(program_require(call->program, program_offers(call->program, hangs.tasks), "tasks"));
    TRY(program_heap(call->program, &heap));
    TRY(heap_find_task_chains(heap, &chains, &call->partial));
    if (chains.keeps_methods)
        return emit_methods(call, heap, &chains);
    if (chains.keeps_members)
        return emit_members(call, heap, &chains);
    TRY(partial_go_on_without(&call->partial, "figures of thread pools", emit_pools(call, heap)));
    for (size_t i = 0; i < chains.all.count; i++)
        TRY(emit_chain(call, heap, (struct shown_chain){i + 1, chains.all.items[i], NULL, 0}));
    if (chains.methods > 0)
        text_format(&call->note, "Pending async methods: %" PRIu64 ".", chains.methods);
    return NULL;
}

const struct command command_tasks = {
    .name = "tasks",
    .options = {{"chain", "N", "every member of this chain, with its own addresses", OPERAND_WORD},
                {"methods", NULL, "each pending async method once, without its chain",
                 OPERAND_NONE}},
    .summary = "Pending async methods and futures, chained by who awaits whom, and thread pools",
    .help = "A chain reads like a stack: what is awaited comes first. Equal chains are merged, and "
            "the addresses are those of the first. Those without any of the program's own code are "
            "idle, and come last. await counts a method's awaits from 0, and is -1 while it runs. "
            "The table tasks.pool has each pool's workers and queue, says whether it is starved, "
            "and names the call that blocks most of its workers.",
    .example = "tasks | where async",
    .table =
        {
            COLUMNS(TASKS_COLUMNS),
            .lists_objects = true,
            .if_empty = "No async method, and no function on a future, is pending.",
        },
    .pause = PAUSE_AT_REST,
    .concludes = true,
    .also_reads = READS_HEAP_DUMP,
    .run = run_tasks,
};
