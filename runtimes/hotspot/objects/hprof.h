// The heap as an HPROF file, which Java's own tools read. It has no threads or stack traces.
#pragma once

#include <stdio.h>

#include "runtimes/hotspot/vm/instance.h"

// The `export_heap` of struct runtime.
struct error *hprof_export(void *instance, struct heap *heap, FILE *file, uint64_t *objects,
                           struct partial *partial) MUST_CHECK;
