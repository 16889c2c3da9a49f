// This file finds where the GC info for an address is, and whether its code is a method's body or a
// funclet.
#pragma once

#include "runtimes/dotnet/stack/frame_roots.h"

// This is the `find_code` of struct frame_source.
struct error *clr_find_frame_code(void *instance, uint64_t address, struct frame_code *found)
    MUST_CHECK;
