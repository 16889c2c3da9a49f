// This file has the operations on types that only core needs; core/api/types.h has the model.
#pragma once

#include "core/api/types.h"
#include "core/base/text.h"

// This appends the name of an enumerator, or names joined by " | " for flags. It returns false if
// the value has neither.
bool type_append_enum_name(const struct type *type, uint64_t value, struct text *text);

// This gives each C++ type name one spelling, whichever compiler or debugger wrote it. Needless
// spaces go, and both `unsigned __int64` and `long unsigned int` become `unsigned long`.
void type_name_normalise(const char *name, struct text *normal);
