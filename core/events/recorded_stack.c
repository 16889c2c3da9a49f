#include "core/events/recorded_stack.h"

#include "core/stack/frames.h"

const struct event_frame *event_stack_own_frame(const struct event_stack *stack)
{
    for (size_t i = 0; stack && i < stack->count; i++) {
        if (stack->frames[i].is_managed && !stack->frames[i].source.is_library)
            return &stack->frames[i];
    }
    return NULL;
}

const struct event_frame *event_stack_site(const struct event_stack *stack)
{
    const struct event_frame *own = event_stack_own_frame(stack);
    if (own || !stack || stack->count == 0)
        return own;
    for (size_t i = 0; i < stack->count; i++) {
        if (stack->frames[i].is_managed)
            return &stack->frames[i];
    }
    return stack->frames;
}

void text_append_event_frame(struct text *text, const struct event_frame *frame)
{
    const struct source_position *source = &frame->source;
    text_append_frame(text, &(struct frame){.function = source->function,
                                            .file = source->line ? source->file : NULL,
                                            .line = source->line});
    if (!source->file && source->line)
        text_format(text, " (line %u)", source->line);
}

void text_append_event_stack(struct text *lines, const struct event_stack *stack)
{
    for (size_t i = 0; stack && i < stack->count; i++) {
        size_t start = lines->length;
        text_append_event_frame(lines, &stack->frames[i]);
        text_end_line(lines, start);
    }
    if (stack && stack->is_truncated)
        text_append(lines, "[truncated]\n");
}
