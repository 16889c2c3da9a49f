// This file makes frames as people read them: named, with source lines, and with one for each
// inlined function.
#pragma once

#include "core/api/code.h"
#include "core/api/machine_code.h"
#include "core/program/program.h"

// This visits the named frames of one physical frame of a sampled stack, after any of a virtual
// thread's that it stands for. It fails if those cannot be known.
struct error *sampled_each_frame(struct program *program, const struct physical_frame *physical,
                                 frame_visitor *visit, void *context) MUST_CHECK;

// The chain must be empty, and stays so if nothing is known. It may be an approximation.
struct error *instruction_source_chain(struct program *program,
                                       const struct instruction *instruction,
                                       struct source_chain *chain) MUST_CHECK;

// This visits the named frames of one address, such as one that an exception records.
struct error *address_each_frame(struct program *program, uint64_t address, bool is_return_address,
                                 frame_visitor *visit, void *context) MUST_CHECK;

// This appends the function's name, or else "module+offset", or else the address.
void text_append_function(struct text *text, const struct frame *frame);

// This appends "function (file:line)", or as much of that as is known.
void text_append_frame(struct text *text, const struct frame *frame);
