#include "core/trace/trigger.h"

#include <elf.h>

#include "core/stack/frames.h"

static struct error *add_stack_line(void *context, const struct frame *frame)
{
    struct text *stack = context;
    text_append_frame(stack, frame);
    text_append_char(stack, '\n');
    return NULL;
}

// Only the runtime's module is named: loading a library's symbols would keep threads waiting.
struct error *collection_find_trigger(struct program *program, bool wants_stack,
                                      const struct observed_collection *collection,
                                      struct trigger_description *trigger)
{
    struct runtime_description runtime;
    program_describe(program, &runtime);
    for (size_t i = 0; i < collection->frame_count && (wants_stack || !trigger->site_is_own); i++) {
        const struct trigger_frame *frame = &collection->frames[i];
        const struct source_position *source = &frame->source;
        struct module *module = modules_at(program->modules, frame->return_address);
        struct place place = {
            .name = source->function, .is_managed = true, .is_library = source->is_library};
        if (!source->function && (!module || module == runtime.module))
            TRY(program_place(program, frame->return_address - 1, &place));
        if (!place.is_managed || !place.name)
            continue;
        if (!trigger->site || (!trigger->site_is_own && !place.is_library)) {
            trigger->site = place.name;
            trigger->site_is_own = !place.is_library;
        }
        struct frame named = {
            .function = source->function, .file = source->file, .line = source->line};
        if (wants_stack)
            TRY(source->function ? add_stack_line(&trigger->stack, &named)
                                 : address_each_frame(program, frame->return_address, true,
                                                      add_stack_line, &trigger->stack));
    }
    return text_check(&trigger->stack);
}

struct cell collection_total(struct cell given, const struct cell *sizes, size_t count)
{
    if (given.kind != CELL_UNKNOWN)
        return given;
    uint64_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += sizes[i].bits;
    return cell_if(sizes[0].kind != CELL_UNKNOWN, cell_size(total));
}

const char *collection_kind(const struct observed_collection *collection)
{
    const struct collection_record *record = &collection->record;
    if (collection->is_other_pause)
        return "safepoint";
    if (record->kind.kind == CELL_TEXT)
        return record->kind.text;
    return record->background.bits   ? "background"
           : record->compacting.bits ? "compacting"
                                     : "blocking";
}

static struct error *ignore_frame(void *context, const struct frame *frame)
{
    (void)context;
    (void)frame;
    return NULL;
}

struct error *collection_prepare_triggers(struct program *program, bool wants_stack)
{
    uint64_t code = target_auxiliary_value(program->target, AT_ENTRY);
    struct place place;
    TRY(program_place(program, code, &place));
    return wants_stack ? address_each_frame(program, code, false, ignore_frame, NULL) : NULL;
}
