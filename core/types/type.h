// One model of types for C, C++ and managed code. A typedef is a copy of its type under another
// name. A record's members load on first use. Types belong to whoever made them.
#pragma once

#include "core/api/types.h"
#include "core/base/text.h"

// The name of an enumerator, or names joined by " | " for flags; false if the value has neither.
bool type_append_enum_name(const struct type *type, uint64_t value, struct text *text);

// One spelling for each C++ type name, whichever compiler or debugger wrote it: no needless spaces,
// and `unsigned __int64` and `long unsigned int` both as `unsigned long`.
void type_name_normalise(const char *name, struct text *normal);
