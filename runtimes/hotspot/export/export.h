// This file writes a heap in the JDK's format HPROF, with its classes, threads and roots.
#pragma once

#include "core/plugin.h"

struct error *hprof_export(void *instance, struct heap *heap, struct heap_export *job,
                           struct partial *partial) MUST_CHECK;
