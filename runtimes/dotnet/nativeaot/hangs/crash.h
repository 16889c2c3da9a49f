// This file tells why the runtime ended the process, from the record that it leaves in
// g_CrashInfoBuffer and from the exceptions themselves.
#pragma once

#include "runtimes/dotnet/nativeaot/vm/instance.h"

// This is the `fatal_errors` of struct code_facet.
struct error *crash_each_error(void *instance, bool thorough, fatal_error_visitor *visit,
                               void *context) MUST_CHECK;

// This is the `exception_chain` of struct code_facet.
struct error *aot_exception_chain(void *instance, struct heap *heap, uint64_t address,
                                  fatal_error_visitor *visit, void *context) MUST_CHECK;
