// This file reads a Throwable with its message, its stack, its suppressed exceptions and its
// causes.
#pragma once

#include "runtimes/hotspot/vm/instance.h"

// These are the `is_exception` and `exception_chain` hooks of struct code_facet.
struct error *java_is_exception(void *instance, const struct heap_type *type, bool *is_exception)
    MUST_CHECK;
struct error *java_exception_chain(void *instance, struct heap *heap, uint64_t address,
                                   fatal_error_visitor *visit, void *context) MUST_CHECK;
