// Monitors, in each of the JVM's forms, and the locks of java.util.concurrent.
#pragma once

#include "runtimes/hotspot/instance.h"

// The `locks` of struct runtime.
struct error *java_locks(void *instance, struct heap *heap, lock_visitor *visit, void *context,
                         struct partial *partial) MUST_CHECK;
