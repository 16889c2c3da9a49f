// Allocation's slow path: where the JVM tells its recorder of a new buffer, or of an object that
// fits in none.
#pragma once

#include "runtimes/hotspot/instance.h"

// Whether a thread is on that path. It may then have taken space that the JVM has no record of yet,
// where objects from before the last collection still lie. Without symbols, any thread that runs
// the JVM's code for a Java method counts.
struct error *java_is_allocating(struct hotspot *jvm, bool *allocating) MUST_CHECK;

// Members of struct runtime.
struct error *java_allocation_probes(void *instance, struct allocation_probes *probes) MUST_CHECK;
struct error *java_read_allocation(void *instance, const struct thread *thread,
                                   struct allocation *allocation) MUST_CHECK;
