// This file finds why the runtime ended the process: an unhandled exception, FailFast or a stack
// overflow. It says nothing of a signal from outside, or of an abort in other native code.
#pragma once

#include "runtimes/dotnet/coreclr/vm/instance.h"

// This is the `fatal_errors` of struct code_facet.
struct error *clr_crash_each_error(void *instance, bool thorough, fatal_error_visitor *visit,
                                   void *context) MUST_CHECK;

// This is the `exception_chain` of struct code_facet.
struct error *clr_exception_chain(void *instance, struct heap *heap, uint64_t address,
                                  fatal_error_visitor *visit, void *context) MUST_CHECK;
