// The command `locks` shows which threads hold each lock and wait for it, and reports deadlocks and
// other hangs.

#include <inttypes.h>

#include "core/hangs/locks.h"
#include "core/hangs/sentences.h"
#include "repl/commands/commands.h"
#include "repl/commands/threads/thread_lists.h"
#include "repl/render/renderer.h"

enum {
    NAMED_IN_A_ROW = 4
};

#define DEADLOCK_COLUMNS(PUBLIC, SECRET, FOR_PEOPLE)                                               \
    PUBLIC(deadlock, CELL_UNSIGNED, COLUMN_HIDDEN)                                                 \
    PUBLIC(threads, CELL_TEXT, COLUMN_HIDDEN)                                                      \
    SECRET(summary, CELL_LINES, 0)                                                                 \
    SECRET(thread_names, CELL_LINES, COLUMN_HIDDEN)
DEFINE_ROW(deadlock_row, DEADLOCK_COLUMNS);

static const struct table deadlock_table = {
    .name = "locks.deadlock",
    COLUMNS(DEADLOCK_COLUMNS),
    .style = STYLE_BARE,
};

static struct error *emit_deadlock(struct call *call, const struct deadlock *cycle, size_t number)
{
    AUTO_TEXT struct text summary = {0};
    AUTO_THREAD_TEXTS struct thread_texts threads = {0};
    thread_texts_fill(&threads, cycle->threads, cycle->count, 0);
    text_format(&summary, "Deadlock %zu:\n", number);
    TRY(deadlock_append_steps(call->program, cycle, "  ", &summary));
    struct deadlock_row row = {.deadlock = cell_unsigned(number),
                               .threads = cell_text(threads.ids.data),
                               .summary = cell_lines(summary.data),
                               .thread_names = cell_lines(threads.names.data)};
    return render_single(call_secondary_output(call), &deadlock_table, row.cells);
}

#define ABANDONED_COLUMNS(PUBLIC, SECRET, FOR_PEOPLE)                                              \
    PUBLIC(address, CELL_ADDRESS, COLUMN_HIDDEN)                                                   \
    PUBLIC(name, CELL_TEXT, COLUMN_HIDDEN)                                                         \
    SECRET(thread_name, CELL_TEXT, COLUMN_HIDDEN)                                                  \
    PUBLIC(waiting, CELL_COUNT, COLUMN_HIDDEN)                                                     \
    SECRET(summary, CELL_LINES, 0)
DEFINE_ROW(abandoned_row, ABANDONED_COLUMNS);

static const struct table abandoned_table = {
    .name = "locks.abandoned",
    COLUMNS(ABANDONED_COLUMNS),
    .style = STYLE_BARE,
};

static struct error *emit_abandoned(struct call *call, const struct lock *lock)
{
    AUTO_TEXT struct text summary = {0};
    text_append(&summary, "Abandoned: ");
    TRY(lock_append_name(call->program, lock, &summary));
    text_append(&summary, " is held by a thread that has ended");
    text_append_thread_name(&summary, lock->ended_name);
    text_format(&summary, ". Threads that wait for it: %zu.\n", lock->waiters.count);
    struct abandoned_row row = {.address = cell_address(lock->object),
                                .name = cell_text(lock->name),
                                .thread_name = cell_text(lock->ended_name),
                                .waiting = cell_count(lock->waiters.count),
                                .summary = cell_lines(summary.data)};
    return render_single(call_secondary_output(call), &abandoned_table, row.cells);
}

#define ONE_THREAD_COLUMNS(PUBLIC, SECRET, FOR_PEOPLE)                                             \
    PUBLIC(thread, CELL_UNSIGNED, COLUMN_HIDDEN)                                                   \
    SECRET(thread_name, CELL_TEXT, COLUMN_HIDDEN)                                                  \
    PUBLIC(virtual, CELL_BOOL, COLUMN_HIDDEN)                                                      \
    PUBLIC(count, CELL_COUNT, COLUMN_HIDDEN)                                                       \
    PUBLIC(threads, CELL_TEXT, COLUMN_HIDDEN)                                                      \
    PUBLIC(function, CELL_TEXT, COLUMN_HIDDEN)                                                     \
    SECRET(summary, CELL_LINES, 0)
DEFINE_ROW(one_thread_row, ONE_THREAD_COLUMNS);

static const struct table safepoint_table = {
    .name = "locks.safepoint", COLUMNS(ONE_THREAD_COLUMNS), .style = STYLE_BARE};
static const struct table unexplained_table = {
    .name = "locks.unexplained", COLUMNS(ONE_THREAD_COLUMNS), .style = STYLE_BARE};

// All of the threads must have the same stack.
static struct error *emit_threads(struct call *call, const struct table *table, const char *verdict,
                                  struct any_thread *const *threads, size_t count)
{
    const struct any_thread *first = *threads;
    const struct frame *own = first->stack->own;
    AUTO_TEXT struct text summary = {0};
    AUTO_THREAD_TEXTS struct thread_texts texts = {0};
    thread_texts_fill(&texts, threads, count, NAMED_IN_A_ROW);
    text_format(&summary, "%s: %s %s", verdict, count == 1 ? "thread" : "threads",
                text_string(&texts.for_people));
    text_append_own_place(&summary, first);
    if (first->stack->call && table == &unexplained_table) {
        text_append(&summary, ", which calls ");
        text_append_function(&summary, first->stack->call);
    }
    text_append(&summary, ".\n");
    struct one_thread_row row = {.thread = cell_unsigned(first->id),
                                 .thread_name = cell_text(first->name),
                                 .virtual = cell_bool(first->is_virtual),
                                 .count = cell_count(count),
                                 .threads = cell_text(texts.ids.data),
                                 .function = cell_text(own ? own->function : NULL),
                                 .summary = cell_lines(summary.data)};
    return render_single(call_secondary_output(call), table, row.cells);
}

static struct error *emit_unexplained(struct call *call, const struct waits *waits,
                                      const struct stack_group *group)
{
    AUTO_VECTOR thread_list threads = {0};
    vector_each (thread, &group->threads) {
        if (thread_activity(waits, *thread) == ACTIVITY_UNEXPLAINED)
            TRY(vector_push(&threads, *thread));
    }
    return threads.count == 0
               ? NULL
               : emit_threads(call, &unexplained_table, "Blocked, for a cause that is unknown",
                              threads.items, threads.count);
}

static struct error *emit_verdicts(struct call *call, const struct locks *locks)
{
    for (size_t i = 0; i < locks->deadlocks.count; i++)
        TRY(emit_deadlock(call, &locks->deadlocks.items[i], i + 1));
    vector_each (lock, &locks->waits.locks) {
        if ((*lock)->is_abandoned)
            TRY(emit_abandoned(call, *lock));
        for (size_t i = 0; (*lock)->kind == LOCK_SAFEPOINT && i < (*lock)->readers.count; i++)
            TRY(emit_threads(call, &safepoint_table, "A safepoint is pending, and waits for",
                             &(*lock)->readers.items[i], 1));
    }
    vector_each (group, &locks->waits.groups.all)
        TRY(emit_unexplained(call, &locks->waits, *group));
    return NULL;
}

// The result is the program's own function in which most of the waiters are.
static const char *waiting_function(const struct lock *lock)
{
    const struct stack_group *best = NULL;
    vector_each (waiter, &lock->waiters) {
        const struct stack_group *stack = (*waiter)->stack;
        if (stack->own && (!best || stack->threads.count > best->threads.count))
            best = stack;
    }
    return best ? best->own->function : NULL;
}

static void append_holders(const struct lock *lock, const struct thread_texts *readers,
                           struct text *text)
{
    if (lock->holder) {
        text_append(text, lock->holder->is_virtual ? "virtual " : "");
        text_append_thread(text, lock->holder->id, lock->holder->name);
    } else if (lock->is_abandoned) {
        text_append(text, "ended");
        text_append_thread_name(text, lock->ended_name);
    } else if (lock->has_unknown_holder) {
        text_append(text, "unknown");
    }
    if (lock->readers.count > 0)
        text_format(text, "%s%s%s", text->length ? "; " : "",
                    lock->kind == LOCK_SAFEPOINT ? "" : "read by ",
                    text_string(&readers->for_people));
}

#define LOCKS_COLUMNS(PUBLIC, SECRET, FOR_PEOPLE)                                                  \
    PUBLIC(address, CELL_ADDRESS, COLUMN_OPTIONAL)                                                 \
    PUBLIC(type, CELL_TEXT, COLUMN_HIDDEN)                                                         \
    PUBLIC(type_id, CELL_ADDRESS, COLUMN_HIDDEN)                                                   \
    FOR_PEOPLE(shown_lock, "lock", CELL_TEXT, COLUMN_NAMES_MEMBER)                                 \
    PUBLIC(kind, CELL_TEXT, 0)                                                                     \
    PUBLIC(thread, CELL_UNSIGNED, COLUMN_HIDDEN)                                                   \
    FOR_PEOPLE(shown_holder, "holder", CELL_TEXT,                                                  \
               COLUMN_OPTIONAL | COLUMN_SHRINKS | COLUMN_KEEPS_START)                              \
    PUBLIC(entries, CELL_COUNT, COLUMN_OPTIONAL | COLUMN_EXPENDABLE)                               \
    PUBLIC(deadlock, CELL_UNSIGNED, COLUMN_OPTIONAL)                                               \
    PUBLIC(waiting, CELL_COUNT, 0)                                                                 \
    PUBLIC(waiters, CELL_TEXT, COLUMN_HIDDEN)                                                      \
    PUBLIC(async_waiting, CELL_COUNT, COLUMN_OPTIONAL)                                             \
    FOR_PEOPLE(shown_waiters, "waiters", CELL_TEXT,                                                \
               COLUMN_OPTIONAL | COLUMN_SHRINKS | COLUMN_KEEPS_START)                              \
    PUBLIC(name, CELL_TEXT, COLUMN_HIDDEN)                                                         \
    SECRET(thread_name, CELL_TEXT, COLUMN_HIDDEN)                                                  \
    PUBLIC(virtual, CELL_BOOL, COLUMN_HIDDEN)                                                      \
    PUBLIC(abandoned, CELL_BOOL, COLUMN_HIDDEN)                                                    \
    PUBLIC(readers, CELL_TEXT, COLUMN_HIDDEN)                                                      \
    SECRET(reader_names, CELL_LINES, COLUMN_HIDDEN)                                                \
    SECRET(waiter_names, CELL_LINES, COLUMN_HIDDEN)                                                \
    PUBLIC(function, CELL_TEXT, COLUMN_HIDDEN)
DEFINE_ROW(locks_row, LOCKS_COLUMNS);

static struct error *emit_lock(struct call *call, const struct lock *lock)
{
    struct lock_type type;
    AUTO_THREAD_TEXTS struct thread_texts waiters = {0};
    AUTO_THREAD_TEXTS struct thread_texts readers = {0};
    AUTO_TEXT struct text holders = {0};
    TRY(lock_find_type(call->program, lock, &type));
    thread_texts_fill(&waiters, lock->waiters.items, lock->waiters.count, NAMED_IN_A_ROW);
    thread_texts_fill(&readers, lock->readers.items, lock->readers.count, NAMED_IN_A_ROW);
    append_holders(lock, &readers, &holders);
    // A safepoint that one thread holds up has that one for its holder.
    bool has_one = lock->kind == LOCK_SAFEPOINT && lock->readers.count == 1;
    const struct any_thread *holder = has_one ? *lock->readers.items : lock->holder;
    const char *name = lock->name ? lock->name : lock->title;
    return emit(call, locks_row, .address = cell_if(lock->object, cell_address(lock->object)),
                .type = cell_text(type.name), .type_id = type.id,
                .shown_lock = cell_text(name ? name : type.name),
                .kind = cell_text(lock_kind_name(lock->kind)),
                .thread = cell_if(holder, cell_unsigned(holder ? holder->id : 0)),
                .shown_holder = cell_text(holders.data), .entries = lock->entries,
                .deadlock = cell_if(lock->deadlock, cell_unsigned(lock->deadlock)),
                .waiting = cell_count(lock->waiters.count), .waiters = cell_text(waiters.ids.data),
                .async_waiting = cell_if(lock->async_waiters, cell_count(lock->async_waiters)),
                .shown_waiters = cell_text(waiters.for_people.data), .name = cell_text(name),
                .thread_name = cell_text(holder ? holder->name : lock->ended_name),
                .virtual = cell_if(holder, cell_bool(holder && holder->is_virtual)),
                .abandoned = cell_bool(lock->is_abandoned), .readers = cell_text(readers.ids.data),
                .reader_names = cell_lines(readers.names.data),
                .waiter_names = cell_lines(waiters.names.data),
                .function = cell_text(waiting_function(lock)));
}

static void add_note(struct call *call, const struct locks *locks, uint64_t left_out)
{
    if (locks->deadlocks.count == 0 && !is_partial(&call->partial) &&
        !is_partial(&locks->unfollowed))
        text_append(&call->note,
                    "There is no deadlock among locks that have a holder; a semaphore, "
                    "an event, a latch or a condition has none.");
    if (left_out > 0)
        text_format(&call->note,
                    "%sIdle threads of libraries wait for %" PRIu64 " more, which --idle lists.",
                    call->note.length ? " " : "", left_out);
}

static struct error *run_locks(struct call *call)
{
    CLEANUP(locks_deinit) struct locks locks = {0};
    uint64_t left_out = 0;
    TRY(program_find_locks(call->program, &locks, &call->partial));
    if (!call_option(call, "known"))
        partial_merge(&call->partial, &locks.unfollowed);
    if (call_secondary_output(call))
        TRY(emit_verdicts(call, &locks));
    vector_each (lock, &locks.waits.locks) {
        bool is_idle = lock_is_idle(&locks.waits, *lock);
        if ((*lock)->kind >= LOCK_SLEEP || (is_idle && (*lock)->waiters.count == 0))
            continue;
        if (is_idle && !call_option(call, "idle"))
            left_out++;
        else
            TRY(emit_lock(call, *lock));
    }
    add_note(call, &locks, left_out);
    return NULL;
}

const struct command command_locks = {
    .name = "locks",
    .options = {{"idle", NULL, "also what the idle threads of libraries wait for", OPERAND_NONE},
                {"known", NULL, "only the waits that can be followed; any other is no omission",
                 OPERAND_NONE}},
    .summary = "What threads hold and what they wait for, deadlocks first",
    .help = "kind is monitor, lock, read-write lock, mutex, native mutex, class initialisation, "
            "join, task, safepoint, semaphore, event, latch or condition. name is the field that "
            "holds the lock. thread is its holder, and entries how many times that has entered; "
            "readers share it. waiting counts threads, and async_waiting async methods. Four "
            "tables give verdicts: locks.deadlock, locks.abandoned, locks.safepoint, and "
            "locks.unexplained for threads that are blocked in some other way.",
    .example = "locks | where waiting > 0",
    .table =
        {
            COLUMNS(LOCKS_COLUMNS),
            .top = 40,
            .lists_objects = true,
        },
    .pause = PAUSE_AT_REST,
    .concludes = true,
    .also_reads = READS_HEAP_DUMP,
    .run = run_locks,
};
