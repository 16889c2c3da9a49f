// This file reads the value that a variable has in one frame, for locals.c.
#pragma once

#include "core/formats/dwarf/reader.h"

// The value is unknown if the variable was optimised out.
struct error *frame_read_variable(const struct code_frame *frame, Dwarf_Die *variable,
                                  const struct type *type, struct value *value) MUST_CHECK;
