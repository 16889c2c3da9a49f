// Why the runtime ended the process, from the record that it leaves in g_CrashInfoBuffer and from
// the exceptions themselves.
#pragma once

#include "runtimes/dotnet/nativeaot/vm/instance.h"

// The `fatal_errors` of struct runtime.
struct error *crash_each_error(void *instance, bool thorough, fatal_error_visitor *visit,
                               void *context) MUST_CHECK;

// This is the `exception_chain` of struct runtime.
struct error *aot_exception_chain(void *instance, struct heap *heap, uint64_t address,
                                  fatal_error_visitor *visit, void *context) MUST_CHECK;
