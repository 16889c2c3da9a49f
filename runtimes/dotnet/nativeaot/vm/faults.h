// This file steps from the runtime's handling of a hardware fault back to the code that faulted.
#pragma once

#include "runtimes/dotnet/nativeaot/vm/instance.h"

// This is one part of the `unwind` of struct code_facet.
struct error *fault_unwind(void *instance, const struct thread *thread,
                           const struct physical_frame *frame, struct caller *caller, bool *stepped)
    MUST_CHECK;

// An exception's trace begins with the address of a processor's fault, if one caused it, and else
// with a return address. This moves the former on, so that the byte before either is the culprit's.
struct error *fault_as_return_address(struct nativeaot *aot, uint64_t *address) MUST_CHECK;
