// This file finds the runtime and its version, and sets up its layout. It needs no symbols.
#pragma once

#include "runtimes/dotnet/coreclr/vm/instance.h"

// This sets the module and the version. `is_dotnet` without a module means a host that has yet to
// load the runtime.
struct error *discover_runtime(struct coreclr *clr, bool *is_dotnet) MUST_CHECK;

// This sets up the layout and the collector, and checks the variables against each other.
struct error *discover_layout(struct coreclr *clr, const struct layout_section *const *sections,
                              void (*set_older_rows)(struct coreclr *clr)) MUST_CHECK;
