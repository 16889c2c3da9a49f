// This file knows allocation's slow path, where the JVM tells its recorder of a new buffer, or of
// an object that fits in none.
#pragma once

#include "runtimes/hotspot/vm/instance.h"

// This lists the threads that may be making an object. One that runs Java makes it in its buffer.
// One on the slow path may have taken space that the JVM has no record of yet, where objects from
// before the last collection still lie, and so it unsettles the heap.
struct error *java_add_allocating_threads(struct hotspot *jvm, struct heap_map *map) MUST_CHECK;

// These are hooks of struct live_facet.
struct error *java_allocation_probes(void *instance, struct allocation_probes *probes) MUST_CHECK;
void java_read_allocation(void *instance, const struct thread *thread,
                          struct allocation *allocation);
struct error *java_describe_allocation(void *instance, const struct thread *thread,
                                       struct allocation *allocation) MUST_CHECK;
