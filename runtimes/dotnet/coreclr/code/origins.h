// This file finds where the code of a type comes from, and whether it is the program's own.
#pragma once

#include "runtimes/dotnet/coreclr/vm/instance.h"

// This is the `type_origin` of struct objects_facet.
struct error *clr_type_origin(void *instance, const struct heap_type *type,
                              struct type_origin *origin) MUST_CHECK;

// This is the `is_own_code` of struct code_facet.
struct error *clr_is_own_code(void *instance, const struct frame *frame, bool *is_own) MUST_CHECK;
