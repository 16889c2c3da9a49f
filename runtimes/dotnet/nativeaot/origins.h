// Where the code of a type comes from, and whether it is the program's own.
#pragma once

#include "runtimes/dotnet/nativeaot/instance.h"

// The `type_origin` of struct runtime.
struct error *aot_type_origin(void *instance, const struct heap_type *type,
                              struct type_origin *origin) MUST_CHECK;
