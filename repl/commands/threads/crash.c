// Why the process died, and any one exception in the same form.

#include "core/diagnosis/crash.h"
#include "core/base/signal_names.h"
#include "repl/commands/commands.h"

static struct error *emit_crash(void *context, const struct crash *crash)
{
    struct call *call = context;
    const struct fatal_error *fatal = crash->fatal;
    const struct fault *fault = crash->fault;
    const struct frame *frame = &crash->frame;
    const char *source = crash->source.data;
    char name[SIGNAL_NAME_SIZE];
    return emit(
        call, cell_text(crash->reason), cell_text(fatal_signal_name(crash->signal, name)),
        cell_text(fault ? fault_code_name(fault) : NULL),
        cell_if(fatal->thread, cell_unsigned(fatal->thread)), cell_text(crash->thread_name),
        fault && fault->has_address ? cell_address(fault->signal.fault_address) : cell_unknown(),
        cell_text(fault ? fault->lies_in : NULL), cell_text(fatal->type),
        cell_if(fatal->address, cell_address(fatal->address)), cell_text(fatal->message),
        cell_text(fatal->detail), cell_if(fatal->requested, cell_size(fatal->requested)),
        cell_text(frame->function), cell_text(crash->arguments.data), cell_text(frame->module),
        cell_text(frame->file), cell_if(frame->file, cell_unsigned(frame->line)),
        cell_text(source ? source + strspn(source, " ") : NULL), cell_text(crash->instruction.data),
        cell_text(crash->registers.data), cell_unsigned(fatal->depth),
        cell_lines(text_string(&crash->stack)));
}

static struct error *run_crash(struct call *call)
{
    return program_each_crash(call->program, emit_crash, call, &call->partial);
}

#define CRASH_COLUMNS                                                                              \
    COLUMNS({"reason", CELL_TEXT, 0}, {"signal", CELL_TEXT, COLUMN_OPTIONAL},                      \
            {"code", CELL_TEXT, COLUMN_OPTIONAL}, {"thread", CELL_UNSIGNED, COLUMN_OPTIONAL},      \
            {"thread_name", CELL_TEXT, COLUMN_OPTIONAL},                                           \
            {"fault_address", CELL_ADDRESS, COLUMN_OPTIONAL},                                      \
            {"lies_in", CELL_TEXT, COLUMN_OPTIONAL}, {"exception", CELL_TEXT, COLUMN_OPTIONAL},    \
            {"address", CELL_ADDRESS, COLUMN_OPTIONAL}, {"message", CELL_TEXT, COLUMN_OPTIONAL},   \
            {"detail", CELL_TEXT, COLUMN_OPTIONAL}, {"requested", CELL_SIZE, COLUMN_OPTIONAL},     \
            {"function", CELL_TEXT, COLUMN_OPTIONAL}, {"arguments", CELL_TEXT, COLUMN_OPTIONAL},   \
            {"module", CELL_TEXT, COLUMN_HIDDEN}, {"file", CELL_TEXT, COLUMN_HIDDEN},              \
            {"line", CELL_UNSIGNED, COLUMN_HIDDEN}, {"text", CELL_TEXT, COLUMN_OPTIONAL},          \
            {"instruction", CELL_TEXT, COLUMN_OPTIONAL},                                           \
            {"registers", CELL_TEXT, COLUMN_OPTIONAL}, {"depth", CELL_UNSIGNED, COLUMN_HIDDEN},    \
            {"stack", CELL_LINES, 0})

const struct command command_crash = {
    .name = "crash",
    .summary = "Why the process died: its chain of exceptions, or the fault that began it",
    .help =
        "There is a row for each exception, the outermost first, with the stack that it "
        "recorded; or one row for a fault, an abort or a FailFast, with its thread's stack. "
        "The signal is the first one, whatever handlers made of it. lies_in says what is at "
        "the fault's address: null, unmapped, guard page, read-only, protected, not executable, "
        "or past the end of a file. After running out of memory, detail and requested are the "
        "collector's record of the request.",
    .example = "crash",
    .table =
        {
            CRASH_COLUMNS,
            .style = STYLE_RECORD,
            .lists_objects = true,
            .if_empty = "The process had not crashed.",
        },
    .run = run_crash,
};

static struct error *run_exception(struct call *call, uint64_t address)
{
    return exception_each_in_chain(call->program, address, emit_crash, call, &call->partial);
}

const struct command command_exception = {
    .name = "exception",
    .operands = "ADDR",
    .operand = OPERAND_ADDRESS,
    .most_words = 1,
    .summary = "One exception and its inner ones, each with the stack that it recorded",
    .help = "The columns are those of `crash`. In Java the inner ones are its suppressed "
            "exceptions and its cause.",
    .example = "exceptions --all | head 1 | exception",
    .table = {CRASH_COLUMNS, .style = STYLE_RECORD, .lists_objects = true},
    .pause = PAUSE_PREFER_REST,
    .run_at = run_exception,
};
