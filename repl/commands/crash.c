// Why the process died.

#include "core/stack/frames.h"
#include "repl/commands/commands.h"
#include "repl/signal_names.h"

enum {
    MOST_CRASH_FRAMES = 200
};

struct trace {
    struct text lines;
    const char *function; // the innermost
    size_t count;
};

static void trace_deinit(struct trace *trace)
{
    text_deinit(&trace->lines);
}

static struct error *add_frame(void *context, const struct frame *frame)
{
    struct trace *trace = context;
    if (trace->count == MOST_CRASH_FRAMES) {
        text_append(&trace->lines, "... (`stack` shows the rest)\n");
        return error_stop();
    }
    if (trace->count++ == 0)
        trace->function = frame->function;
    size_t start = trace->lines.length;
    text_append_frame(&trace->lines, frame);
    // A name from the dump must not pass for a frame of its own.
    for (char *at = trace->lines.data + start; trace->lines.data && (at = strchr(at, '\n'));)
        *at = '?';
    text_append_char(&trace->lines, '\n');
    return NULL;
}

static struct error *trace_fatal_error(struct call *call, const struct fatal_error *fatal,
                                       struct trace *trace)
{
    for (size_t i = 0; i < fatal->frame_count; i++)
        TRY(address_each_frame(call->program, fatal->return_addresses[i], true, add_frame, trace));
    const struct thread *thread = target_find_thread(call->program->target, fatal->thread);
    if (fatal->address || !thread)
        return NULL;
    return stack_each_frame(call->program, thread, add_frame, trace, &call->partial);
}

// With SI_KERNEL, as for a pointer outside the address space, the kernel knows no address.
static bool has_fault_address(const struct signal_record *signal)
{
    bool is_fault = signal->number == SIGSEGV || signal->number == SIGBUS ||
                    signal->number == SIGILL || signal->number == SIGFPE;
    return is_fault && signal->has_details && signal->code > 0 && signal->code != SI_KERNEL;
}

static struct signal_record fatal_signal(const struct target *target)
{
    return target->threads.count > 0 ? target->threads.items[0].signal : (struct signal_record){0};
}

static struct error *emit_fatal_error(void *context, const struct fatal_error *fatal)
{
    struct call *call = context;
    CLEANUP(trace_deinit) struct trace trace = {0};
    TRY(error_ignore(trace_fatal_error(call, fatal, &trace), ERROR_STOP));
    TRY(text_check(&trace.lines));
    struct signal_record signal = fatal_signal(call->program->target);
    char name[SIGNAL_NAME_SIZE];
    const char *reason = fatal->depth > 0 ? "inner exception" : fatal->reason;
    return emit(call, cell_text(reason), cell_text(fatal_signal_name(signal.number, name)),
                cell_if(fatal->thread, cell_unsigned(fatal->thread)),
                cell_if(has_fault_address(&signal), cell_address(signal.fault_address)),
                cell_text(trace.function), cell_text(fatal->type),
                cell_if(fatal->address, cell_address(fatal->address)), cell_text(fatal->message),
                cell_unsigned(fatal->depth), cell_lines(text_string(&trace.lines)));
}

static struct error *run_crash(struct call *call)
{
    struct program *program = call->program;
    if (program->runtime_problem)
        partial_add(&call->partial, 0, 0, "managed exceptions are left out: %s",
                    program->runtime_problem->message);
    if (program_offers(program, fatal_errors))
        TRY(program->runtime.fatal_errors(program->instance, true, emit_fatal_error, call));

    char name[SIGNAL_NAME_SIZE];
    int number = fatal_signal(program->target).number;
    if (call->has_emitted || !fatal_signal_name(number, name))
        return NULL;
    struct fatal_error native = {.reason = "signal",
                                 .thread = program->target->threads.items[0].id,
                                 .message = sigdescr_np(number)};
    return emit_fatal_error(call, &native);
}

const struct command command_crash = {
    .name = "crash",
    .summary = "Why the process died: its chain of exceptions, or its signal",
    .help = "There is a row for each exception, the outermost first, with the stack that it "
            "recorded; or one row "
            "for a signal or a FailFast, with its thread's stack.",
    .example = "crash",
    .table =
        {
            COLUMNS(
                {"reason", CELL_TEXT, 0}, {"signal", CELL_TEXT, COLUMN_OPTIONAL},
                {"thread", CELL_UNSIGNED, 0}, {"fault_address", CELL_ADDRESS, COLUMN_OPTIONAL},
                {"function", CELL_TEXT, COLUMN_HIDDEN}, {"exception", CELL_TEXT, COLUMN_OPTIONAL},
                {"address", CELL_ADDRESS, COLUMN_OPTIONAL}, {"message", CELL_TEXT, COLUMN_OPTIONAL},
                {"depth", CELL_UNSIGNED, COLUMN_HIDDEN}, {"stack", CELL_LINES, 0}),
            .style = STYLE_RECORD,
            .lists_objects = true,
            .if_empty = "The process had not crashed.",
        },
    .run = run_crash,
};
