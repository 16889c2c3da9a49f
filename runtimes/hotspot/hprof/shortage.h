// The JVM writes a heap dump before it picks the OutOfMemoryError to throw, so the file has neither
// that error's message nor the request. This file says what the stack and the addresses show.
#pragma once

#include "runtimes/hotspot/hprof/instance.h"

// This is the hook `fatal_errors` of struct code_facet.
struct error *dump_fatal_errors(void *instance, bool thorough, fatal_error_visitor *visit,
                                void *context) MUST_CHECK;
