// This file steps out of and names the frames of the interpreter, of compiled methods and of the
// JVM's stubs. One that was being entered or left, and cannot be measured, ends its stack with an
// error.
#pragma once

#include "runtimes/hotspot/vm/instance.h"

// These are hooks of struct code_facet.
struct error *java_unwind(void *instance, const struct thread *thread,
                          const struct physical_frame *frame, struct caller *caller, bool *stepped)
    MUST_CHECK;
struct error *java_name_function(void *instance, uint64_t address, const struct symbol *symbol,
                                 struct function_name *function) MUST_CHECK;
struct error *java_frame_sources(void *instance, const struct physical_frame *frame,
                                 struct source_chain *chain) MUST_CHECK;
