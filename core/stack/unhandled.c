#include "core/stack/unhandled.h"

#include "core/target/system.h"

enum {
    DEEPEST_HANDLER = 64
};

struct search {
    const char *handler;
    unsigned depth;
    uint64_t stack_pointer; // This is the handler's, or 0 until it is found.
};

static struct error *find_handler(void *context, const struct frame *frame)
{
    struct search *search = context;
    if (frame_is_in_c_library(frame) && frame->function &&
        string_equal(frame->function, search->handler))
        search->stack_pointer = frame->stack_pointer;
    return search->stack_pointer || ++search->depth == DEEPEST_HANDLER ? error_stop() : NULL;
}

struct error *program_recover_unhandled(struct program *program)
{
    struct target *target = program->target;
    const struct system *system = system_of(target);
    struct thread *all = target->threads.items;
    if (!system->last_handler || target->threads.count == 0 || all->signal.number)
        return NULL;
    vector_each (thread, &target->threads) {
        struct search search = {.handler = system->last_handler};
        struct partial ending = {0};
        struct thread raiser = *thread;
        // Few threads are handling an exception, and only those are unwound.
        if (!system->find_exception(target, target_stack_pointer(target, &thread->registers),
                                    &raiser))
            continue;
        TRY(error_keep_fatal(stack_each_frame(program, thread, find_handler, &search, &ending)));
        if (!search.stack_pointer || !system->find_exception(target, search.stack_pointer, &raiser))
            continue;
        memmove(all + 1, all, (size_t)(thread - all) * sizeof(*all));
        all[0] = raiser;
        break;
    }
    return NULL;
}
