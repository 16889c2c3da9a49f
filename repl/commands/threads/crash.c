// These commands show why the process died, and any one exception in the same form.

#include "core/diagnosis/crash.h"
#include "core/target/system.h"
#include "repl/commands/commands.h"

#define CRASH_COLUMNS(PUBLIC, SECRET, FOR_PEOPLE)                                                  \
    PUBLIC(reason, CELL_TEXT, 0)                                                                   \
    PUBLIC(signal, CELL_TEXT, COLUMN_OPTIONAL)                                                     \
    PUBLIC(code, CELL_TEXT, COLUMN_OPTIONAL)                                                       \
    PUBLIC(thread, CELL_UNSIGNED, COLUMN_OPTIONAL)                                                 \
    SECRET(thread_name, CELL_TEXT, COLUMN_OPTIONAL)                                                \
    PUBLIC(fault_address, CELL_ADDRESS, COLUMN_OPTIONAL)                                           \
    PUBLIC(lies_in, CELL_TEXT, COLUMN_OPTIONAL)                                                    \
    PUBLIC(exception, CELL_TEXT, COLUMN_OPTIONAL)                                                  \
    PUBLIC(address, CELL_ADDRESS, COLUMN_OPTIONAL)                                                 \
    SECRET(message, CELL_TEXT, COLUMN_OPTIONAL)                                                    \
    PUBLIC(detail, CELL_TEXT, COLUMN_OPTIONAL)                                                     \
    PUBLIC(requested, CELL_SIZE, COLUMN_OPTIONAL)                                                  \
    PUBLIC(function, CELL_TEXT, COLUMN_OPTIONAL)                                                   \
    SECRET(arguments, CELL_TEXT, COLUMN_OPTIONAL)                                                  \
    PUBLIC(module, CELL_TEXT, COLUMN_HIDDEN)                                                       \
    PUBLIC(file, CELL_TEXT, COLUMN_HIDDEN)                                                         \
    PUBLIC(line, CELL_UNSIGNED, COLUMN_HIDDEN)                                                     \
    SECRET(text, CELL_TEXT, COLUMN_OPTIONAL)                                                       \
    PUBLIC(instruction, CELL_TEXT, COLUMN_OPTIONAL)                                                \
    SECRET(registers, CELL_TEXT, COLUMN_OPTIONAL)                                                  \
    PUBLIC(depth, CELL_UNSIGNED, COLUMN_HIDDEN)                                                    \
    PUBLIC(stack, CELL_LINES, COLUMN_NAMES_MEMBER)                                                 \
    PUBLIC(exhausted, CELL_TEXT, COLUMN_HIDDEN)
DEFINE_ROW(crash_row, CRASH_COLUMNS);

static struct error *emit_crash(void *context, const struct crash *crash)
{
    struct call *call = context;
    const struct fatal_error *fatal = crash->fatal;
    const struct fault *fault = crash->fault;
    const struct frame *frame = &crash->frame;
    const char *source = crash->source.data;
    const struct system *system = system_of(call->program->target);
    char name[SIGNAL_NAME_SIZE];
    return emit(
        call, crash_row, .reason = cell_text(crash->reason),
        .signal = cell_text(system->name_signal(&crash->signal, name)),
        .code = cell_text(fault ? system->name_code(&fault->signal) : NULL),
        .thread = cell_if(fatal->thread, cell_unsigned(fatal->thread)),
        .thread_name = cell_text(crash->thread_name),
        .fault_address = fault && fault->has_address ? cell_address(fault->signal.fault_address)
                                                     : cell_unknown(),
        .lies_in = cell_text(fault ? fault->lies_in : NULL), .exception = cell_text(fatal->type),
        .address = cell_if(fatal->address, cell_address(fatal->address)),
        .message = cell_text(fatal->message), .detail = cell_text(fatal->detail),
        .requested = cell_if(fatal->requested, cell_size(fatal->requested)),
        .function = cell_text(frame->function), .arguments = cell_text(crash->arguments.data),
        .module = cell_text(frame->module), .file = cell_text(frame->file),
        .line = cell_if(frame->file, cell_unsigned(frame->line)),
        .text = cell_text(source ? source + strspn(source, " ") : NULL),
        .instruction = cell_text(crash->instruction.data),
        .registers = cell_text(crash->registers.data), .depth = cell_unsigned(fatal->depth),
        .stack = cell_lines(text_string(&crash->stack)),
        .exhausted = cell_text(fatal->shortage.name));
}

static struct error *run_crash(struct call *call)
{
    return program_each_crash(call->program, emit_crash, call, &call->partial);
}

const struct command command_crash = {
    .name = "crash",
    .summary = "Why the process died: its chain of exceptions, or the fault that began it",
    .help =
        "There is a row for each exception, the outermost first, with the stack that it "
        "recorded; or one row for a fault, an abort or a FailFast, with its thread's stack. "
        "The signal is the first one, whatever handlers made of it. On Windows it is the "
        "exception's name, and code is the kind of access or the reason for failing fast. "
        "lies_in says what is at "
        "the fault's address: null, unmapped, guard page, read-only, protected, not executable, "
        "or past the end of a file. After running out of memory, detail and requested are the "
        "collector's record of the request, and exhausted is the runtime's own word for the "
        "memory, "
        "such as Java heap space.",
    .example = "crash",
    .table =
        {
            COLUMNS(CRASH_COLUMNS),
            .style = STYLE_RECORD,
            .lists_objects = true,
            .if_empty = "The process had not crashed.",
        },
    .also_reads = READS_HEAP_DUMP,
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
    .table = {COLUMNS(CRASH_COLUMNS), .style = STYLE_RECORD, .lists_objects = true},
    .pause = PAUSE_PREFER_REST,
    .also_reads = READS_HEAP_DUMP,
    .run_at = run_exception,
};
