// This file reads the stack of an event.
#pragma once

#include "core/api/events.h"

// This gives the innermost frame of the program's own code, or NULL. The stack may be NULL.
const struct event_frame *event_stack_own_frame(const struct event_stack *stack);

// This is the same, but falls back on the innermost managed frame, and then on the innermost.
const struct event_frame *event_stack_site(const struct event_stack *stack);

// This appends "function (file:line)", or as much of that as is known.
void text_append_event_frame(struct text *text, const struct event_frame *frame);

// This appends a line for each frame, the innermost first. The stack may be NULL.
void text_append_event_stack(struct text *lines, const struct event_stack *stack);
