#include "core/stack/frames.h"

#include "core/modules/debug_data.h"
#include "core/modules/source_text.h"
#include "core/target/system.h"

struct naming {
    struct program *program;
    frame_visitor *visit;
    void *context;
    struct partial *partial; // It is NULL where parked frames are not to be read.
    bool is_sample;
};

static struct error *ask_runtime(const struct naming *naming, const struct physical_frame *physical,
                                 struct place *place, struct source_chain *chain)
{
    struct program *program = naming->program;
    struct source_chain found = {0};
    struct error *error = program->runtime.code.frame_sources(program->instance, physical, &found);
    if (!error && found.count > 0 && (naming->is_sample || !found.approximation)) {
        *chain = found;
        place->name = place->is_managed ? place->name : NULL; // An interpreter's name gives way.
        place->is_managed = true;
        place->is_library = false; // Each of the methods says that for itself.
    }
    return error_keep_fatal(error);
}

static struct error *name_frame(void *context, const struct physical_frame *physical)
{
    const struct naming *naming = context;
    struct program *program = naming->program;
    bool after_call = physical->is_return_address && !physical->is_signal_trampoline;
    uint64_t inside = physical->address - after_call;
    struct place place;
    TRY(program_place(program, inside, &place));
    struct source_chain chain = {.count = 1};
    if (place.module && !physical->is_signal_trampoline)
        TRY(module_source_chain(place.module, inside, &chain));

    if (module_leaves_to_runtime(place.module) && program_offers(program, code.frame_sources))
        TRY(ask_runtime(naming, physical, &place, &chain));

    for (size_t i = 0; i < chain.count; i++) {
        const struct source_position *position = &chain.positions[i];
        struct frame frame = {
            .address = physical->address,
            .stack_pointer = physical->registers.values[program->target->arch->sp],
            .function = position->function,
            .offset = place.name ? physical->address - place.start : 0,
            .module = place.module_name,
            .module_start = place.module ? place.module->start : 0,
            .file = position->file,
            .line = position->line,
            .parameters = position->parameters,
            .method = position->method,
            .is_inlined = i + 1 < chain.count,
            .is_managed = place.is_managed,
            .is_library = place.is_library || position->is_library,
            .is_interpreted = place.is_managed && !place.name && position->method,
            .inlined = i,
            .physical = physical,
            .approximation = chain.approximation,
            .is_signal_trampoline = physical->is_signal_trampoline,
        };
        // In C, DWARF has the source's name where the symbol may be a clone's: "work.part.0".
        bool is_clone =
            place.name && frame.function && !place.is_managed && strchr(place.name, '.');
        if (!frame.is_inlined && place.name && !is_clone)
            frame.function = place.name;
        if (frame.is_signal_trampoline && system_of(program->target)->trampoline_name)
            frame.function = system_of(program->target)->trampoline_name;
        TRY(naming->visit(naming->context, &frame));
    }
    return NULL;
}

static struct error *name_parked_frames(struct naming *naming, uint64_t object)
{
    struct program *program = naming->program;
    struct error *error =
        program_call(program, "virtual threads", threads.parked_frames, object, name_frame, naming);
    return error && error->code == ERROR_STOP
               ? error
               : partial_go_on_without(naming->partial, "frames of virtual threads", error);
}

static struct error *name_with_callees(void *context, const struct physical_frame *physical)
{
    struct naming *naming = context;
    if (physical->parked_callees && naming->partial)
        TRY(name_parked_frames(naming, physical->parked_callees));
    return name_frame(naming, physical);
}

struct error *stack_each_frame(struct program *program, const struct thread *thread,
                               frame_visitor *visit, void *context, struct partial *partial)
{
    // A thread that is not in the target's list was sampled, and the heap has changed since.
    const struct target *target = program->target;
    bool is_listed = target->threads.count > 0 && thread >= target->threads.items &&
                     thread <= vector_last(&target->threads);
    struct naming naming = {program, visit, context, is_listed ? partial : NULL, false};
    return stack_unwind(program, thread, name_with_callees, &naming, partial);
}

struct error *sampled_each_frame(struct program *program, const struct physical_frame *physical,
                                 frame_visitor *visit, void *context)
{
    struct naming naming = {program, visit, context, NULL, true};
    if (physical->parked_callees)
        TRY(program_call(program, "virtual threads", threads.sampled_parked_frames,
                         physical->parked_callees, name_frame, &naming));
    return name_frame(&naming, physical);
}

struct error *instruction_source_chain(struct program *program,
                                       const struct instruction *instruction,
                                       struct source_chain *chain)
{
    struct place place;
    TRY(program_place(program, instruction->address, &place));
    if (place.module && !(place.is_managed && module_leaves_to_runtime(place.module)))
        return module_source_chain(place.module, instruction->address, chain);
    // A runtime describes an instruction as it does a call: by the address that follows it.
    struct physical_frame after = {.address = instruction->address + instruction->size,
                                   .is_return_address = true};
    return place.is_managed && program_offers(program, code.frame_sources)
               ? ask_runtime(&(struct naming){.program = program, .is_sample = true}, &after,
                             &place, chain)
               : NULL;
}

struct error *parked_each_frame(struct program *program, uint64_t object, frame_visitor *visit,
                                void *context, struct partial *partial)
{
    return name_parked_frames(&(struct naming){program, visit, context, partial, false}, object);
}

struct error *address_each_frame(struct program *program, uint64_t address, bool is_return_address,
                                 frame_visitor *visit, void *context)
{
    struct naming naming = {program, visit, context, NULL, false};
    struct physical_frame physical = {.address = address, .is_return_address = is_return_address};
    return name_frame(&naming, &physical);
}

void text_append_function(struct text *text, const struct frame *frame)
{
    if (frame->function) {
        text_append(text, frame->function);
        return;
    }
    if (frame->module_start)
        text_format(text, "%s+", frame->module);
    text_append_hex(text, frame->address - frame->module_start);
}

void text_append_frame(struct text *text, const struct frame *frame)
{
    text_append_function(text, frame);
    if (frame->file)
        text_format(text, " (%s:%u)", source_base_name(frame->file), frame->line);
    else if (frame->module && !frame->is_signal_trampoline &&
             (frame->function || !frame->module_start))
        text_format(text, " (%s)", frame->module);
}

bool frame_is_in_c_library(const struct frame *frame)
{
    // A frame does not know its system, and no library of one is named like another's.
    return frame->module &&
           (system_linux.is_c_library(frame->module) || system_windows.is_c_library(frame->module));
}

struct error *frame_is_own(struct program *program, const struct frame *frame, bool *is_own)
{
    const struct module *executable = program->modules->executable;
    if (program->instance)
        *is_own = frame->is_managed && frame->function && !frame->is_library;
    else
        *is_own = executable && frame->module_start == executable->start;
    return *is_own && program_offers(program, code.is_own_code)
               ? error_keep_fatal(
                     program->runtime.code.is_own_code(program->instance, frame, is_own))
               : NULL;
}
