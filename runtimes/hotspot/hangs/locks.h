// This file finds what Java's threads hold and wait for.
#pragma once

#include "runtimes/hotspot/vm/instance.h"

// These are hooks of struct hangs_facet.
struct error *java_waits(void *instance, struct heap *heap, const virtual_threads *parked,
                         lock_visitor *visit, void *context, struct partial *partial) MUST_CHECK;
struct error *java_locks(void *instance, struct heap *heap, const virtual_threads *parked,
                         lock_visitor *visit, void *context, struct partial *partial) MUST_CHECK;
