#include "core/stack/recorded.h"

static struct frame frame_at(const struct source_position *position)
{
    return (struct frame){
        .function = position->function,
        .file = position->file,
        .line = position->line,
        .parameters = position->parameters,
        .method = position->method,
        .is_managed = true,
        .is_library = position->is_library,
    };
}

struct error *exception_each_frame(struct program *program, const struct fatal_error *exception,
                                   frame_visitor *visit, void *context)
{
    for (size_t i = 0; i < exception->frame_count; i++) {
        if (exception->positions) {
            struct frame frame = frame_at(&exception->positions[i]);
            TRY(visit(context, &frame));
        } else {
            TRY(address_each_frame(program, exception->return_addresses[i], true, visit, context));
        }
    }
    return NULL;
}
