// These commands list and select threads, and show their registers.

#include "core/hangs/waits.h"
#include "core/target/system.h"
#include "core/target/thread_block.h"
#include "core/threads/roles.h"
#include "repl/commands/commands.h"
#include "repl/commands/threads/thread_lists.h"
#include "repl/language/selection.h"

enum {
    NAMED_IN_ERROR = 6
};

// The result is the innermost managed frame, or the innermost of all if there is none.
static const struct frame *telling_frame(const struct stack_group *stack)
{
    vector_each (frame, &stack->trace.frames) {
        if (frame->is_managed)
            return frame;
    }
    return stack->trace.frames.count ? stack->trace.frames.items : NULL;
}

static struct error *name_exception(struct program *program, uint64_t address, const char **name)
{
    struct heap *heap;
    struct heap_object object;
    TRY(program_heap(program, &heap));
    TRY(heap_read_object(heap, address, &object));
    return heap_type_name(heap, object.type, name);
}

// A carrier does what its virtual thread does.
static const struct any_thread *actor_of(const struct any_thread *thread)
{
    return thread->partner && !thread->is_virtual && !thread->awaited ? thread->partner : thread;
}

static void append_doing(const struct waits *waits, const struct any_thread *thread,
                         struct text *text)
{
    const struct any_thread *actor = actor_of(thread);
    const char *wait = thread_wait_name(waits, actor);
    const struct any_thread *holder = actor->awaited ? actor->awaited->holder : NULL;
    text_append(text, wait ? wait : "");
    if (holder) {
        text_append(text, holder->is_virtual ? " of virtual " : " of ");
        text_append_thread(text, holder->id, holder->name);
    }
}

static void append_mounting(const struct any_thread *thread, struct text *text)
{
    if (!thread->partner)
        return;
    text_append(text, thread->is_virtual ? "on " : "carries ");
    text_append_thread(text, thread->partner->id, thread->partner->name);
    if (thread->managed.pinned_by)
        text_format(text, ", pinned by %s", thread->managed.pinned_by);
}

static bool is_selected(const struct session *session, const struct any_thread *thread)
{
    if (session->focus.parked_thread)
        return thread->is_virtual && thread->id == session->focus.parked_thread;
    return !thread->is_virtual && thread->platform == session_thread(session);
}

#define THREAD_COLUMNS(PUBLIC, SECRET, FOR_PEOPLE)                                                 \
    FOR_PEOPLE(shown_mark, "", CELL_TEXT, COLUMN_OPTIONAL)                                         \
    PUBLIC(position, CELL_UNSIGNED, COLUMN_OPTIONAL)                                               \
    PUBLIC(thread, CELL_UNSIGNED, 0)                                                               \
    PUBLIC(current, CELL_BOOL, COLUMN_HIDDEN)                                                      \
    SECRET(name, CELL_TEXT, COLUMN_OPTIONAL | COLUMN_SHRINKS)                                      \
    PUBLIC(state, CELL_TEXT, COLUMN_OPTIONAL)                                                      \
    PUBLIC(managed, CELL_BOOL, COLUMN_HIDDEN)                                                      \
    PUBLIC(signal, CELL_TEXT, COLUMN_OPTIONAL)                                                     \
    PUBLIC(exception, CELL_TEXT, COLUMN_OPTIONAL | COLUMN_NAMES_TYPE)                              \
    PUBLIC(function, CELL_TEXT, COLUMN_HIDDEN)                                                     \
    SECRET(thread_name, CELL_TEXT, COLUMN_HIDDEN)                                                  \
    PUBLIC(managed_id, CELL_UNSIGNED, COLUMN_OPTIONAL | COLUMN_EXPENDABLE)                         \
    PUBLIC(role, CELL_TEXT, COLUMN_OPTIONAL | COLUMN_EXPENDABLE)                                   \
    PUBLIC(virtual, CELL_BOOL, COLUMN_HIDDEN)                                                      \
    PUBLIC(waits_for, CELL_TEXT, COLUMN_HIDDEN)                                                    \
    PUBLIC(lock, CELL_ADDRESS, COLUMN_HIDDEN)                                                      \
    PUBLIC(holder, CELL_UNSIGNED, COLUMN_HIDDEN)                                                   \
    PUBLIC(own_function, CELL_TEXT, COLUMN_HIDDEN)                                                 \
    PUBLIC(carrier, CELL_UNSIGNED, COLUMN_HIDDEN)                                                  \
    PUBLIC(carries, CELL_UNSIGNED, COLUMN_HIDDEN)                                                  \
    PUBLIC(pinned, CELL_TEXT, COLUMN_HIDDEN)                                                       \
    FOR_PEOPLE(shown_waits_for, "waits_for", CELL_TEXT,                                            \
               COLUMN_OPTIONAL | COLUMN_SHRINKS | COLUMN_KEEPS_START)                              \
    FOR_PEOPLE(shown_function, "function", CELL_TEXT, COLUMN_NAMES_MEMBER)                         \
    FOR_PEOPLE(shown_mounted, "mounted", CELL_TEXT,                                                \
               COLUMN_OPTIONAL | COLUMN_SHRINKS | COLUMN_KEEPS_START)
DEFINE_ROW(thread_row, THREAD_COLUMNS);

static struct error *emit_thread(struct call *call, const struct waits *waits,
                                 const struct any_thread *thread)
{
    struct program *program = call->program;
    const struct managed_thread *managed = &thread->managed;
    const struct any_thread *actor = actor_of(thread);
    const struct thread *platform = thread->is_virtual ? NULL : thread->platform;
    const char *exception = NULL;
    if (managed->exception)
        TRY(error_keep_fatal(name_exception(program, managed->exception, &exception)));

    const struct frame *frame = telling_frame(actor->stack);
    const struct frame *own = actor->stack->own;
    const struct lock *lock =
        thread_activity(waits, actor) == ACTIVITY_LOCK ? actor->awaited : NULL;
    const struct any_thread *holder = lock ? lock->holder : NULL;
    AUTO_TEXT struct text place = {0};
    AUTO_TEXT struct text doing = {0};
    AUTO_TEXT struct text mounting = {0};
    if (frame)
        text_append_function(&place, own ? own : frame);
    append_doing(waits, thread, &doing);
    append_mounting(thread, &mounting);
    bool current = is_selected(call->session, thread);
    const struct any_thread *partner = thread->partner;
    char signal[SIGNAL_NAME_SIZE];
    return emit(
        call, thread_row, .shown_mark = cell_text(current ? "*" : NULL),
        .position = cell_if(
            platform,
            cell_unsigned(platform ? (uint64_t)(platform - program->target->threads.items) : 0)),
        .thread = cell_unsigned(thread->id), .current = cell_bool(current),
        .name = cell_text(thread->name), .state = cell_text(managed->state),
        .managed = cell_if(thread->is_described, cell_bool(managed->is_managed)),
        .signal = cell_text(
            platform ? system_of(call->program->target)->name_signal(&platform->signal, signal)
                     : NULL),
        .exception = cell_text(exception), .function = cell_text(frame ? frame->function : NULL),
        .thread_name = cell_text(thread->name), .managed_id = managed->managed_id,
        .role = cell_text(thread_role(program, thread)), .virtual = cell_bool(thread->is_virtual),
        .waits_for = cell_text(thread_wait_name(waits, actor)),
        .lock = cell_if(lock && lock->object, cell_address(lock ? lock->object : 0)),
        .holder = cell_if(holder, cell_unsigned(holder ? holder->id : 0)),
        .own_function = cell_text(own ? own->function : NULL),
        .carrier = cell_if(partner && thread->is_virtual, cell_unsigned(partner ? partner->id : 0)),
        .carries =
            cell_if(partner && !thread->is_virtual, cell_unsigned(partner ? partner->id : 0)),
        .pinned = cell_text(managed->pinned_by), .shown_waits_for = cell_text(doing.data),
        .shown_function = cell_text(place.data), .shown_mounted = cell_text(mounting.data));
}

// Only a stack that the dump lacks makes the result partial. One that merely ends early still says
// where its thread is.
static struct error *note_lost_stacks(struct call *call)
{
    vector_each (thread, &call->program->target->threads) {
        struct trace trace = {0};
        struct error *error =
            thread_lacks_stack(call->program->target, thread)
                ? stack_each_frame(call->program, thread, trace_add_frame, &trace, &call->partial)
                : NULL;
        trace_deinit(&trace);
        TRY(error);
    }
    return NULL;
}

static struct error *run_threads(struct call *call)
{
    AUTO_WAITS struct waits waits = {0};
    struct wait_omissions omissions = {0};
    bool with_virtual = call_option(call, "virtual");
    TRY(waits_init(&waits, call->program, with_virtual, &omissions));
    partial_merge(&call->partial, &omissions.threads);
    TRY(note_lost_stacks(call));
    vector_each (thread, &waits.census.all) {
        if (with_virtual || !(*thread)->is_virtual)
            TRY(emit_thread(call, &waits, *thread));
    }
    call->note_warns = call->program->instance && is_partial(&omissions.waits);
    if (call->note_warns)
        text_format(&call->note, "The locks that threads wait for are left out, since %s.",
                    omissions.waits.cause);
    return NULL;
}

const struct command command_threads = {
    .name = "threads",
    .options = {{"virtual", NULL, "also the virtual threads", OPERAND_NONE}},
    .summary = "Every thread: its name and role, what it waits for, and where it is",
    .help = "function is the thread's innermost managed function, or its innermost of all if it "
            "has none. own_function is the innermost of the program's own code, which text shows "
            "where there is one. waits_for is a kind of lock as in `locks`, with its address in "
            "lock and its holder; or else work, sleep, I/O, child process, signal, carrier or "
            "unexplained. pinned says why a virtual thread that waits keeps its carrier.",
    .example = "threads | where exception != null",
    .table = {COLUMNS(THREAD_COLUMNS)},
    .concludes = true,
    .also_reads = READS_HEAP_DUMP,
    .run = run_threads,
};

static struct error *select_thread(struct call *call, const chosen_threads *chosen)
{
    const struct any_thread *thread = *chosen->items;
    if (chosen->count > 1) {
        AUTO_THREAD_TEXTS struct thread_texts texts = {0};
        thread_texts_fill(&texts, chosen->items, chosen->count, NAMED_IN_ERROR);
        return error_create(ERROR_USAGE, "%zu threads have that name, so give an id: %s",
                            chosen->count, text_string(&texts.for_people));
    }
    call->session->focus.parked_thread = thread->platform ? 0 : thread->id;
    if (thread->platform)
        call->session->focus.thread = thread->platform->id;
    call->session->focus.frame = cell_unknown();
    return NULL;
}

static struct error *run_thread(struct call *call)
{
    AUTO_CENSUS struct census census = {0};
    AUTO_VECTOR chosen_threads chosen = {0};
    AUTO_WAITS struct waits waits = {0};
    struct wait_omissions of_others = {0};
    TRY(census_init(&census, call->program, &of_others.threads));
    TRY(call_choose_threads(call, &census, call_word(call, 0), call_option(call, "virtual"),
                            &chosen));
    TRY(select_thread(call, &chosen));
    const struct any_thread *wanted = *chosen.items;
    TRY(waits_init(&waits, call->program, !wanted->platform, &of_others));
    vector_each (thread, &waits.census.all) {
        if ((*thread)->id == wanted->id && (*thread)->is_virtual == wanted->is_virtual)
            return emit_thread(call, &waits, *thread);
    }
    return NULL;
}

const struct command command_thread = {
    .name = "thread",
    .operands = "[N|NAME]",
    .operand = OPERAND_WORD,
    .most_words = 1,
    .options = {{"virtual", NULL, "N is a virtual thread's id", OPERAND_NONE}},
    .summary = "Select the thread for stack, registers and expressions",
    .help = "N is the thread's id, or else its position in `threads`. NAME may be a glob that "
            "matches one thread. For a virtual thread that is mounted, its carrier is selected.",
    .example = "thread 1; stack",
    .table = {COLUMNS(THREAD_COLUMNS)},
    .also_reads = READS_HEAP_DUMP,
    .run = run_thread,
};

#define REGISTERS_COLUMNS(PUBLIC, SECRET, FOR_PEOPLE)                                              \
    PUBLIC(name, CELL_TEXT, 0)                                                                     \
    SECRET(value, CELL_TEXT, 0)                                                                    \
    SECRET(number, CELL_UNSIGNED, COLUMN_HIDDEN)                                                   \
    PUBLIC(symbol, CELL_TEXT, COLUMN_OPTIONAL | COLUMN_NAMES_MEMBER)                               \
    PUBLIC(thread, CELL_UNSIGNED, COLUMN_HIDDEN)                                                   \
    SECRET(thread_name, CELL_TEXT, COLUMN_HIDDEN)
DEFINE_ROW(registers_row, REGISTERS_COLUMNS);

static struct error *emit_register(struct call *call, const struct thread *thread,
                                   const struct arch_register *known)
{
    const char *name;
    TRY(program_thread_name(call->program, thread->id, &name));
    const struct registers *registers;
    TRY(call_find_registers(call, &registers));
    if (!registers_have(registers, known->number))
        return call->words.count == 0
                   ? NULL
                   : emit(call, registers_row, .name = cell_text(known->name),
                          .thread = cell_unsigned(thread->id), .thread_name = cell_text(name));
    uint64_t bits = registers->values[known->number];
    AUTO_TEXT struct text value = {0};
    AUTO_TEXT struct text symbol = {0};
    text_append_hex(&value, bits);
    TRY(program_append_place(call->program, bits, &symbol));
    return emit(call, registers_row, .name = cell_text(known->name), .value = cell_text(value.data),
                .number = cell_unsigned(bits), .symbol = cell_text(symbol.data),
                .thread = cell_unsigned(thread->id), .thread_name = cell_text(name));
}

static struct error *run_registers(struct call *call)
{
    const struct arch *arch = call->program->target->arch;
    const struct thread *thread;
    TRY(call_thread(call, &thread));
    vector_each (word, &call->words) {
        const struct arch_register *known =
            arch_find_register(arch, word->text + (word->text[0] == '@'));
        if (!known)
            return error_create(ERROR_NOT_FOUND, "no register is called %s; `registers` lists them",
                                word->text);
        TRY(emit_register(call, thread, known));
    }
    for (size_t i = 0; call->words.count == 0 && i < arch->register_count; i++)
        TRY(emit_register(call, thread, &arch->registers[i]));
    return NULL;
}

const struct command command_registers = {
    .name = "registers",
    .operands = "[NAME...]",
    .operand = OPERAND_WORD,
    .most_words = MOST_REGISTERS,
    .summary = "The selected frame's registers",
    .help = "A frame that has called another has only those that were saved. On every processor, "
            "pc, sp and fp name the program counter and the stack and frame pointers.",
    .example = "registers pc sp",
    .table = {COLUMNS(REGISTERS_COLUMNS)},
    .run = run_registers,
};
