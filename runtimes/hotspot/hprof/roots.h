// This file gives the roots of an HPROF file under the names that they have in a core.
#pragma once

#include "runtimes/hotspot/hprof/instance.h"

struct error *dump_roots_each(void *instance, struct heap *heap, root_visitor *visit, void *context,
                              struct partial *partial) MUST_CHECK;
