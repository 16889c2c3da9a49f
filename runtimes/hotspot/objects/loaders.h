// This file lists class loaders, with the metaspace that their classes take.
#pragma once

#include "runtimes/hotspot/vm/instance.h"

// This is the `loaders` hook of struct objects_facet.
struct error *java_loaders_each(void *instance, struct heap *heap, loader_visitor *visit,
                                void *context, struct partial *partial) MUST_CHECK;
