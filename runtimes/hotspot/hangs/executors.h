// This file reads the JDK's executors, and those of Tomcat and Jetty.
#pragma once

#include "runtimes/hotspot/vm/instance.h"

// This is the `thread_pools` hook of struct hangs_facet. It leaves out those that have no worker.
struct error *java_thread_pools(void *instance, struct heap *heap, pool_visitor *visit,
                                void *context, struct partial *partial) MUST_CHECK;
