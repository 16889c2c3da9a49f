// Frames as people read them: named, with source lines, and one for each inlined function.
#pragma once

#include "core/api/code.h"
#include "core/stack/unwind.h"

// The same for a virtual thread that is not mounted.
struct error *parked_each_frame(struct program *program, uint64_t object, frame_visitor *visit,
                                void *context, struct partial *partial) MUST_CHECK;

// The same for one address, such as those that an exception records.
struct error *address_each_frame(struct program *program, uint64_t address, bool is_return_address,
                                 frame_visitor *visit, void *context) MUST_CHECK;

// Appends the function's name, or else "module+offset", or else the address.
void text_append_function(struct text *text, const struct frame *frame);

// As "function (file:line)", with whatever is known.
void text_append_frame(struct text *text, const struct frame *frame);
