#include "repl/language/selection.h"

#include "core/stack/fault.h"
#include "repl/language/arguments.h"

static struct error *find_position(struct call *call, const struct thread **thread,
                                   uint64_t *position)
{
    struct fault fault;
    *thread = call->own_thread;
    *position = 0;
    if (*thread)
        return NULL;
    TRY(call_thread(call, thread));
    *position = call->session->focus.frame.bits;
    if (call->session->focus.frame.kind != CELL_UNKNOWN ||
        *thread != call->program->target->threads.items)
        return NULL;
    TRY(program_find_fault(call->program, &fault));
    *position = fault.position;
    return NULL;
}

struct error *call_frame(struct call *call, const struct selected_frame **frame)
{
    if (!call->frame)
        call->frame = ALLOCATED(arena_new(&call->arena, struct selected_frame, 1));
    *frame = call->frame;
    if (call->frame->count > 0)
        return NULL;
    const struct thread *thread;
    uint64_t position;
    TRY(find_position(call, &thread, &position));
    return stack_select_frame(call->program, thread, position, call->frame);
}

void call_use_thread(struct call *call, const struct thread *thread)
{
    call->own_thread = thread;
    if (call->frame)
        call->frame->count = 0;
}

struct local_search {
    const char *name;
    struct value *value;
};

// A variable hides an argument of its name, and is hidden by one of an inner block.
static struct error *match_local(void *context, const struct local *local)
{
    const struct local_search *search = context;
    if (!string_equal(local->name, search->name))
        return NULL;
    *search->value = local->value;
    if (local->problem)
        return error_create(ERROR_UNSUPPORTED, "%s: %s", local->name, local->problem);
    return local->is_argument ? NULL : error_stop();
}

struct error *call_find_local(void *context, const char *name, struct value *value)
{
    struct call *call = context;
    const struct selected_frame *frame;
    struct local_search search = {name, value};
    struct error *error = call_frame(call, &frame);
    if (!error)
        error = selected_each_local(call->program, frame, match_local, &search);
    return value->type ? error_ignore(error, ERROR_STOP) : error_keep_fatal(error);
}

struct error *call_find_registers(void *context, const struct registers **registers)
{
    struct call *call = context;
    const struct thread *thread;
    const struct selected_frame *frame;
    uint64_t position;
    TRY(find_position(call, &thread, &position));
    *registers = &thread->registers;
    if (position == 0)
        return NULL;
    TRY(call_frame(call, &frame));
    *registers = &frame->physical[0].registers;
    return NULL;
}
