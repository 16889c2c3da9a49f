// This file turns the compiler's names in symbols and DWARF back into C#. Mangling turns all
// punctuation into "_", so this mangles the names in the metadata and looks for the longest that
// fits. What cannot be recovered stays as the compiler wrote it.
#pragma once

#include "runtimes/dotnet/nativeaot/vm/instance.h"

void unmangler_destroy(struct unmangler *unmangler);

struct error *unmangle_type(struct nativeaot *aot, const char *mangled, const char **name)
    MUST_CHECK;
struct error *unmangle_method(struct nativeaot *aot, const char *mangled, struct text *text)
    MUST_CHECK;
