// This file measures the heaps in which a LoaderAllocator keeps types, methods and their stubs.
#pragma once

#include "runtimes/dotnet/coreclr/vm/instance.h"

// This counts what the allocator's heaps have committed, as `eeheap -loader` does.
struct error *loader_heaps_measure(struct coreclr *clr, uint64_t allocator, uint64_t *bytes)
    MUST_CHECK;

// This claims the heaps of every allocator, but for their executable pages.
struct error *loader_heaps_claim(struct coreclr *clr, claim_visitor *visit, void *context)
    MUST_CHECK;
