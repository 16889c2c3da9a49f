// This file visits HotSpot's roots, other than those on stacks: statics, threads, the JVM's and
// JNI's handles, loaders and the finalizer queue. A kind that cannot be read makes the result
// partial.
#pragma once

#include "runtimes/hotspot/vm/instance.h"

// This is the `roots` hook of struct runtime.
struct error *java_roots_each(void *instance, struct heap *heap, root_visitor *visit, void *context,
                              struct partial *partial) MUST_CHECK;
