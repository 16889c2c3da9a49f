// This file says what the JVM's memory is for: the heap, its tables, metaspace and direct buffers.
#pragma once

#include "runtimes/hotspot/vm/instance.h"

// This gives all the addresses that are reserved for the heap.
struct error *memory_find_heap(struct hotspot *jvm, struct address_range *heap) MUST_CHECK;

// This is the `memory` hook of struct collector_facet. It claims all that it can, and then gives
// the first error.
struct error *java_claim_memory(void *instance, claim_visitor *visit, void *context) MUST_CHECK;
