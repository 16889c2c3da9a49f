// This file writes the heap in the HPROF format, which Java's own tools read. The result has no
// threads or stack traces.
#pragma once

#include <stdio.h>

#include "runtimes/hotspot/vm/instance.h"

// This is the `export_heap` hook of struct objects_facet.
struct error *hprof_export(void *instance, struct heap *heap, FILE *file, uint64_t *objects,
                           struct partial *partial) MUST_CHECK;
