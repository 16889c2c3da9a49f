// Listing and selecting threads, and their registers.

#include "core/heap/walk.h"
#include "core/stack/frames.h"
#include "core/stack/runtime_threads.h"
#include "core/target/thread_block.h"
#include "repl/commands/commands.h"
#include "repl/selection.h"
#include "repl/signal_names.h"

// The innermost frame, or the innermost managed one if there is any.
static struct error *keep_telling_frame(void *context, const struct frame *frame)
{
    struct frame *kept = context;
    if (!kept->address || frame->is_managed)
        *kept = *frame;
    return frame->is_managed ? error_stop() : NULL;
}

static struct error *name_exception(struct program *program, uint64_t address, const char **name)
{
    struct heap *heap;
    struct heap_object object;
    TRY(program_heap(program, &heap));
    TRY(heap_read_object(heap, address, &object));
    return heap_type_name(heap, object.type, name);
}

// Unless all of the runtime's threads are matched, one that it does not know may still be its own.
static struct error *emit_thread(struct call *call, const struct thread *thread, bool are_matched)
{
    struct program *program = call->program;
    struct managed_thread managed = {0};
    bool described =
        !failed(program_call(program, "threads", describe_thread, thread->own_id, &managed)) &&
        (managed.is_managed || are_matched);
    const char *exception = NULL;
    if (managed.exception)
        TRY(error_keep_fatal(name_exception(program, managed.exception, &exception)));

    struct frame frame = {0};
    struct partial deeper = {0};
    TRY(error_ignore(stack_each_frame(program, thread, keep_telling_frame, &frame, &deeper),
                     ERROR_STOP));
    if (thread_lacks_stack(program->target, thread))
        partial_merge(&call->partial, &deeper);
    bool current = thread == session_thread(call->session);
    char signal[SIGNAL_NAME_SIZE];
    return emit(call, cell_text(current ? "*" : NULL),
                cell_unsigned((uint64_t)(thread - program->target->threads.items)),
                cell_unsigned(thread->id), cell_bool(current),
                cell_text(managed.name ? managed.name : thread->name), cell_text(managed.state),
                cell_if(described, cell_bool(managed.is_managed)),
                cell_text(fatal_signal_name(thread->signal.number, signal)), cell_text(exception),
                cell_text(frame.function));
}

static struct error *run_threads(struct call *call)
{
    bool are_matched;
    TRY(runtime_threads_check(call->program, &call->partial, &are_matched));
    vector_each (thread, &call->program->target->threads)
        TRY(emit_thread(call, thread, are_matched));
    return NULL;
}

#define THREAD_COLUMNS                                                                             \
    COLUMNS({"", CELL_TEXT, COLUMN_FOR_PEOPLE | COLUMN_OPTIONAL}, {"position", CELL_UNSIGNED, 0},  \
            {"thread", CELL_UNSIGNED, 0}, {"current", CELL_BOOL, COLUMN_HIDDEN},                   \
            {"name", CELL_TEXT, COLUMN_OPTIONAL}, {"state", CELL_TEXT, COLUMN_OPTIONAL},           \
            {"managed", CELL_BOOL, COLUMN_OPTIONAL}, {"signal", CELL_TEXT, COLUMN_OPTIONAL},       \
            {"exception", CELL_TEXT, COLUMN_OPTIONAL | COLUMN_SHRINKS},                            \
            {"function", CELL_TEXT, COLUMN_SHRINKS})

const struct command command_threads = {
    .name = "threads",
    .summary = "Every thread, and where it is",
    .help = "function is the thread's innermost managed function, or its innermost of all if it "
            "has none.",
    .example = "threads | where exception != null",
    .table = {THREAD_COLUMNS},
    .run = run_threads,
};

static struct error *run_thread(struct call *call)
{
    const struct thread *thread;
    TRY(call_named_thread(call, call_word(call, 0), &thread));
    call->session->thread = thread->id;
    call->session->frame = cell_unknown();
    struct partial of_others = {0};
    bool are_matched;
    TRY(runtime_threads_check(call->program, &of_others, &are_matched));
    return emit_thread(call, thread, are_matched);
}

const struct command command_thread = {
    .name = "thread",
    .operands = "[N]",
    .operand = OPERAND_WORD,
    .most_words = 1,
    .summary = "Select the thread for stack, registers and expressions",
    .help = "N is the thread's id, or else its position in `threads`.",
    .example = "thread 1; stack",
    .table = {THREAD_COLUMNS},
    .run = run_thread,
};

static struct error *emit_register(struct call *call, const struct thread *thread,
                                   const struct arch_register *known)
{
    const struct registers *registers;
    TRY(call_find_registers(call, &registers));
    if (!registers_have(registers, known->number))
        return call->words.count == 0
                   ? NULL
                   : emit(call, cell_text(known->name), cell_unknown(), cell_unknown(),
                          cell_unknown(), cell_unsigned(thread->id));
    uint64_t bits = registers->values[known->number];
    AUTO_TEXT struct text value = {0};
    AUTO_TEXT struct text symbol = {0};
    text_append_hex(&value, bits);
    TRY(program_append_place(call->program, bits, &symbol));
    return emit(call, cell_text(known->name), cell_text(value.data), cell_unsigned(bits),
                cell_text(symbol.data), cell_unsigned(thread->id));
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
    .help = "A frame that has called another has only those that were saved.",
    .example = "registers rip rsp",
    .table = {COLUMNS({"name", CELL_TEXT, 0}, {"value", CELL_TEXT, 0},
                      {"number", CELL_UNSIGNED, COLUMN_HIDDEN},
                      {"symbol", CELL_TEXT, COLUMN_OPTIONAL | COLUMN_SHRINKS},
                      {"thread", CELL_UNSIGNED, COLUMN_HIDDEN})},
    .run = run_registers,
};
