// This file steps out of the frames of the interpreter, of compiled methods and of the JVM's stubs.
// One whose caller cannot be known ends its stack with an error.
#pragma once

#include "runtimes/hotspot/vm/instance.h"

// This is the `unwind` hook of struct code_facet.
struct error *java_unwind(void *instance, const struct thread *thread,
                          const struct physical_frame *frame, struct caller *caller, bool *stepped)
    MUST_CHECK;
