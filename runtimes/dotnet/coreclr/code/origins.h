// Where the code of a type comes from, and whether it is the program's own.
#pragma once

#include "runtimes/dotnet/coreclr/vm/instance.h"

// The `type_origin` of struct runtime.
struct error *clr_type_origin(void *instance, const struct heap_type *type,
                              struct type_origin *origin) MUST_CHECK;

// The `is_own_code` of struct runtime.
struct error *clr_is_own_code(void *instance, const struct frame *frame, bool *is_own) MUST_CHECK;
