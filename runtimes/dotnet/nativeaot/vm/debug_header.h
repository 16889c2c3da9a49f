// This file reads DotNetRuntimeDebugHeader, in which the runtime lists its own globals and offsets.
#pragma once

#include "runtimes/dotnet/nativeaot/vm/instance.h"

// This looks through the modules' data, so that it needs neither symbols nor the executable. The
// module is NULL if none has the runtime. In the place of a header, it may have a descriptor.
struct error *debug_header_find(struct program *program, struct module **module, uint64_t *address,
                                uint64_t *descriptor) MUST_CHECK;

// This sets the instance's version and its published values.
struct error *debug_header_read(struct nativeaot *aot) MUST_CHECK;
