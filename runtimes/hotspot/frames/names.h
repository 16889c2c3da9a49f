// This file says which methods and lines the JVM's code is running, and names its stubs.
#pragma once

#include "runtimes/hotspot/vm/instance.h"

// These are hooks of struct code_facet.
struct error *java_name_function(void *instance, uint64_t address, const struct symbol *symbol,
                                 struct function_name *function) MUST_CHECK;
struct error *java_frame_sources(void *instance, const struct physical_frame *frame,
                                 struct source_chain *chain) MUST_CHECK;
