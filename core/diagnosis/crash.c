#include "core/diagnosis/crash.h"

#include <inttypes.h>

#include "core/expr/display.h"
#include "core/modules/source_text.h"
#include "core/stack/recorded.h"
#include "core/stack/selection.h"
#include "core/stack/thread_label.h"
#include "core/target/system.h"
#include "core/trace/ptrace/tracer.h"

struct inquiry {
    struct program *program;
    struct fault fault;
    crash_visitor *visit;
    void *context;
    struct partial *partial;
    bool has_visited;
};

static void crash_deinit(struct crash *crash)
{
    text_deinit(&crash->source);
    text_deinit(&crash->stack);
    text_deinit(&crash->arguments);
    text_deinit(&crash->instruction);
    text_deinit(&crash->registers);
}

static struct error *append_argument(void *context, const struct local *local)
{
    struct crash *crash = context;
    AUTO_TEXT struct text buffer = {0};
    struct display display = {0};
    if (!local->is_argument)
        return error_stop();
    bool is_gone = local->value.storage == VALUE_UNKNOWN && !local->problem;
    bool is_shown = !error_consume(display_value(crash->program, local->value, DISPLAY_BRIEF,
                                                 &buffer, &display)) &&
                    display.value.kind == CELL_TEXT;
    text_format(&crash->arguments, "%s%s = %s", crash->arguments.length ? ", " : "", local->name,
                is_shown  ? display.value.text
                : is_gone ? "optimised out"
                          : "unknown");
    return NULL;
}

static struct error *describe_fault(const struct fault *fault, struct crash *crash)
{
    struct selected_frame frame;
    TRY(fault_describe_instruction(crash->program, fault, &crash->instruction, &crash->registers));
    TRY(stack_select_frame(crash->program, fault->thread, fault->position, &frame));
    return selected_each_local(crash->program, &frame, append_argument, crash);
}

static struct error *read_stack(const struct inquiry *inquiry, struct crash *crash)
{
    struct program *program = inquiry->program;
    const struct fatal_error *fatal = crash->fatal;
    CLEANUP(trace_deinit) struct trace trace = {0};
    TRY(exception_each_frame(program, fatal, trace_add_frame, &trace));
    if (fatal->problem)
        partial_add(inquiry->partial, fatal->address, 0,
                    "the exception at 0x%" PRIx64 " cannot be read in full: %s", fatal->address,
                    fatal->problem);
    const struct thread *thread =
        blame_needs_thread(fatal) ? target_find_thread(program->target, fatal->thread) : NULL;
    if (thread)
        TRY(stack_each_frame(program, thread, trace_add_frame, &trace, inquiry->partial));
    struct blame blame = blame_choose(&trace, fatal, &inquiry->fault, thread);
    if (blame.blamed < trace.frames.count)
        crash->frame = trace.frames.items[blame.blamed];
    return trace_append(&trace, blame.first, &crash->stack);
}

static const char *reason_of(const struct crash *crash)
{
    if (crash->fatal->is_suppressed)
        return "suppressed exception";
    if (crash->fatal->depth > 0)
        return "inner exception";
    return crash->fault && crash->fault->is_stack_overflow ? "stack overflow"
                                                           : crash->fatal->reason;
}

static struct error *explain(void *context, const struct fatal_error *fatal)
{
    struct inquiry *inquiry = context;
    struct program *program = inquiry->program;
    CLEANUP(crash_deinit)
    struct crash crash = {
        .program = program,
        .fatal = fatal,
        .signal = inquiry->fault.signal,
        .fault = blame_is_on_fault(fatal, &inquiry->fault) ? &inquiry->fault : NULL,
    };
    crash.reason = reason_of(&crash);
    TRY(read_stack(inquiry, &crash));
    if (crash.fault)
        TRY(error_keep_fatal(describe_fault(crash.fault, &crash)));
    source_append_line(source_find(program->modules, crash.frame.file), crash.frame.line,
                       &crash.source);
    if (fatal->thread)
        TRY(program_thread_name(program, fatal->thread, &crash.thread_name));
    inquiry->has_visited = true;
    return inquiry->visit(inquiry->context, &crash);
}

struct error *program_each_crash(struct program *program, crash_visitor *visit, void *context,
                                 struct partial *partial)
{
    struct inquiry inquiry = {
        .program = program, .visit = visit, .context = context, .partial = partial};
    const struct fault *fault = &inquiry.fault;
    if (program->runtime_problem)
        partial_add(partial, 0, 0, "managed exceptions are left out: %s",
                    program->runtime_problem->message);
    TRY(program_find_fault(program, &inquiry.fault));
    if (program_offers(program, code.fatal_errors))
        TRY(program->runtime.code.fatal_errors(program->instance, true, explain, &inquiry));
    if (inquiry.has_visited || !fault->thread)
        return NULL;

    AUTO_TEXT struct text message = {0};
    if (fault->is_abort)
        TRY(error_keep_fatal(fault_append_abort_message(program, &message)));
    if (message.length == 0)
        system_of(program->target)->explain_signal(program->target, &fault->signal, &message);
    struct fatal_error native = {
        .reason = fault->is_abort ? "abort" : "signal",
        .thread = fault->thread->id,
        .message = message.data,
        .is_signal = true,
    };
    return explain(&inquiry, &native);
}

static struct error *explain_exception(void *context, const struct fatal_error *exception)
{
    struct fatal_error shown = *exception;
    shown.reason = exception->is_preallocated ? "made in advance by the runtime" : "exception";
    return explain(context, &shown);
}

struct error *exception_each_in_chain(struct program *program, uint64_t address,
                                      crash_visitor *visit, void *context, struct partial *partial)
{
    struct inquiry inquiry = {
        .program = program, .visit = visit, .context = context, .partial = partial};
    struct heap *heap;
    struct heap_object object;
    const char *type;
    bool is_exception = false;
    TRY(program_objects(program, &heap));
    TRY(heap_read_object(heap, address, &object));
    TRY(heap_type_name(heap, object.type, &type));
    TRY(program_call(program, "exceptions", code.is_exception, object.type, &is_exception));
    if (!is_exception)
        return error_create(ERROR_USAGE,
                            "the %s at 0x%" PRIx64 " is not an exception; `exceptions` lists them",
                            type, address);
    return program_call(program, "exceptions", code.exception_chain, heap, address,
                        explain_exception, &inquiry);
}

static struct error *note_fatal_error(void *context, const struct fatal_error *fatal)
{
    (void)fatal;
    *(bool *)context = true;
    return error_stop();
}

struct error *program_has_crashed(struct program *program, bool *has_crashed)
{
    struct fault fault = {0};
    *has_crashed = false;
    if (program->tracer && !tracer_is_paused(program->tracer))
        return NULL;
    if (program_offers(program, code.fatal_errors))
        TRY(error_keep_fatal(program->runtime.code.fatal_errors(program->instance, false,
                                                                note_fatal_error, has_crashed)));
    if (!*has_crashed)
        TRY(program_find_fault(program, &fault));
    *has_crashed |= fault.thread != NULL;
    return NULL;
}
