#include "core/stack/selection.h"

#include <inttypes.h>

#include "core/modules/debug_data.h"

struct search {
    struct selected_frame *selected;
    uint64_t passed;
    struct registers left;
};

static struct error *consider(void *context, const struct frame *frame)
{
    struct search *search = context;
    struct selected_frame *selected = search->selected;
    bool is_wanted = search->passed++ == selected->position;
    const struct registers *own = &frame->physical->registers;
    for (unsigned number = 0; number < MOST_REGISTERS; number++) {
        if (registers_have(own, number))
            registers_set(&search->left, number, own->values[number]);
    }
    if (is_wanted) {
        selected->frame = *frame;
        selected->frame.physical = NULL;
    }
    if (is_wanted || (selected->count > 0 && frame->inlined == 0)) {
        selected->left[selected->count] = search->left;
        selected->physical[selected->count++] = *frame->physical;
    }
    return selected->count == SELECTED_AND_CALLERS ? error_stop() : NULL;
}

struct error *stack_select_frame(struct program *program, const struct thread *thread,
                                 uint64_t position, struct selected_frame *selected)
{
    struct partial ending = {0};
    struct search search = {.selected = selected};
    *selected = (struct selected_frame){.position = position};
    TRY(error_ignore(stack_each_frame(program, thread, consider, &search, &ending), ERROR_STOP));
    if (selected->count > 0)
        return NULL;
    return error_create(ERROR_NOT_FOUND,
                        "thread %" PRIu64 " has only %" PRIu64 " frames; `stack` lists them",
                        thread->id, search.passed);
}

static struct module *module_of(const struct program *program, const struct physical_frame *frame)
{
    return modules_at(program->modules, frame->address - frame->is_return_address);
}

struct error *selected_each_local(struct program *program, const struct selected_frame *selected,
                                  local_visitor *visit, void *context)
{
    const struct physical_frame *own = selected->physical;
    if (selected->frame.is_managed && program_offers(program, code.frame_locals) &&
        module_leaves_to_runtime(module_of(program, own)))
        return program->runtime.code.frame_locals(program->instance, own, selected->frame.inlined,
                                                  visit, context);
    struct code_frame frames[SELECTED_AND_CALLERS] = {0};
    for (size_t i = 0; i < selected->count; i++) {
        const struct physical_frame *physical = &selected->physical[i];
        frames[i] = (struct code_frame){
            .address = physical->address,
            .is_return_address = physical->is_return_address,
            .registers = &physical->registers,
            .left_by_callees = &selected->left[i],
            .frame_address = physical->frame_address,
            .caller = i + 1 < selected->count ? &frames[i + 1] : NULL,
        };
        struct module *module = module_of(program, physical);
        if (module)
            TRY(module_debug_data(module, &frames[i].data));
    }
    if (!module_of(program, own))
        return error_create(ERROR_NOT_FOUND, "this frame's code has no debug data to name its "
                                             "variables; `stackobjects` lists what it refers to");
    if (!frames[0].data)
        return module_lacks_debug_file(module_of(program, own), "local variables");
    return frames[0].data->reader->each_local(frames, selected->frame.inlined, visit, context);
}
