// Why the process died, and any one exception in the same form.

#include <inttypes.h>

#include "core/base/signal_names.h"
#include "core/expr/display.h"
#include "core/heap/walk/walk.h"
#include "core/modules/source_text.h"
#include "core/stack/fault.h"
#include "core/stack/recorded.h"
#include "core/stack/selection.h"
#include "core/stack/thread_label.h"
#include "core/stack/trace_text.h"
#include "repl/commands/commands.h"

struct report {
    struct call *call;
    struct fault fault;
};

// What a row says of the frame to blame.
struct culprit {
    struct program *program;
    struct text arguments;
    struct text source;
    struct text instruction;
    struct text registers;
};

static void culprit_deinit(struct culprit *culprit)
{
    text_deinit(&culprit->arguments);
    text_deinit(&culprit->source);
    text_deinit(&culprit->instruction);
    text_deinit(&culprit->registers);
}

static struct error *append_argument(void *context, const struct local *local)
{
    struct culprit *culprit = context;
    AUTO_TEXT struct text buffer = {0};
    struct display display = {0};
    if (!local->is_argument)
        return error_stop();
    bool is_gone = local->value.storage == VALUE_UNKNOWN && !local->problem;
    bool is_shown =
        !failed(display_value(culprit->program, local->value, DISPLAY_BRIEF, &buffer, &display)) &&
        display.value.kind == CELL_TEXT;
    text_format(&culprit->arguments, "%s%s = %s", culprit->arguments.length ? ", " : "",
                local->name,
                is_shown  ? display.value.text
                : is_gone ? "optimised out"
                          : "unknown");
    return NULL;
}

static struct error *describe_culprit(const struct fault *fault, struct culprit *culprit)
{
    struct selected_frame frame;
    TRY(fault_describe_instruction(culprit->program, fault, &culprit->instruction,
                                   &culprit->registers));
    TRY(stack_select_frame(culprit->program, fault->thread, fault->position, &frame));
    return selected_each_local(culprit->program, &frame, append_argument, culprit);
}

// Where the runtime gave up of its own accord, the program's own innermost method asked it to.
static size_t find_asker(const struct trace *trace)
{
    size_t first_managed = trace->frames.count;
    for (size_t i = 0; i < trace->frames.count; i++) {
        const struct frame *frame = &trace->frames.items[i];
        if (frame->is_managed && !frame->is_library)
            return i;
        if (frame->is_managed)
            first_managed = min_u64(first_managed, i);
    }
    return first_managed < trace->frames.count ? first_managed : 0;
}

// `first` is the frame to show first, and `blamed` the one to name.
static struct error *read_trace(const struct report *report, const struct fatal_error *fatal,
                                struct trace *trace, size_t *first, size_t *blamed)
{
    struct program *program = report->call->program;
    TRY(exception_each_frame(program, fatal, trace_add_frame, trace));
    if (fatal->problem)
        partial_add(&report->call->partial, fatal->address, 0,
                    "the exception at 0x%" PRIx64 " cannot be read in full: %s", fatal->address,
                    fatal->problem);
    // The runtime throws on behalf of the method that asked for memory.
    if (fatal->detail)
        *blamed = find_asker(trace);
    const struct thread *thread = target_find_thread(program->target, fatal->thread);
    if (fatal->frame_count > 0 || fatal->depth > 0 || !thread)
        return NULL;
    TRY(stack_each_frame(program, thread, trace_add_frame, trace, &report->call->partial));
    const struct fault *fault = &report->fault;
    if (thread == fault->thread && (fault->is_hardware || fatal->is_signal))
        *first = *blamed = fault->position;
    else
        *blamed = find_asker(trace);
    return NULL;
}

static struct error *emit_fatal_error(void *context, const struct fatal_error *fatal)
{
    struct report *report = context;
    struct call *call = report->call;
    const struct fault *fault = &report->fault;
    CLEANUP(trace_deinit) struct trace trace = {0};
    CLEANUP(culprit_deinit) struct culprit culprit = {.program = call->program};
    AUTO_TEXT struct text lines = {0};
    size_t first = 0;
    size_t blamed = 0;
    TRY(read_trace(report, fatal, &trace, &first, &blamed));
    TRY(trace_append(&trace, first, &lines));
    struct frame frame =
        blamed < trace.frames.count ? trace.frames.items[blamed] : (struct frame){0};
    bool has_fault = fatal->depth == 0 && fault->thread && (fault->is_hardware || fatal->is_signal);
    if (has_fault)
        TRY(error_keep_fatal(describe_culprit(fault, &culprit)));
    source_append_line(source_find(call->program->modules, frame.file), frame.line,
                       &culprit.source);

    char name[SIGNAL_NAME_SIZE];
    const char *source = culprit.source.data;
    bool is_overflow = has_fault && fault->is_stack_overflow;
    const char *thread_name = NULL;
    if (fatal->thread)
        TRY(program_thread_name(call->program, fatal->thread, &thread_name));
    return emit(call,
                cell_text(fatal->is_suppressed ? "suppressed exception"
                          : fatal->depth > 0   ? "inner exception"
                          : is_overflow        ? "stack overflow"
                                               : fatal->reason),
                cell_text(fatal_signal_name(fault->signal.number, name)),
                cell_text(has_fault ? fault_code_name(fault) : NULL),
                cell_if(fatal->thread, cell_unsigned(fatal->thread)), cell_text(thread_name),
                cell_if(has_fault && fault->has_address, cell_address(fault->signal.fault_address)),
                cell_text(has_fault ? fault->lies_in : NULL), cell_text(fatal->type),
                cell_if(fatal->address, cell_address(fatal->address)), cell_text(fatal->message),
                cell_text(fatal->detail), cell_if(fatal->requested, cell_size(fatal->requested)),
                cell_text(frame.function), cell_text(culprit.arguments.data),
                cell_text(frame.module), cell_text(frame.file),
                cell_if(frame.file, cell_unsigned(frame.line)),
                cell_text(source ? source + strspn(source, " ") : NULL),
                cell_text(culprit.instruction.data), cell_text(culprit.registers.data),
                cell_unsigned(fatal->depth), cell_lines(text_string(&lines)));
}

static struct error *run_crash(struct call *call)
{
    struct program *program = call->program;
    struct report report = {.call = call};
    const struct fault *fault = &report.fault;
    if (program->runtime_problem)
        partial_add(&call->partial, 0, 0, "managed exceptions are left out: %s",
                    program->runtime_problem->message);
    TRY(program_find_fault(program, &report.fault));
    if (program_offers(program, fatal_errors))
        TRY(program->runtime.fatal_errors(program->instance, true, emit_fatal_error, &report));
    if (call->has_emitted || !fault->thread)
        return NULL;

    AUTO_TEXT struct text message = {0};
    if (fault->is_abort)
        TRY(error_keep_fatal(fault_append_abort_message(program, &message)));
    struct fatal_error native = {
        .reason = fault->is_abort ? "abort" : "signal",
        .thread = fault->thread->id,
        .message = message.length ? message.data : strsignal(fault->signal.number),
        .is_signal = true,
    };
    return emit_fatal_error(&report, &native);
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

static struct error *emit_exception(void *context, const struct fatal_error *exception)
{
    struct fatal_error shown = *exception;
    shown.reason = exception->is_preallocated ? "made in advance by the runtime" : "exception";
    return emit_fatal_error(context, &shown);
}

static struct error *run_exception(struct call *call, uint64_t address)
{
    struct program *program = call->program;
    struct heap *heap;
    struct heap_object object;
    const char *type;
    bool is_exception = false;
    TRY(program_objects(program, &heap));
    TRY(heap_read_object(heap, address, &object));
    TRY(heap_type_name(heap, object.type, &type));
    TRY(program_call(program, "exceptions", is_exception, object.type, &is_exception));
    if (!is_exception)
        return error_create(ERROR_USAGE,
                            "the %s at 0x%" PRIx64 " is not an exception; `exceptions` lists them",
                            type, address);
    return program_call(program, "exceptions", exception_chain, heap, address, emit_exception,
                        &(struct report){.call = call});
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
