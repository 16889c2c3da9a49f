// This file shows classes, references, builders of strings, and the library's dates and identifiers
// as values.
#pragma once

#include "runtimes/hotspot/vm/instance.h"

// This is the `summarise` hook of struct objects_facet.
struct error *java_summarise(void *instance, struct heap *heap, const struct heap_object *object,
                             struct object_summary *summary) MUST_CHECK;
